"""The things that a split hands out: whole recordings, or segments on a grid."""

from dataclasses import dataclass

import numpy as np

from voxtune.arrays import Array, Floats, Ints

WHOLE = -1


@dataclass(frozen=True)
class SegmentGrid:
    """Segments of `seconds`, each sharing `overlap` of its length with the next."""

    seconds: float
    overlap: float

    @property
    def step_seconds(self) -> float:
        return self.seconds * (1 - self.overlap)

    def counts(self, durations: Floats) -> Ints:
        """How many segments each recording has. One that is too short has one, padded."""
        return np.asarray(1 + np.maximum(durations - self.seconds + 1e-9, 0) // self.step_seconds, np.int64)


# 96 frames at a hop of 64 samples and 44.1 kHz (Trinh 2021, section 4.2).
THESIS_GRID = SegmentGrid(seconds=96 * 64 / 44_100, overlap=0.5)


@dataclass(frozen=True)
class Units:
    """Parallel (n,) arrays. They carry no labels."""

    recording: Ints  # a row of the corpus
    segment: Ints  # a place on the grid, or WHOLE
    speaker: Ints
    group: Ints  # units of one group are never on both sides of a split
    session: Ints
    task: Ints

    def __len__(self) -> int:
        return len(self.recording)

    def __getitem__(self, chosen: Array) -> Units:
        return Units(*(array[chosen] for array in vars(self).values()))


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """For counts [2, 3]: the owners [0, 0, 1, 1, 1] and the places [0, 1, 0, 1, 2]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
