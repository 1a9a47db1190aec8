"""Keeping a suite's nights apart, also on several machines.

MLflow has no lock. A night first creates its RUNNING run and then looks for others, so of two
nights at least one sees the other. It goes on only once it sees none that is alive.
"""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from mlflow.entities import Run

from voxtune.errors import InputError
from voxtune.tracking.runs import KIND
from voxtune.tracking.suite import SuiteStore, mlflow_errors

NIGHT = "night"
HOLDER, HEARD = "voxtune.holder", "voxtune.heard"
_BEAT_SECONDS = 60
_DEAD_AFTER_SECONDS = 600  # so an outage or a skewed clock of some minutes does no harm
_SECONDS_TO_YIELD = 5


@contextmanager
def leased(store: SuiteStore, name: str, holder: str, tags: Mapping[str, str]) -> Iterator[str]:
    """The id of the night's run, which is KILLED if the block leaves it open.

    The caller has locked whatever `holder` stands for, so an open run with the same holder is dead.
    """
    client, stop = store.client, threading.Event()
    with mlflow_errors("starting the night"):
        own = {**tags, KIND: NIGHT, HOLDER: holder, HEARD: str(time.time())}
        run = client.create_run(store.nights_id, tags=own, run_name=name)
    try:
        with mlflow_errors("starting the night"):
            _wait_for_turn(store, run)
        threading.Thread(target=_beat, args=(store, run.info.run_id, stop), daemon=True).start()
        yield run.info.run_id
    finally:
        stop.set()
        with suppress(Exception):  # the next night does it
            if is_open(store, run.info.run_id):
                client.set_terminated(run.info.run_id, "KILLED")


def is_open(store: SuiteStore, run_id: str) -> bool:
    info = store.client.get_run(run_id).info
    return bool(info.status == "RUNNING" and info.lifecycle_stage == "active")


def _wait_for_turn(store: SuiteStore, own: Run) -> None:
    """Of two that start together, the earlier gives the later a moment to withdraw."""
    deadline = time.monotonic() + _SECONDS_TO_YIELD
    while rivals := _living_rivals(store, own):
        first = min(rivals, key=_place)
        if _place(first) < _place(own) or time.monotonic() > deadline:
            store.client.set_tag(own.info.run_id, KIND, "refused")
            store.client.set_terminated(own.info.run_id, "KILLED")
            store.client.delete_run(own.info.run_id)
            raise InputError(
                f"the night {first.info.run_name} of the suite {store.name!r} is running elsewhere; wait for it. If it "
                f"has died, the suite is free {_DEAD_AFTER_SECONDS // 60} minutes after its last sign of life."
            )
        time.sleep(0.5)


def _living_rivals(store: SuiteStore, own: Run) -> list[Run]:
    """The dead are closed on the way."""
    living = []
    for run in store.runs(store.nights_id, f"tags.`{KIND}` = '{NIGHT}' AND attributes.status = 'RUNNING'"):
        if run.info.run_id == own.info.run_id:
            continue
        tags = run.data.tags
        if tags[HOLDER] == own.data.tags[HOLDER] or time.time() - float(tags[HEARD]) > _DEAD_AFTER_SECONDS:
            store.client.set_terminated(run.info.run_id, "KILLED", round(1000 * float(tags[HEARD])))
        else:
            living.append(run)
    return living


def _place(run: Run) -> tuple[int, str]:
    return run.info.start_time, run.info.run_id


def _beat(store: SuiteStore, run_id: str, stop: threading.Event) -> None:
    while not stop.wait(_BEAT_SECONDS):
        with suppress(Exception):  # training goes on through an outage
            store.client.set_tag(run_id, HEARD, str(time.time()))
