"""Ray's own commands. What they print is kept for when they fail, and only the head's lines are shown."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from voxtune.errors import InputError, VoxtuneError
from voxtune.files import Location
from voxtune.submission.terms import Submitted, is_first

_RAY = [sys.executable, "-P", "-m", "ray.scripts.scripts"]
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
_LINES_OF_A_FAILURE = 6


def launcher_file(given: Location, option: str) -> str:
    path = Path(given).expanduser()
    if not path.is_file():
        raise InputError(f"{option} is {given}, which is no launcher file such as cluster/lab.yaml")
    return str(path.absolute())


def call(arguments: Sequence[str], failure: str) -> None:
    done = subprocess.run(
        [*_RAY, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=_environment(),
    )
    if done.returncode:
        raise _failed(failure, done.stdout.decode(errors="replace").splitlines())


def relay(
    arguments: Sequence[str],
    stop: Callable[[], object],
    say: Callable[[str], None],
    failure: str,
    stdin: int = subprocess.DEVNULL,
) -> Submitted:
    """Run a submission to the head's last line. The first Ctrl-C has it stopped there, and a second only leaves it."""
    transcript = _Transcript(say)
    with subprocess.Popen(
        [*_RAY, *arguments],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=_environment(),
        start_new_session=True,  # Ctrl-C must not end the connection that carries the stop
    ) as process:
        try:
            try:
                transcript.read(process.stdout or ())
            except KeyboardInterrupt:
                say("Stopping the run on the head.")
                stop()
                if transcript.has_begun:
                    transcript.read(process.stdout or ())
                raise
        except BaseException:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGTERM)
            raise
    if transcript.ended is not None:
        return transcript.ended
    if transcript.has_begun:
        raise VoxtuneError("the connection to the head ended before the run did. Submit it again, to follow or resume.")
    raise _failed(failure, transcript.rays_own)


class _Transcript:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self.rays_own: list[str] = []
        self.has_begun = False
        self.ended: Submitted | None = None

    def read(self, lines: Iterable[bytes]) -> None:
        for raw in lines:
            line = raw.decode(errors="replace").rstrip("\r\n")
            self.has_begun = self.has_begun or is_first(line)
            self.ended = self.ended or Submitted.read(line)
            if not self.has_begun:
                self.rays_own.append(line)
            elif self.ended is None:
                self._say(line.removeprefix("^C"))  # the head's terminal echoes it


def _environment() -> dict[str, str]:
    # Ray prefers these two to the address that it is given.
    own = {name: value for name, value in os.environ.items() if name not in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS")}
    # rsync has quoted remote paths itself since 3.2.4, and not on macOS; this makes all versions alike.
    return own | {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONUNBUFFERED": "1", "RSYNC_OLD_ARGS": "1"}


def _failed(failure: str, lines: Sequence[str]) -> VoxtuneError:
    """Without the frames of Ray's tracebacks, which are indented."""
    plain = [_ESCAPES.sub("", line).rstrip() for line in lines]
    said = [line for line in plain if line and not line.startswith((" ", "Traceback"))]
    return VoxtuneError("\n  ".join([f"{failure} Ray said:", *said[-_LINES_OF_A_FAILURE:]]))
