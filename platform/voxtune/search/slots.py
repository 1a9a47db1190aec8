"""How much the cluster holds at once, and running plain tasks on it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import ray

from voxtune.errors import VoxtuneError
from voxtune.method.base import Resources
from voxtune.search.worker import call

T = TypeVar("T")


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
