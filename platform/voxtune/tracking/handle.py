"""The run's handle on the tracking process.

MLflow's client takes 12 ms of Python a run. In a thread it would hold the interpreter lock that
the scheduler needs, so it has a process of its own, which follows the ledger.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from voxtune.errors import VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.progress import Progress
from voxtune.tracking.orders import FINISH, Errand, Notice, Orders, Probe, mlflow_environment, without_passwords

_SECONDS_TO_CLOSE_RUNS = 15
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "8", "PGCONNECT_TIMEOUT": "8"}


def try_store(uri: str | None) -> None:
    with Tracker(uri) as tracker:
        tracker.try_store()


class Tracker:
    """One process tries the store and then writes to it, since each would take seconds to import MLflow."""

    def __init__(self, uri: str | None) -> None:
        self.uri, self._at = uri, f" at {without_passwords(uri)}" if uri else ""
        self._process: subprocess.Popen[str] | None = None
        self._folder: Folder | None = None
        self._out = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is None:
            return
        try:
            self._process.communicate(timeout=_SECONDS_TO_CLOSE_RUNS if self._folder else 0)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()
        self._process = None

    def try_store(self, experiment: str = "") -> None:
        """Fail in seconds on a wrong address or password. Nothing is written."""
        if self.uri is not None:
            settings = {name: value for name, value in _IMPATIENT.items() if name not in os.environ}
            self._start(subprocess.DEVNULL)
            self._send(Probe(uri=self.uri, experiment=experiment, settings=settings).model_dump_json())
            self.wait_ready()

    @contextmanager
    def following(self, folder: Folder, orders: Orders, out: str) -> Iterator[None]:
        """Mirror the folder's ledger, no longer than the caller holds it. `out` is the user's name for the folder."""
        with folder.tracking_log.open("a") as log:
            if self._process is None:
                self._start(log.fileno())
        with self:
            self._folder, self._out = folder, out
            self._send(Errand(folder=os.fsencode(folder.root.absolute()), orders=orders).model_dump_json())
            yield

    def wait_ready(self) -> None:
        """Fail now, not after the training, if MLflow cannot be reached."""
        notice = self._receive()
        if notice is None or not notice.ready:
            reason = self._reason(notice)
            raise VoxtuneError(f"MLflow{self._at} cannot be used: {reason}\nMend that, or change --tracking-uri.")

    def finish(self, progress: Progress) -> None:
        """Wait until MLflow has everything, the folder's curves and models included."""
        progress.say(f"Sending the results to MLflow{self._at}")
        self._send(FINISH)
        while (notice := self._receive()) is not None and not notice.error:
            if notice.say:
                progress.say(notice.say)
        assert self._process is not None
        if notice is not None or self._process.wait():
            upload = ["voxtune", "upload", self._out, "--tracking-uri", without_passwords(self.uri or "")]
            raise VoxtuneError(
                f"the results are in {self._out}, but not all reached MLflow: {self._reason(notice)}\n"
                f"To send the rest, run {shlex.join(upload) if self.uri else 'the same command again.'}"
            )

    def _start(self, log: int) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "voxtune.tracking.writer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
            env=mlflow_environment() | {"OPENBLAS_NUM_THREADS": "1"},  # the others would only spin
            start_new_session=True,  # it outlives a Ctrl-C just long enough to close its runs
        )

    def _send(self, line: str) -> None:
        """Not as an argument, since a URI may hold a password."""
        assert self._process is not None
        with suppress(BrokenPipeError):  # its last notice tells why
            print(line, file=self._process.stdin, flush=True)

    def _receive(self) -> Notice | None:
        assert self._process is not None
        assert self._process.stdout is not None
        line = self._process.stdout.readline()
        return Notice.model_validate_json(line) if line else None

    def _reason(self, notice: Notice | None) -> str:
        details = f" (details: {self._folder.tracking_log})" if self._folder else ""
        return f"{notice.error if notice else 'its process ended'}{details}"
