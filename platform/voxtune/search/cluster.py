"""Starting or joining Ray, quietly."""

import logging
import os
import re
import secrets
import signal
import socket
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants
from ray._private.utils import get_num_cpus

from voxtune.errors import InputError, VoxtuneError
from voxtune.search import lean
from voxtune.search.worker import REAL_HOME
from voxtune.sources import own_folders

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # one ping is sent even with the statistics off
}
# Ray reads the token once per process, so every local cluster of this process needs the same one.
_TOKEN = secrets.token_hex(32)


def environment(variables: Mapping[str, str]) -> Any:
    """A context in which these environment variables hold."""
    return mock.patch.dict(os.environ, variables)


def usable_cpus() -> int:
    """Ray heeds a container's quota, but not the cores that SLURM or taskset has left this process."""
    return max(1, min(int(get_num_cpus(override_docker_cpu_warning=True)), os.process_cpu_count() or 1))


@contextmanager
def connected(address: str | None, cpus: int | None = None) -> Iterator[bool]:
    """Join the cluster at `address`, or else keep the caller's own, or else start a private one, and say if so."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        if ray.is_initialized():
            if address is not None:
                raise VoxtuneError("Ray is already running in this process; give no address, or shut it down")
            yield False
            return
        stack.enter_context(environment(_ALWAYS))
        # Under `uv run`, Ray would upload the working folder, recordings and all, and rebuild the environment.
        stack.enter_context(mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        if address is None:
            _start_private(stack, cpus)
        else:
            _join(stack, address)
        yield address is None


def _join(stack: ExitStack, address: str) -> None:
    _knock(address)
    stack.callback(ray.shutdown)
    # Workers run this very voxtune. Ray refuses a second list of modules in a job that has one.
    folders = list(map(str, own_folders()))
    code = None if "py_modules" in os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "") else {"py_modules": folders}
    try:
        with _signals_held():
            ray.init(address, runtime_env=code, log_to_driver=False, configure_logging=False)
    except Exception as error:
        raise VoxtuneError(f"cannot join Ray at {address}: {error}") from error


def host_and_port(address: str) -> tuple[str, int] | None:
    """None for `auto`."""
    if address == "auto":
        return None
    if not (parts := re.fullmatch(r"\[?([^/]+?)]?:(\d{1,5})", address)):
        raise InputError(f"the Ray address is {address!r}; give the head's HOST:PORT (usually 6379), or auto")
    return parts[1], int(parts[2])


def _knock(address: str) -> None:
    """Ray would try a dead address for many minutes, deaf to Ctrl-C."""
    try:
        if head := host_and_port(address):
            socket.create_connection(head, timeout=10).close()
    except OSError as error:
        raise VoxtuneError(f"no Ray answers at {address} ({error}); check the address and the cluster") from error


@contextmanager
def _signals_held() -> Iterator[None]:
    """Deliver Ctrl-C and SIGTERM afterwards, to the caller's own handlers.

    Ray crashes at exit if its start is interrupted, and early in it would give SIGTERM a handler that exits.
    """
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    caught: list[int] = []
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        with mock.patch("ray._private.utils.set_sigterm_handler"):
            yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _start_private(stack: ExitStack, cpus: int | None) -> None:
    """A cluster on loopback that asks nothing of the network."""
    # Not $TMPDIR: Ray's sockets lie below this folder, and a socket's path has about 100 characters.
    scratch = Path(
        stack.enter_context(tempfile.TemporaryDirectory(prefix="vt-", dir="/tmp", ignore_cleanup_errors=True))
    )
    stack.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    stack.callback(ray.shutdown)
    # A head asks the cloud metadata addresses where it runs, unless this file is in its home.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    private = {
        "HOME": str(scratch),
        REAL_HOME: str(Path.home()),
        "PYTHONUSERBASE": os.environ.get("PYTHONUSERBASE", str(Path.home() / ".local")),
        "OPENBLAS_NUM_THREADS": "1",  # until a job asks for more; idle threads spin as each process starts
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
    }
    with environment(private), lean.head(), _signals_held():
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            log_to_driver=False,
            configure_logging=False,
            _temp_dir=str(scratch),
        )


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("ray", "ray.tune", "ray.train")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"ray\b")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
