"""Running schedules on Ray Tune: one Tuner carries all their searches, on reused actors."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.progress_reporter import TrialProgressCallback
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from voxtune.errors import VoxtuneError
from voxtune.search import lean
from voxtune.search.cluster import environment
from voxtune.search.lanes import Lane, Lanes
from voxtune.search.tickets import Ticket
from voxtune.search.trainable import JobTrainable, request_of
from voxtune.search.worker import Envelope
from voxtune.sources import Shipment

_FORGET_AT = 200  # finished trials
_SETTINGS = {
    "TUNE_MAX_PENDING_TRIALS_PG": str(10**9),  # the lanes set the limit
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # the ledger is always current, so Ctrl-C can stop at once
    "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # the new output prints a banner at any verbosity
}


def run_lanes(lanes: Lanes, code: Shipment, check: Callable[[], None]) -> None:
    """Run every job, each taking the users' `code` along. `check` is called often, and may raise to stop them."""
    searcher = _LaneSearcher(lanes, code, check)
    scheduler = _ActorKeeper(lanes, searcher)
    with environment(_SETTINGS), lean.tuner(), tempfile.TemporaryDirectory(prefix="voxtune-") as storage:
        try:
            tune.Tuner(
                JobTrainable,
                tune_config=tune.TuneConfig(
                    search_alg=searcher,
                    scheduler=scheduler,
                    num_samples=-1,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=tune.RunConfig(
                    name=Path(storage).name,
                    storage_path=storage,
                    verbose=0,
                    callbacks=[_Silent()],
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                ),
            ).fit()
        finally:
            scheduler.clear_staging()


class _LaneSearcher(Searcher):
    """Hands Tune a lane's next job whenever it has a free slot."""

    def __init__(self, lanes: Lanes, code: Shipment, check: Callable[[], None]) -> None:
        super().__init__()
        self._lanes, self._code, self._check = lanes, code, check
        self._running: dict[str, tuple[Lane, Ticket, Envelope]] = {}
        # Tune would take an exception in its callbacks, such as a full disk, for the trial's own. So these wait.
        self._unsettled: list[Callable[[], None]] = []

    def suggest(self, trial_id: str) -> Any:
        self.settle()
        if (taken := self._lanes.take()) is None:
            return Searcher.FINISHED if self._lanes.is_done else None
        lane, ticket = taken
        envelope = Envelope(ticket.job, self._code)
        self._running[trial_id] = lane, ticket, envelope
        return {"job": envelope, "cpus": lane.shape.cpus, "gpus": lane.shape.gpus}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        if result is not None and "refusal" in result:
            self._unsettled.append(partial(_refuse, result["refusal"]))
        elif trial_id in self._running:
            reply = None if error or result is None else result["reply"].take()
            self._unsettled.append(partial(self._lanes.record, *self._ended(trial_id), reply))

    def on_worker_lost(self, trial_id: str, error: str, had_begun: bool) -> None:
        self._unsettled.append(partial(self._lanes.lose, *self._ended(trial_id), error, had_begun))

    def settle(self) -> None:
        while self._unsettled:
            self._unsettled.pop(0)()
        self._check()

    def _ended(self, trial_id: str) -> tuple[Lane, Ticket]:
        lane, ticket, envelope = self._running.pop(trial_id)
        envelope.take()
        return lane, ticket

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher in order to resume. voxtune resumes from the ledger."""
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


def _refuse(reason: str) -> None:
    raise VoxtuneError(f"{reason}, and run the same command to resume")


class _Silent(TrialProgressCallback):
    """Takes the place of Tune's own, which holds on to every trial even when it prints nothing."""

    def on_trial_result(self, *_: Any, **__: Any) -> None:
        pass

    on_trial_error = on_trial_complete = on_trial_result


def _forget_finished(tune_controller: Any) -> None:
    """Tune would keep 15 kB and a folder for every trial, and write them all out at its end. The ledger has them."""
    finished = set(tune_controller._stopped_trials)
    tune_controller._stopped_trials.clear()
    tune_controller._trials_to_cache.difference_update(finished)
    tune_controller._trials[:] = [trial for trial in tune_controller._trials if trial not in finished]
    for trial in finished:
        shutil.rmtree(trial.local_path, ignore_errors=True)


class _ActorKeeper(FIFOScheduler):
    """Keeps each lane's actors busy and alive, since a new one takes seconds to start.

    A freed actor gets the newest waiting trial. The oldest may have an actor starting for it, which Tune would
    then discard: trials shorter than an actor's start would all end up on one actor. And Tune ends a freed actor
    unless a trial of its shape is waiting already, so its cache is given room for each lane's free slots.
    """

    def __init__(self, lanes: Lanes, searcher: _LaneSearcher) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._lanes, self._searcher = lanes, searcher
        self._waiting: list[Trial] = []
        self._room = Counter[Any]()  # by Tune's form of a shape
        self._requests = {lane: request_of(lane.shape.cpus, lane.shape.gpus) for lane in lanes.all}
        self._staging: Path | None = None

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._waiting.append(trial)
        self._staging = self._staging or Path(trial.local_experiment_path)

    def on_trial_complete(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> None:
        self._make_room(tune_controller, freed=(trial.config["cpus"], trial.config["gpus"]))

    def on_trial_error(self, tune_controller: Any, trial: Trial) -> None:
        error = Path(trial.error_file).read_text(errors="replace")
        self._searcher.on_worker_lost(trial.trial_id, error, had_begun=trial not in self._waiting)

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        if len(tune_controller._stopped_trials) >= _FORGET_AT:
            _forget_finished(tune_controller)
        self._make_room(tune_controller)
        self._waiting = [trial for trial in self._waiting if trial.status == Trial.PENDING]
        return self._waiting[-1] if self._waiting else None

    def clear_staging(self) -> None:
        """Tune leaves a folder for each trial among the head's temporary files."""
        if self._staging is not None:
            shutil.rmtree(self._staging.parent, ignore_errors=True)

    def _make_room(self, tune_controller: Any, freed: tuple[int, float] | None = None) -> None:
        room = Counter[Any]()
        for lane, request in self._requests.items():
            room[request] += max(0, lane.slots - lane.running + (freed == (lane.shape.cpus, lane.shape.gpus)))
        for request, count in room.items():
            tune_controller._actor_cache.increase_max(request, count - self._room[request])
        self._room = room

    def __getstate__(self) -> dict[str, Any]:
        return {}
