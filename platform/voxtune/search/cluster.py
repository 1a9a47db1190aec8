"""Starting or joining Ray, quietly, and finding how many trials it can hold."""

import logging
import os
import secrets
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import ray
from ray._private import ray_constants

from voxtune.errors import VoxtuneError
from voxtune.method.base import Resources
from voxtune.search.worker import REAL_HOME, call

T = TypeVar("T")

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # one ping is sent even with the statistics off
}
# Ray reads the token once per process, so every local cluster of this process needs the same one.
_TOKEN = secrets.token_hex(32)


def environment(variables: Mapping[str, str]) -> Any:
    """A context in which these environment variables hold."""
    return mock.patch.dict(os.environ, variables)


@contextmanager
def connected(address: str | None, cpus: int | None = None) -> Iterator[None]:
    """Join the cluster at `address`, or else keep the caller's own, or else start a private one."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        if ray.is_initialized():
            if address is not None:
                raise VoxtuneError("Ray is already running in this process; give no address, or shut it down")
            yield
            return
        stack.enter_context(environment(_ALWAYS))
        # Under `uv run`, Ray would upload the working folder, recordings and all, and rebuild the environment.
        stack.enter_context(mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        if address is None:
            _start_private(stack, cpus)
        else:
            stack.callback(ray.shutdown)
            try:
                ray.init(address, log_to_driver=False, configure_logging=False)
            except Exception as error:
                raise VoxtuneError(f"cannot join Ray at {address}: {error}") from error
        yield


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
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
    }
    with environment(private):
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


def shape_of(wanted: Resources) -> Resources:
    """What a trial holds here: its share of a GPU only if the cluster has any."""
    return wanted if ray.cluster_resources().get("GPU") else replace(wanted, gpus=0.0)


def count_slots(shape: Resources, workers: int | None) -> int:
    """How many trials of this shape run at once."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    slots = sum(
        int(min(node.get("CPU", 0) / shape.cpus, node.get("GPU", 0) / shape.gpus if shape.gpus else float("inf")))
        for node in nodes
    )
    if not slots:
        raise VoxtuneError(f"a trial needs {shape.cpus} CPUs and {shape.gpus} GPUs, and no node has them")
    return min(slots, workers or slots)


def run_each(work: Iterable[Callable[[], T]], slots: int) -> Iterator[T]:
    """Results as they come. Work is drawn only as it is needed, so memory stays flat."""
    remote: Any = ray.remote(call)
    running: list[Any] = []
    try:
        for piece in work:
            running.append(remote.remote(piece))
            if len(running) >= 2 * slots:
                (finished,), running = ray.wait(running)
                yield ray.get(finished)
        yield from map(ray.get, running)
    except ray.exceptions.RayError as error:
        raise VoxtuneError(f"feature extraction failed: {error}") from error
