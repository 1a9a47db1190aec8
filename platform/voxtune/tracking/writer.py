"""The tracking process: copies the ledger to MLflow until it is told to finish, or its run is gone."""

import os
import re
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from filelock import FileLock

from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.tracking.mirror import Mirror
from voxtune.tracking.orders import FINISH, Notice, Orders, without_passwords
from voxtune.tracking.packaging import package_models
from voxtune.tracking.store import open_runs

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 10


class Writer:
    def __init__(self, folder: Folder, orders: Orders, notices: TextIO) -> None:
        self._folder, self._orders, self._notices = folder, orders, notices
        self._ledger = Ledger(folder.ledger)
        self._ended, self._abandoned = threading.Event(), threading.Event()

    def listen(self) -> None:
        """Standard input closes when the run ends in any way, `kill -9` included."""
        if sys.stdin.buffer.readline().strip() != FINISH.encode():
            self._abandoned.set()
        self._ended.set()

    def serve(self) -> None:
        if self._orders.only_connect:
            open_runs(self._folder, self._orders)
            self.notify(Notice(ready=True))
            return
        mirror: Mirror | None = self._connect()
        self.notify(Notice(ready=True))
        while not self._ended.wait(_POLL_SECONDS if mirror else _RETRY_SECONDS):
            try:
                mirror = mirror or self._connect()
                mirror.follow(self._ended)
            except Exception:  # whatever was lost is found again by comparing afresh
                print(without_passwords(traceback.format_exc()), file=sys.stderr)
                mirror = None
        try:
            if not self._abandoned.is_set():
                package_models(self._folder, self._orders)
                mirror = mirror or self._connect()
                for message in mirror.finish():
                    self.notify(Notice(say=message))
        finally:
            if mirror is not None:
                mirror.close_open_runs()

    def notify(self, notice: Notice) -> None:
        with suppress(BrokenPipeError):
            print(notice.model_dump_json(), file=self._notices, flush=True)

    def _connect(self) -> Mirror:
        return Mirror(open_runs(self._folder, self._orders), self._ledger, self._folder, self._orders)

    def close(self) -> None:
        self._ledger.close()


def main() -> int:
    notices = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # MLflow prints a link for every run
    folder = Folder(Path(sys.argv[1]))
    writer = Writer(folder, Orders.model_validate_json(sys.stdin.buffer.readline()), notices)
    threading.Thread(target=writer.listen, daemon=True).start()
    try:
        with FileLock(folder.state / "tracking.lock"):  # a killed run's writer may still be closing its runs
            writer.serve()
    except Exception as error:
        print(without_passwords(traceback.format_exc()), file=sys.stderr)
        summary = re.split(r"\n| with exception ", str(error))[0]
        writer.notify(Notice(error=without_passwords(summary)[:400] or repr(error)))
        return 1
    finally:
        writer.close()
    return 0


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # the listening thread may hold standard input, which would abort a normal exit
