"""What a method is handed. A sample is a recording's vector, or one segment of it."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from voxtune.arrays import Array, Floats, Ints, Mask
from voxtune.protocol.folds import inner_folds


@dataclass(frozen=True)
class Samples:
    """Inputs without labels or speakers. Indexing selects samples and copies no features.

    `ids` (n,) are equal where the content is, so they can key what a stage has computed.
    `recording` (n,) is equal for the segments of one recording, which lie side by side.
    `session` (n,) is equal within a session if the method is `per_session`, and otherwise repeats `recording`.
    """

    _gather: Callable[[Ints], Array]
    _index: Ints
    ids: Ints
    recording: Ints
    session: Ints

    def values(self) -> Array:
        """A fresh copy of the features: (n, width), or (n, frames, width) for segments."""
        return self._gather(self._index)

    def by_recording(self) -> list[Self]:
        edges = np.flatnonzero(np.diff(self.recording)) + 1
        return [self[part] for part in np.split(np.arange(len(self)), edges)]

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, chosen: Array | slice) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[chosen] for f in fields(self)[1:]})


@dataclass(frozen=True)
class Unlabelled(Samples):
    """Training inputs. `speaker` (n,) and `task` (n,) number their speakers and tasks."""

    speaker: Ints
    task: Ints

    def inputs(self) -> Samples:
        """The same samples as a classifier meets them at test time."""
        return Samples(self._gather, self._index, self.ids, self.recording, self.session)


@dataclass(frozen=True)
class Labelled(Unlabelled):
    """Training inputs with `labels` (n,) from 0. Every class is present.

    No split may part a `group` (n,): a speaker, speakers who share audio, or under the segment split a segment.
    """

    labels: Ints
    group: Ints

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def weights(self) -> Floats:
        """(n,) with mean 1 and the same total in every class: training on them gives equal priors."""
        return np.asarray(len(self) / self.n_classes / np.bincount(self.labels)[self.labels])

    def folds(self, wanted: int, seed: int) -> list[Mask]:
        """Speaker-disjoint validation masks for calibration or early stopping; none if speakers are too few."""
        return inner_folds(self.group, self.labels, wanted, seed)
