"""Extracting features on the cluster, as plain tasks."""

from collections.abc import Iterable, Iterator
from typing import Any

import ray

from voxtune.arrays import Array
from voxtune.errors import VoxtuneError
from voxtune.features.workers import Batch, Workers
from voxtune.method.base import Resources
from voxtune.search.capacity import Capacity
from voxtune.search.worker import Envelope, InStore, call
from voxtune.sources import Shipment

_ON_GPU = Resources(gpus=0.5)
_MOST_SLOTS = 256  # the driver decodes for them all


class RayWorkers(Workers):
    def __init__(self, capacity: Capacity, code: Shipment) -> None:
        self._capacity, self._code = capacity, code

    def has_gpu(self) -> bool:
        return bool(self._capacity.shape_of(_ON_GPU).gpus)

    def share[T](self, value: T) -> InStore[T]:
        return InStore.put(value)

    def run(self, batches: Iterable[Batch], on_gpu: bool) -> Iterator[dict[str, Array]]:
        """Results as they come. Batches are drawn only as they are needed, so memory stays flat."""
        shape = _ON_GPU if on_gpu else Resources()
        remote: Any = ray.remote(num_gpus=shape.gpus)(call)
        unsent, running = iter(batches), list[Any]()
        try:
            while True:
                slots = self._capacity.slots({shape: _MOST_SLOTS}, with_demand=False)[shape]
                # A GPU's batches are large, and none needs to wait in line.
                while len(running) < max(1, slots * (1 if on_gpu else 2)) and (batch := next(unsent, None)):
                    running.append(remote.remote(Envelope(batch, self._code)))
                if not running:
                    return
                finished, running = ray.wait(running, timeout=1)
                yield from map(ray.get, finished)
        except ray.exceptions.RayError as error:
            raise VoxtuneError(f"feature extraction failed: {getattr(error, 'cause', error)!r}") from error
