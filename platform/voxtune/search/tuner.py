"""Running a schedule on Ray Tune: one Tuner carries all its searches, on reused actors."""

import tempfile
from typing import Any

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from voxtune.method.base import Resources
from voxtune.search.cluster import environment
from voxtune.search.jobs import Reply
from voxtune.search.schedule import Schedule
from voxtune.search.tickets import Ticket
from voxtune.search.worker import Envelope, JobTrainable
from voxtune.sources import Shipment

# Tune keeps every trial in memory and on disk until its Tuner ends.
_JOBS_PER_TUNER = 10_000


def run_schedule(schedule: Schedule, shape: Resources, slots: int, code: Shipment) -> None:
    """Run every job, at most `slots` at once, each holding `shape` and taking the users' `code` along."""
    settings = {
        "TUNE_MAX_PENDING_TRIALS_PG": str(slots),
        "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
        "TUNE_DISABLE_SIGINT_HANDLER": "1",  # the ledger is always current, so Ctrl-C can stop at once
        "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),
        "TUNE_PRINT_ALL_TRIAL_ERRORS": "0",
        "RAY_AIR_NEW_OUTPUT": "0",  # the new output prints a banner at any verbosity
    }
    trainable = tune.with_resources(JobTrainable, {"cpu": shape.cpus, "gpu": shape.gpus})
    while not schedule.is_done:
        searcher = _ScheduleSearcher(schedule, slots, code)
        with environment(settings), tempfile.TemporaryDirectory(prefix="voxtune-") as storage:
            tune.Tuner(
                trainable,
                param_space={"gpus": shape.gpus},
                tune_config=tune.TuneConfig(
                    search_alg=searcher,
                    scheduler=_NewestFirst(),
                    num_samples=_JOBS_PER_TUNER,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=tune.RunConfig(
                    name="voxtune",
                    storage_path=storage,
                    verbose=0,
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                ),
            ).fit()
        searcher.record_replies()


class _ScheduleSearcher(Searcher):
    """Hands Tune the schedule's next job whenever a slot is free."""

    def __init__(self, schedule: Schedule, slots: int, code: Shipment) -> None:
        super().__init__()
        self._schedule, self._slots, self._code = schedule, slots, code
        self._running: dict[str, tuple[Ticket, Envelope]] = {}
        self._replies: list[tuple[Ticket, Reply | None]] = []

    def suggest(self, trial_id: str) -> Any:
        self.record_replies()
        ticket = self._schedule.next_ticket() if len(self._running) < self._slots else None
        if ticket is None:
            return Searcher.FINISHED if self._schedule.is_done else None
        envelope = Envelope(ticket.job, self._code)
        self._running[trial_id] = ticket, envelope
        return {"job": envelope}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        # Tune would take an exception here, such as a full disk, for the trial's own. So record later.
        if trial_id in self._running:
            ticket, envelope = self._running.pop(trial_id)
            envelope.take()
            self._replies.append((ticket, None if error or result is None else result["reply"].take()))

    def record_replies(self) -> None:
        while self._replies:
            self._schedule.record(*self._replies.pop(0))

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher in order to resume. voxtune resumes from the ledger."""
        return {}

    def save(self, checkpoint_path: str) -> None:
        pass


class _NewestFirst(FIFOScheduler):
    """Gives a freed actor the newest waiting trial.

    The oldest may have an actor starting for it, which Tune would then discard: trials shorter
    than an actor's start would all end up on one actor.
    """

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._waiting: list[Trial] = []

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._waiting.append(trial)

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        self._waiting = [trial for trial in self._waiting if trial.status == Trial.PENDING]
        return self._waiting[-1] if self._waiting else None
