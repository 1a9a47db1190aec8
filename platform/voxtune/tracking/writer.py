"""The tracking process: copies the ledger to MLflow until it is told to finish, or its run is gone."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TextIO

from filelock import FileLock
from mlflow.exceptions import MlflowException
from pydantic import TypeAdapter
from requests import RequestException

from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.tracking.mirror import Mirror
from voxtune.tracking.orders import FINISH, Errand, Notice, Orders, Probe, reason_of, without_passwords
from voxtune.tracking.packaging import package_models
from voxtune.tracking.probe import tried
from voxtune.tracking.store import open_runs

_ASKED = TypeAdapter[Probe | Errand](Probe | Errand)
_POLL_SECONDS = 0.5
_RETRY_SECONDS = 10
_SECONDS_TO_RETURN = 60  # for a server that is down at the end
_PASSING = ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE", "REQUEST_LIMIT_EXCEEDED")


class Writer:
    def __init__(self, folder: Folder, orders: Orders, notify: Callable[[Notice], None]) -> None:
        self._folder, self._orders, self.notify = folder, orders, notify
        self._ledger = Ledger(folder.ledger)
        self._ended, self._abandoned = threading.Event(), threading.Event()
        self._has_failed = False

    def listen(self) -> None:
        """Standard input closes when the run ends in any way, `kill -9` included."""
        if sys.stdin.buffer.readline().strip() == FINISH.encode():
            self._ended.set()
            sys.stdin.buffer.read()
        self._abandoned.set()
        self._ended.set()

    def serve(self) -> None:
        self._mirror = self._connect()
        try:
            self._mirror.open_parents()  # a login that may only read fails now
            self.notify(Notice(ready=True))
            while not self._ended.wait(_RETRY_SECONDS if self._has_failed else _POLL_SECONDS):
                with suppress(Exception):
                    self._attempt(lambda mirror: mirror.follow(self._ended))
            if not self._abandoned.is_set():
                package_models(self._folder, self._orders)
                self._finish()
        finally:
            with suppress(Exception):  # the next run closes them
                self._mirror.close_open_runs()

    def _attempt[T](self, work: Callable[[Mirror], T]) -> T:
        """After a failure, whatever was lost is found again by comparing afresh."""
        try:
            if self._has_failed:
                self._mirror, self._has_failed = self._connect(), False
            return work(self._mirror)
        except Exception:
            self._has_failed = True
            _log_error()
            raise

    def _finish(self) -> None:
        deadline = None
        while True:
            try:
                for message in self._attempt(Mirror.finish):
                    self.notify(Notice(say=message))
                return
            except (MlflowException, RequestException) as error:
                is_refused = isinstance(error, MlflowException) and error.error_code not in _PASSING
                if is_refused or not (self._orders.uri or "").startswith("http"):
                    raise
                if deadline is None:
                    deadline = time.monotonic() + _SECONDS_TO_RETURN
                    self.notify(Notice(say=f"MLflow does not answer; trying for {_SECONDS_TO_RETURN} seconds"))
                if time.monotonic() > deadline or self._abandoned.wait(_RETRY_SECONDS / 5):
                    raise

    def _connect(self) -> Mirror:
        return Mirror(open_runs(self._folder, self._orders), self._ledger, self._folder, self._orders)

    def close(self) -> None:
        self._ledger.close()


def _notify(notices: TextIO, notice: Notice) -> None:
    with suppress(BrokenPipeError):
        print(notice.model_dump_json(), file=notices, flush=True)


def _log_error() -> None:
    with suppress(OSError):  # the log's disk may be full
        print(without_passwords(traceback.format_exc()), file=sys.stderr)


def main() -> int:
    notices = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # MLflow prints a link for every run
    while isinstance(asked := _ASKED.validate_json(sys.stdin.buffer.readline()), Probe):
        _notify(notices, tried(asked))
    folder = Folder(Path(os.fsdecode(asked.folder)))
    with folder.tracking_log.open("a") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    writer = Writer(folder, asked.orders, partial(_notify, notices))
    threading.Thread(target=writer.listen, daemon=True).start()
    try:
        with FileLock(folder.state / "tracking.lock"):  # a killed run's writer may still be closing its runs
            writer.serve()
    except Exception as error:
        _log_error()
        writer.notify(Notice(error=reason_of(error)))
        return 1
    finally:
        writer.close()
    return 0


if __name__ == "__main__":
    status = main()
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # the listening thread may hold standard input, which would abort a normal exit
