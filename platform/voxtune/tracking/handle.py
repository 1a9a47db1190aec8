"""The run's handle on the tracking process.

MLflow's client takes 12 ms of Python a run. In a thread it would hold the interpreter lock that
the scheduler needs, so it has a process of its own, which follows the ledger.
"""

import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from typing import Self

from voxtune.errors import VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.progress import Progress
from voxtune.tracking.orders import FINISH, Notice, Orders, mlflow_environment, without_passwords

_SECONDS_TO_CLOSE_RUNS = 15


def try_store(uri: str | None, experiment: str = "") -> None:
    """Fail in seconds on a wrong address or password."""
    if uri is None:
        return
    impatient = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "8", "PGCONNECT_TIMEOUT": "8"}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "voxtune.tracking.probe"],
        input=json.dumps([uri, experiment]),
        capture_output=True,
        encoding="utf-8",
        env=mlflow_environment() | impatient | {name: os.environ[name] for name in impatient if name in os.environ},
    )
    if done.returncode:
        raise _unusable(uri, done.stdout.strip() or "its client did not start")


def _unusable(uri: str | None, reason: str) -> VoxtuneError:
    return VoxtuneError(f"MLflow{_at(uri)} cannot be used: {reason}\nMend that, or change --tracking-uri.")


def _at(uri: str | None) -> str:
    return f" at {without_passwords(uri)}" if uri else ""


class Tracker:
    """`out` is the folder as the user names it."""

    def __init__(self, folder: Folder, orders: Orders, out: str) -> None:
        self._folder, self._out, self._uri = folder, out, orders.uri
        with folder.tracking_log.open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "voxtune.tracking.writer", folder.root.absolute()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                env=mlflow_environment(),
                start_new_session=True,  # it outlives a Ctrl-C just long enough to close its runs
            )
        self._send(orders.model_dump_json())  # not an argument: the URI may hold a password

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._process.communicate(timeout=_SECONDS_TO_CLOSE_RUNS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()

    def wait_ready(self) -> None:
        """Fail now, not after the training, if MLflow cannot be reached."""
        notice = self._receive()
        if notice is None or not notice.ready:
            raise _unusable(self._uri, self._reason(notice))

    def finish(self, progress: Progress) -> None:
        """Wait until MLflow has everything, the folder's curves and models included."""
        progress.say(f"Sending the results to MLflow{_at(self._uri)}")
        self._send(FINISH)
        while (notice := self._receive()) is not None and not notice.error:
            if notice.say:
                progress.say(notice.say)
        if notice is not None or self._process.wait():
            upload = ["voxtune", "upload", self._out, "--tracking-uri", without_passwords(self._uri or "")]
            raise VoxtuneError(
                f"the results are in {self._out}, but not all reached MLflow: {self._reason(notice)}\n"
                f"To send the rest, run {shlex.join(upload) if self._uri else 'the same command again.'}"
            )

    def _send(self, line: str) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # its last notice tells why
            print(line, file=self._process.stdin, flush=True)

    def _receive(self) -> Notice | None:
        assert self._process.stdout is not None
        line = self._process.stdout.readline()
        return Notice.model_validate_json(line) if line else None

    def _reason(self, notice: Notice | None) -> str:
        return f"{notice.error if notice else 'its process ended'} (details: {self._folder.tracking_log})"
