"""Stages that trials share: each is computed by one job, and kept while a cell may need it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from voxtune.arrays import Arrays, Ints, Mask
from voxtune.data.cache import Cache
from voxtune.features.workers import Shared
from voxtune.folder.records import Reading
from voxtune.hashing import digest
from voxtune.method.base import Stage
from voxtune.method.space import Params
from voxtune.protocol.units import Units
from voxtune.search.checkpoint import Checkpoint
from voxtune.search.jobs import Reply
from voxtune.study.cells import Cell
from voxtune.study.fingerprint import stage_fingerprint


@dataclass
class StageRun:
    """One stage at one setting of its parameters and features."""

    key: str
    units: Units
    labels: Ints | None
    params: Params
    seed: int
    kept_on_disk: bool
    started: bool = False
    result: Shared[Arrays] | None = None
    readings: list[Reading] = field(default_factory=list)
    error: str = ""


class Stages:
    def __init__(self, cells: Iterable[Cell], store: Cache, share: Callable[[Arrays], Shared[Arrays]]) -> None:
        self._store, self._share = store, share
        self._families = {
            cell.id: {over: stage_fingerprint(cell, over) for over in {stage.over, "budget"}}
            for cell in cells
            if (stage := cell.configured.method.stage)
        }
        self._users = Counter(family for families in self._families.values() for family in families.values())
        self._runs: dict[str, dict[str, StageRun]] = defaultdict(dict)

    def needed(self, cell: Cell, params: Params, refitting: bool) -> list[StageRun]:
        """The stage of the refit, or of each inner fold of a trial; none if the method has no stage."""
        stage = cell.configured.method.stage_for(params)
        if stage is None:
            return []
        if refitting or stage.over != "labelled":
            return [self._run(cell, stage, params, None)] * (1 if refitting else len(cell.draw.inner))
        return [self._run(cell, stage, params, held) for held in cell.draw.inner]

    def _run(self, cell: Cell, stage: Stage, params: Params, held: Mask | None) -> StageRun:
        family, own = self._families[cell.id][stage.over], {name: params[name] for name in stage.params}
        key = digest(family, own, repr(cell.configured.features_for(params)), held)
        if key not in self._runs[family]:
            units, labels = cell.stage_units(stage.over), None
            if stage.over == "labelled":
                seen = np.ones(len(units), bool) if held is None else ~held
                units, labels = units[seen], cell.draw.dataset.splits.labels[cell.draw.labelled][seen]
            # A budget's stage is of no use once its cell is done; a pool's serves budgets added later.
            run = StageRun(key, units, labels, own, cell.stage_seed(stage.over), stage.over == "pool")
            if run.kept_on_disk and (stored := self._store.get(key)) is not None:
                self._hand_out(run, Checkpoint.unpacked(stored))
            self._runs[family][key] = run
        return self._runs[family][key]

    def record(self, run: StageRun, reply: Reply) -> None:
        run.error = reply.error
        if not reply.error:
            ended = Checkpoint(readings=reply.readings, state=reply.arrays)
            if run.kept_on_disk:
                self._store.put(run.key, ended.packed())
            self._hand_out(run, ended)

    def release(self, cell: Cell) -> None:
        for family in self._families.get(cell.id, {}).values():
            self._users[family] -= 1
            if not self._users[family]:
                self._runs.pop(family, None)

    def _hand_out(self, run: StageRun, ended: Checkpoint) -> None:
        run.started, run.result = True, self._share(ended.state)
        run.readings = [reading._replace(metric=f"pretraining_{reading.metric}") for reading in ended.readings]
