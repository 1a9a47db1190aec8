"""How much the cluster holds at once, and extracting features on it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import ray

from voxtune.arrays import Array
from voxtune.errors import VoxtuneError
from voxtune.features.workers import Batch, Workers
from voxtune.method.base import Resources
from voxtune.search.worker import Envelope, InStore, call
from voxtune.sources import Shipment

_ON_GPU = Resources(gpus=0.5)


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


class RayWorkers(Workers):
    """Extracts features as plain tasks."""

    def __init__(self, most: int | None, code: Shipment) -> None:
        self._most, self._code = most, code
        self.has_gpu = bool(shape_of(_ON_GPU).gpus)

    def share[T](self, value: T) -> InStore[T]:
        return InStore.put(value)

    def run(self, batches: Iterable[Batch], on_gpu: bool) -> Iterator[dict[str, Array]]:
        """Results as they come. Batches are drawn only as they are needed, so memory stays flat."""
        shape = _ON_GPU if on_gpu else Resources()
        remote: Any = ray.remote(num_gpus=shape.gpus)(call)
        # A GPU's batches are large, and none needs to wait in line.
        most_running = count_slots(shape, self._most) * (1 if on_gpu else 2)
        running: list[Any] = []
        try:
            for batch in batches:
                running.append(remote.remote(Envelope(batch, self._code)))
                if len(running) >= most_running:
                    (finished,), running = ray.wait(running)
                    yield ray.get(finished)
            yield from map(ray.get, running)
        except ray.exceptions.RayError as error:
            raise VoxtuneError(f"feature extraction failed: {getattr(error, 'cause', error)!r}") from error
