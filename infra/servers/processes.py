"""Starting, awaiting and stopping a server's process."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from servers.errors import ServerError
from servers.settings import Address

_START_SECONDS = 300
_STOP_SECONDS = 50  # SeaweedFS waits up to 30 s for its idle connections
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "TMPDIR", "TZ")


@dataclass(frozen=True)
class Server:
    name: str
    process: subprocess.Popen[bytes]

    def check(self) -> None:
        if (status := self.process.poll()) is not None:
            raise ServerError(f"{self.name} ended with status {status}; its messages are above")

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise ServerError(f"{self.name} was not ready after {_START_SECONDS} s; its messages are above")
            time.sleep(0.1)


def program(name: str, package: str) -> str:
    if not (found := shutil.which(name)):
        raise ServerError(f"{name} is not on PATH; install {package}, which conda-forge has")
    return str(Path(found).absolute())


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Little else is inherited, so that a server sees neither another's secret nor the caller's AWS_* and PG*."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(variables)


@contextmanager
def in_memory(content: bytes) -> Iterator[int]:
    """The descriptor of a file that is on no disk, for a program that takes a secret only as a path."""
    # It has no name either. Portable builds of Python lack os.memfd_create.
    with tempfile.TemporaryFile(dir="/dev/shm", buffering=0) as file:
        file.write(content)
        yield file.fileno()


def path_of(descriptor: int) -> str:
    """How a child that inherits the descriptor opens it."""
    return f"/proc/self/fd/{descriptor}"


@contextmanager
def running(
    name: str,
    address: Address,
    command: Sequence[str],
    variables: Mapping[str, str],
    stop: signal.Signals = signal.SIGTERM,
    **options: Any,
) -> Iterator[Server]:
    try:  # or else whatever holds the port would pass for this server
        socket.create_server((address.host, address.port)).close()
    except OSError as error:
        why = str(error.strerror).partition(" (")[0]  # Python appends the address
        reason = f"{name} cannot listen on {address.host}:{address.port} ({why})"
        raise ServerError(f"{reason}; choose another address with {address.variable}") from None
    # In a session of its own it misses the terminal's Ctrl-C, so the servers can be stopped in order.
    process = subprocess.Popen(
        command, env=environment(variables), stdin=subprocess.DEVNULL, start_new_session=True, **options
    )
    try:
        yield Server(name, process)
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
