"""The parts of a plan. A cell is one method at one budget on one fold."""

from dataclasses import astuple, dataclass, field
from functools import cached_property

import numpy as np

from voxtune.arrays import Ints, Mask
from voxtune.data.corpus import Corpus
from voxtune.files import without_folders
from voxtune.folder.records import CellId
from voxtune.hashing import digest
from voxtune.method.space import searched
from voxtune.protocol.folds import inner_folds
from voxtune.protocol.imbalance import Imbalance
from voxtune.protocol.seeds import derive_seed
from voxtune.protocol.splits import Fold, Splits
from voxtune.protocol.units import WHOLE, Units
from voxtune.study.configured import Configured
from voxtune.study.schema import Dataset, Study


@dataclass(frozen=True, eq=False)
class PlannedDataset:
    name: str
    study: Study
    corpus: Corpus
    splits: Splits
    positive: str | None
    source: str  # the study's dataset whose recordings it has: its own name, unless it is a control
    shuffle: int = 0  # which permutation of the labels it has, from 1
    _imbalances: dict[str, Imbalance] = field(default_factory=dict)

    @property
    def given(self) -> Dataset:
        return self.study.datasets[self.source]

    def imbalance(self, budget: str) -> Imbalance:
        """Over the first repeat's folds, so that a further repeat changes nothing."""
        if budget not in self._imbalances:
            labelled = (fold.labelled(budget) for fold in self.splits.folds if fold.repeat == 0)
            groups, labels = self.splits.units.group, self.splits.labels
            self._imbalances[budget] = Imbalance.of((groups[own], labels[own]) for own in labelled)
        return self._imbalances[budget]

    @cached_property
    def segments_of_unit(self) -> Ints:
        units = self.splits.units
        counts = self.study.protocol.grid.counts(self.corpus.recordings["seconds"].to_numpy())
        return np.where(units.segment == WHOLE, counts[units.recording], 1) * (self.corpus.table is None)


@dataclass(frozen=True, eq=False)
class Draw:
    """One budget of one fold. Every method gets the same labelled units and inner folds."""

    dataset: PlannedDataset
    fold: Fold
    budget: str

    @cached_property
    def labelled(self) -> Ints:
        return self.fold.labelled(self.budget)

    @cached_property
    def inner(self) -> list[Mask]:
        """Validation masks over `labelled`."""
        splits, study = self.dataset.splits, self.dataset.study
        groups, labels = splits.units.group[self.labelled], splits.labels[self.labelled]
        return inner_folds(groups, labels, study.search.inner_folds, self.seed("inner folds", self.budget))

    @cached_property
    def counts(self) -> dict[str, int]:
        """How much is labelled, in each unit that a budget can have."""
        units = self.dataset.splits.units[self.labelled]
        return {
            "speakers": len(np.unique(units.speaker)),
            "recordings": len(np.unique(units.recording)),
            "segments": int(self.dataset.segments_of_unit[self.labelled].sum()),
        }

    @cached_property
    def digest(self) -> str:
        units = self.dataset.splits.units
        sides = [units[self.labelled], units[self.fold.test]]
        parts = [array for side in sides for array in (side.recording, side.segment, side.group)]
        return digest(*parts, *self.inner, self.seed(), astuple(self.dataset.imbalance(self.budget)))

    def pool_of(self, configured: Configured) -> Ints:
        pool = self.fold.pool
        return pool[self.dataset.splits.units.recording[pool] < configured.reach(self.dataset.corpus)]

    def seed(self, *identity: object) -> int:
        return derive_seed(self.dataset.study.protocol.seed, self.fold.repeat, self.fold.number, *identity)


@dataclass(frozen=True, eq=False)
class Cell:
    draw: Draw
    configured: Configured
    fingerprint: dict[str, str]  # what its results depend on, part by part

    @cached_property
    def id(self) -> CellId:
        fold = self.draw.fold
        return CellId(self.draw.dataset.name, self.configured.name, self.draw.budget, fold.repeat, fold.number)

    @property
    def seed(self) -> int:
        return self.draw.seed(without_folders(self.configured.kind), self.draw.budget)

    def stage_units(self, over: str) -> Units:
        return self.draw.dataset.splits.units[
            self.draw.pool_of(self.configured) if over == "pool" else self.draw.labelled
        ]

    def stage_seed(self, over: str) -> int:
        return self.draw.seed(
            without_folders(self.configured.kind), "stage", None if over == "pool" else self.draw.budget
        )

    @property
    def trials(self) -> int:
        """1 where there is nothing to search or no inner folds to search on: the defaults are then used."""
        wanted = self.draw.dataset.study.search.trials
        return wanted if wanted > 1 and searched(self.configured.space) and self.draw.inner else 1
