"""Stages that trials share: each is computed by one job, and kept while a cell may need it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from voxtune.data.cache import Cache
from voxtune.hashing import digest
from voxtune.method.base import Arrays
from voxtune.method.space import Params
from voxtune.protocol.units import Units
from voxtune.search.jobs import Reply, Shared
from voxtune.study.cells import Cell
from voxtune.study.fingerprint import stage_fingerprint


@dataclass
class StageRun:
    """One stage at one setting of its parameters."""

    key: str
    units: Units
    params: Params
    seed: int
    kept_on_disk: bool
    started: bool = False
    result: Shared[Arrays] | None = None
    error: str = ""


class Stages:
    def __init__(self, cells: Iterable[Cell], store: Cache, share: Callable[[Arrays], Shared[Arrays]]) -> None:
        self._store, self._share = store, share
        self._family = {cell.id: stage_fingerprint(cell) for cell in cells if cell.configured.method.stage}
        self._users = Counter(self._family.values())
        self._runs: dict[str, dict[str, StageRun]] = defaultdict(dict)

    def needed(self, cell: Cell, params: Params) -> StageRun | None:
        """The stage that a fit with these parameters needs, if its method has one."""
        stage = cell.configured.method.stage
        if stage is None:
            return None
        family, own = self._family[cell.id], {name: params[name] for name in stage.params}
        key = digest(family, own)
        if key not in self._runs[family]:
            # A budget's stage is of no use once its cell is done; a pool's serves budgets added later.
            run = StageRun(key, cell.stage_units, own, cell.stage_seed, kept_on_disk=stage.over == "pool")
            if run.kept_on_disk and (stored := self._store.get(key)) is not None:
                run.started, run.result = True, self._share(stored)
            self._runs[family][key] = run
        return self._runs[family][key]

    def record(self, run: StageRun, reply: Reply) -> None:
        run.error = reply.error
        if not reply.error:
            if run.kept_on_disk:
                self._store.put(run.key, reply.arrays)
            run.result = self._share(reply.arrays)

    def release(self, cell: Cell) -> None:
        if family := self._family.get(cell.id):
            self._users[family] -= 1
            if not self._users[family]:
                self._runs.pop(family, None)
