"""What runs in Ray's worker processes."""

import functools
import os
from dataclasses import dataclass
from typing import Any

import ray
from threadpoolctl import threadpool_limits

from voxtune.sources import Shipment

REAL_HOME = "VOXTUNE_REAL_HOME"


@dataclass(frozen=True)
class InStore[T]:
    """A value in Ray's object store. Its arrays are read in place."""

    reference: ray.ObjectRef[T]

    @classmethod
    def put(cls, value: T) -> InStore[T]:
        return cls(ray.put(value))

    def get(self) -> T:
        return ray.get(self.reference)


class Envelope:
    """Hides a job or a reply from Tune, which copies, flattens, prints and keeps all that it can see."""

    def __init__(self, content: Any, code: Shipment | None = None) -> None:
        self.code = code  # first, since the content's classes may be in it
        self.content = content

    def __deepcopy__(self, memo: object) -> Envelope:
        return self

    def __repr__(self) -> str:
        return "job"

    def open(self) -> Any:
        """On a worker, whose libraries and installed copy of the user's code must be the driver's."""
        if self.code is not None:
            self.code.check()
        return self.take()

    def take(self) -> Any:
        content, self.content, self.code = self.content, None, None
        return content


def call(envelope: Envelope) -> Any:
    """Run a piece of work as a Ray task, on one thread."""
    work = envelope.open()
    settle(1, type(work).__name__)
    return work()


@functools.lru_cache(maxsize=1)
def settle(threads: int, kind_of_work: str) -> None:
    """Fix the thread count, on which results depend. New work may have loaded new libraries."""
    if REAL_HOME in os.environ:
        os.environ["HOME"] = os.environ[REAL_HOME]
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = str(threads)
    threadpool_limits(threads)
