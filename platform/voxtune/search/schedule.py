"""Many searches as one stream of jobs. What ends is in the ledger before anything follows from it."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from voxtune.data.cache import Cache
from voxtune.features.representation import Representation
from voxtune.features.table import FeatureTable
from voxtune.features.workers import Shared
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import CellId, Outcome, Predictions, Trial
from voxtune.hashing import digest
from voxtune.method.space import Params
from voxtune.search.jobs import Deliver, Job, Predict, Prepare, Reply, Training, Validate
from voxtune.search.search import Proposal, Search
from voxtune.search.stages import StageRun, Stages
from voxtune.search.tickets import Ticket, Tickets
from voxtune.study.cells import Cell
from voxtune.study.configured import own_params


@dataclass(frozen=True)
class Services:
    """What a schedule needs from the run around it."""

    ledger: Ledger
    stage_store: Cache
    checkpoints: Cache
    share: Callable[[Any], Shared[Any]]
    tables: Mapping[tuple[str, Representation], Shared[FeatureTable]]  # by the dataset's `source`
    save_model: Callable[[Cell, Params, Mapping[str, bytes]], None]
    advance: Callable[[int], None]  # by fits: a trial or a refit


@dataclass(eq=False)
class _Open:
    cell: Cell
    uid: str
    search: Search
    training: Shared[Training]
    waiting: list[Proposal] = field(default_factory=list)  # for their stage
    refitting: bool = False
    stage_seconds: float = 0.0


def fits_left(cell: Cell, trials_done: int) -> int:
    return 1 if cell.trials == 1 else cell.trials - trials_done + 1


class Schedule:
    """Serves the oldest open search first, and opens another only when all must wait."""

    def __init__(self, cells: list[Cell], services: Services) -> None:
        self._services = services
        # A fold's budgets share stages, so they go together, and the quick ones last fill the tail.
        self._unopened = deque(sorted(cells, key=lambda c: (c.id.repeat, c.id.fold, -len(c.draw.labelled))))
        self._open: dict[CellId, _Open] = {}
        self._tickets = Tickets(services.checkpoints, services.share)
        weights = {cell.configured.name: cell.configured.pretrained for cell in cells}
        self._pretrained = {name: services.share(arrays) for name, arrays in weights.items() if arrays}
        self._stages = Stages(cells, services.stage_store, services.share)
        self._in_flight = max((min(c.trials, c.draw.dataset.study.search.in_flight) for c in cells), default=0)

    @property
    def is_done(self) -> bool:
        return not (self._unopened or self._open)

    @property
    def most_at_once(self) -> int:
        """How many slots its remaining searches could fill."""
        return (len(self._unopened) + len(self._open)) * self._in_flight

    def next_ticket(self) -> Ticket | None:
        """A job that can start now, or None if all must wait for a reply."""
        if self._tickets.again:
            return self._tickets.again.pop()
        for state in list(self._open.values()):
            if ticket := self._advance(state):
                return ticket
        while self._unopened:
            if ticket := self._advance(self._begin(self._unopened.popleft())):
                return ticket
        return None

    def record(self, ticket: Ticket, reply: Reply | None) -> None:
        """Take a job's reply, or None if its worker died."""
        self._tickets.record(ticket, reply)

    def _begin(self, cell: Cell) -> _Open:
        ledger, draw, splits = self._services.ledger, cell.draw, cell.draw.dataset.splits
        uid, settings = ledger.begin(cell.id, cell.fingerprint), draw.dataset.study.search
        search = Search(cell.configured.space, settings, cell.trials, len(draw.inner), cell.seed, ledger.trials_of(uid))
        pool = draw.pool_of(cell.configured) if cell.configured.method.uses_pool else draw.fold.pool[:0]
        training = Training(splits.units[draw.labelled], splits.labels[draw.labelled], draw.inner, splits.units[pool])
        self._open[cell.id] = _Open(cell, uid, search, self._services.share(training))
        return self._open[cell.id]

    def _advance(self, state: _Open) -> Ticket | None:
        while True:
            for proposal in list(state.waiting):
                if ticket := self._ticket(state, proposal):
                    return ticket
            following = state.search.propose() or self._refit(state)
            if following is None:
                return None
            state.waiting.append(following)

    def _refit(self, state: _Open) -> Proposal | None:
        if state.refitting or not state.search.is_over:
            return None
        state.refitting = True
        draw = state.cell.draw
        winner = state.search.winner(len(np.unique(draw.dataset.splits.units.group[draw.labelled])))
        if winner is None:
            self._finish(state, {}, Reply(error=state.search.trials[0].error))
            return None
        return Proposal(state.search.n_trials, winner, [])

    def _ticket(self, state: _Open, proposal: Proposal) -> Ticket | None:
        """The proposal's own job, or that of the stage it needs, or None while another computes that stage."""
        cell, params = state.cell, proposal.params
        method, table = (
            cell.configured.method,
            self._services.tables[cell.draw.dataset.source, cell.configured.features_for(params)],
        )
        stages = self._stages.needed(cell, params, state.refitting)
        if stage := next((stage for stage in stages if not stage.started), None):
            stage.started = True
            job = Prepare(method, table, stage.params, stage.seed, stage.units, stage.labels)
            return self._issue(cell, job, stage.key, partial(self._end_stage, state, stage))
        if any(stage.result is None and not stage.error for stage in stages):
            return None
        state.waiting.remove(proposal)

        def record(reply: Reply) -> None:
            if state.refitting:
                earlier = stages[0].readings if stages else []
                self._finish(state, params, replace(reply, readings=earlier + reply.readings))
            else:
                self._add_trial(state, proposal, reply)

        if errors := [stage.error for stage in stages if stage.error]:
            record(Reply(error=errors[0]))
            return None
        prepared = [stage.result for stage in stages if stage.result is not None]
        fit = (method, table, own_params(params), cell.seed, state.training, prepared)
        key = digest(state.uid, proposal.number, params)
        if not state.refitting:
            return self._issue(cell, Validate(*fit, proposal.bars, proposal.epoch_bars), key, record)
        if cell.id.is_final:
            return self._issue(cell, Deliver(*fit), key, record)
        return self._issue(cell, Predict(*fit, cell.draw.dataset.splits.units[cell.draw.fold.test]), key, record)

    def _issue(self, cell: Cell, job: Job, key: str, record: Callable[[Reply], None]) -> Ticket:
        pretrained, seconds = self._pretrained.get(cell.id.method), cell.draw.dataset.study.checkpoint_seconds
        if not isinstance(job, Prepare) or job.labels is not None:  # other stages are label-free
            job = replace(job, imbalance=cell.draw.dataset.imbalance(cell.draw.budget))
        return self._tickets.issue(replace(job, pretrained=pretrained, pause_after_seconds=seconds), key, record)

    def _end_stage(self, state: _Open, stage: StageRun, reply: Reply) -> None:
        state.stage_seconds += reply.seconds
        self._stages.record(stage, reply)

    def _add_trial(self, state: _Open, proposal: Proposal, reply: Reply) -> None:
        trial = _trial(state.uid, proposal, reply)
        self._services.ledger.add_trial(trial)
        state.search.record(trial)
        self._services.advance(1)

    def _finish(self, state: _Open, params: Params, reply: Reply) -> None:
        cell, arrays = state.cell, reply.arrays
        if not reply.error and cell.id.is_final:
            self._services.save_model(cell, params, reply.files)
        elif not reply.error:
            labels = cell.draw.dataset.corpus.labels[reply.arrays["recording"]]
            arrays = vars(Predictions(labels=labels, **reply.arrays))
        only_trial = (
            None if state.search.n_trials else _trial(state.uid, Proposal(0, params, []), replace(reply, readings=[]))
        )
        outcome = Outcome(
            state.uid, params, reply.seconds, time.time(), reply.error, reply.readings, state.stage_seconds
        )
        self._services.ledger.finish(outcome, arrays, only_trial)
        self._services.advance(fits_left(cell, len(state.search.trials)))
        self._stages.release(cell)
        del self._open[cell.id]


def _trial(uid: str, proposal: Proposal, reply: Reply) -> Trial:
    state: Literal["complete", "pruned", "failed"]
    state = "failed" if reply.error else "pruned" if len(reply.scores) < len(proposal.bars) else "complete"
    return Trial(
        uid,
        proposal.number,
        proposal.params,
        state,
        reply.scores,
        reply.seconds,
        time.time(),
        reply.error,
        reply.readings,
    )
