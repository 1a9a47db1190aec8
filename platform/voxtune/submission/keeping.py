"""A command on the head that outlives the connection which started it."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

# The shell outlasts a signal to its group, and so can record the status that follows.
_KEEPER = 'trap : INT TERM; "$@"; echo $? >"$0"'
_SECONDS_BETWEEN_LOOKS = 0.2


class Kept:
    """Its folder holds its output and its status, and a lock that is held for as long as it runs."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.log, self._status, self._pid, self._lock = (folder / name for name in ("log", "status", "pid", "lock"))

    def start(self, command: Sequence[str]) -> bool:
        """False if it is running already."""
        with self._lock.open("w") as lock:
            if not _take(lock):
                return False
            self._status.unlink(missing_ok=True)
            with self.log.open("wb") as log:
                keeper = subprocess.Popen(
                    ["sh", "-c", _KEEPER, self._status, *command],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},
                    pass_fds=[lock.fileno()],
                    start_new_session=True,  # out of reach of the SIGHUP that a lost connection sends
                )
            self._pid.write_text(str(keeper.pid))
        return True

    def follow(self) -> int | None:
        """Show its output to the end, and give its status: None if it was killed. Ctrl-C and SIGTERM stop it."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self._stop())
        with self.log.open("rb") as log:
            while True:
                is_running = self._is_running()
                sys.stdout.buffer.write(log.read())
                sys.stdout.buffer.flush()
                if not is_running:
                    return int(self._status.read_text()) if self._status.exists() else None
                time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _is_running(self) -> bool:
        with self._lock.open() as lock:
            return not _take(lock, fcntl.LOCK_SH)

    def _stop(self) -> None:
        if self._is_running():  # afterwards the number may be another's
            with suppress(ProcessLookupError):
                os.killpg(int(self._pid.read_text()), signal.SIGTERM)


def _take(lock: IO[str], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
