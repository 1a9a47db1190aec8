"""A corpus's features in one block, which workers share without copying."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from voxtune.arrays import Array, Floats, Ints
from voxtune.features.representation import Representation, Segmented
from voxtune.hashing import digest
from voxtune.protocol.units import WHOLE, SegmentGrid, Units, expand


@dataclass(frozen=True)
class Edited:
    """The features of some recordings' edited copies."""

    recording: Ints  # (n,)
    values: Array  # (n, copies, width)

    def among(self, recordings: Ints) -> Edited:
        kept = np.isin(self.recording, recordings)
        return Edited(self.recording[kept], self.values[kept])


@dataclass(frozen=True)
class FeatureTable:
    """Every recording's rows, end to end, and where each sample starts among them.

    A sample is one row, or a segment of `frames` rows. Overlapping segments share their rows.
    """

    representation: Representation
    rows: Array  # (total rows, width)
    frames: int | None
    starts: Ints  # (samples,) a row
    ids: Ints  # (samples,) equal wherever the content is
    first: Ints  # (recordings,) a sample
    counts: Ints  # (recordings,)
    widths: tuple[int, ...] = ()  # of each view
    edited: Edited | None = None

    @classmethod
    def of(
        cls, representation: Representation, features: Iterable[tuple[int, Array]], seconds: Floats, grid: SegmentGrid
    ) -> FeatureTable:
        """From each recording's number and (rows, width) features, in any order. None of them is kept."""
        frames, step, counts = None, 0.0, np.ones(len(seconds), np.int64)
        if isinstance(representation, Segmented):
            grid = representation.grid(grid)
            frames = max(1, round(grid.seconds * representation.frames_per_second))
            step, counts = grid.step_seconds * representation.frames_per_second, grid.counts(seconds)  # type: ignore[assignment]
        recording, segment = expand(counts)
        offsets = np.rint(segment * step).astype(np.int64)
        lengths = offsets[np.cumsum(counts) - 1] + (frames or 1)
        origins = np.cumsum(lengths) - lengths
        rows, contents = np.zeros(0), np.zeros(len(seconds), np.int64)
        for number, array in features:
            rows = rows if rows.size else np.zeros((lengths.sum(), array.shape[1]), array.dtype)
            rows[origins[number] :][: min(lengths[number], len(array))] = array[: lengths[number]]
            contents[number] = int(digest(array, frames)[:15], 16)
        starts, ids = origins[recording] + offsets, contents[recording] + offsets
        return cls(representation, rows, frames, starts, ids, np.cumsum(counts) - counts, counts)

    def locate(self, units: Units) -> tuple[Ints, Ints]:
        """The samples of these units, and for each sample its unit. A whole recording gives all of its own."""
        unit, place = expand(np.where(units.segment == WHOLE, self.counts[units.recording], 1))
        return self.first[units.recording[unit]] + np.maximum(units.segment[unit], 0) + place, unit

    def segments(self, units: Units) -> Ints:
        """For each sample of these units, its place on the grid, or WHOLE where samples are recordings."""
        samples, unit = self.locate(units)
        return np.where(self.frames is None, WHOLE, samples - self.first[units.recording[unit]])

    def gather(self, samples: Ints) -> Array:
        """A copy: (n, width), or (n, frames, width) for segments."""
        if self.frames is None:
            return self.rows[self.starts[samples]]
        shape = (len(self.rows) - self.frames + 1, self.frames, self.rows.shape[1])
        windows: Array = as_strided(self.rows, shape, (self.rows.strides[0], *self.rows.strides), writeable=False)
        return windows[self.starts[samples]]
