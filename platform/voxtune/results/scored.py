"""Saved predictions as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from voxtune.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Scored:
    """Out-of-fold predictions as (n,) arrays, and (n, classes) probabilities. Everything counts from 0.

    Two selections from one `Scored` number their speakers and cells alike, which is what pairs them.
    """

    labels: Ints
    probabilities: Floats
    weights: Floats
    speaker: Ints
    session: Ints
    recording: Ints
    repeat: Ints
    fold: Ints
    shape: tuple[int, int, int]  # how many speakers, repeats and folds there may be
    overlap: float = 0.0  # how far a repeat labels and tests the speakers of another; see `with_budget`

    @classmethod
    def of(cls, table: pd.DataFrame, classes: Sequence[str], recordings: pd.DataFrame | None = None) -> Self:
        """From rows of `predictions` or `segments`. `recording` and `speaker` follow `recordings`, if it is given."""
        known = table if recordings is None else recordings
        speakers = np.sort(known["speaker"].unique())
        speaker, session = _places(table["speaker"], speakers), pd.factorize(table["session"])[0]
        repeat, fold = table["repeat"].to_numpy(), table["fold"].to_numpy()
        return cls(
            labels=_places(table["label"], classes),
            probabilities=np.ascontiguousarray(table[[f"p_{name}" for name in classes]]),
            weights=np.ones(len(table)),
            speaker=speaker,
            session=pd.factorize(session * len(speakers) + speaker)[0],
            recording=_places(table["item"], known["item"].unique()),
            repeat=repeat,
            fold=fold,
            shape=(len(speakers), repeat.max(initial=0) + 1, fold.max(initial=0) + 1),
        )

    @classmethod
    def of_cell(cls, labels: Ints, probabilities: Floats) -> Self:
        """Of one fold, in which each row stands alone."""
        own, zeros = np.arange(len(labels)), np.zeros(len(labels), int)
        return cls(labels, probabilities, np.ones(len(labels)), own, own, own, zeros, zeros, (len(labels), 1, 1))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows  # or each array would search the mask again
        arrays: dict[str, Any] = {
            name: own.take(rows, 0) for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        return replace(self, **arrays)

    @property
    def cell(self) -> Ints:
        return self.repeat * self.shape[2] + self.fold

    def n_speakers(self, rows: Array) -> int:
        return int(np.count_nonzero(np.bincount(self.speaker[rows])))

    def with_budget(self, n_labelled: float) -> Self:
        """For the rows of one point, whose cells each label so many speakers."""
        n_tested = self.n_speakers(self.repeat == self.repeat[0])
        return replace(self, overlap=min(n_labelled / self.shape[0], 1) * n_tested / self.shape[0])

    def by_session(self) -> Self:
        """The speaker level: a row for each session, and the same weight for each speaker."""
        keys = self.cell * (self.session.max() + 1) + self.session
        _, first, owner, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        means = np.column_stack([np.bincount(owner, column) for column in self.probabilities.T]) / sizes[:, None]
        sessions = self[first]
        person = sessions.repeat * self.shape[0] + sessions.speaker
        return replace(sessions, probabilities=means, weights=1 / np.bincount(person)[person])


def rows_by(table: pd.DataFrame | None, columns: str | list[str]) -> dict[Any, Ints]:
    """The places of each group's rows."""
    return {} if table is None else {key: np.asarray(rows) for key, rows in table.groupby(columns).indices.items()}


def _places(cells: pd.Series[str], among: Sequence[str] | Array) -> Ints:
    codes, different = pd.factorize(cells)
    return np.asarray(pd.Index(among).get_indexer(different)[codes])
