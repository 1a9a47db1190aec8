"""What runs in Ray's worker processes."""

import functools
import os
import platform
import re
from dataclasses import dataclass
from typing import Any

import ray
from ray import tune
from threadpoolctl import threadpool_limits

from voxtune.errors import VoxtuneError
from voxtune.search.jobs import Job
from voxtune.sources import Shipment

REAL_HOME = "VOXTUNE_REAL_HOME"
# Recorded as the trial's own failure, these would change what its search finds.
_NODES_FAULT = re.compile(
    "No space left|Disk quota exceeded|^(OutOfDisk|ObjectStoreFull|ObjectLost|ObjectFetchTimedOut)Error"
)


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


@functools.cache
def request_of(cpus: int, gpus: float) -> tune.PlacementGroupFactory:
    """A GPU's trial asks Ray for no core, so that CPU trials can never lock it out. `allot` leaves it its cores."""
    return tune.PlacementGroupFactory([{"GPU": gpus} if gpus else {"CPU": cpus}])


class JobTrainable(tune.Trainable):
    """Runs one job as a Tune trial, and stays alive for the next."""

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return request_of(config["cpus"], config["gpus"])

    def step(self) -> dict[str, Any]:
        try:
            job: Job = self.config["job"].open()
        except VoxtuneError as error:
            return {"refusal": str(error), "done": True}
        if not self.config["gpus"]:  # Ray leaves the cards visible, and torch's optimisers would take memory on one
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        _settle(job.method.resources.cpus, job.method.__name__)
        reply = job.run(self.config["gpus"])
        if _NODES_FAULT.search(cause := reply.error.partition("\n")[0]):
            return {"refusal": f"the node {platform.node()} failed a job ({cause}); mend that", "done": True}
        return {"reply": Envelope(reply), "done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True

    def get_auto_filled_metrics(self, *_: Any, **__: Any) -> dict[str, Any]:
        """None: Tune would keep running statistics of each for every trial, and pickle them all at the end."""
        return {}


def call(envelope: Envelope) -> Any:
    """Run a piece of work as a Ray task, on one thread."""
    work = envelope.open()
    _settle(1, type(work).__name__)
    return work()


@functools.lru_cache(maxsize=1)
def _settle(threads: int, kind_of_work: str) -> None:
    """Fix the thread count, on which results depend. New work may have loaded new libraries."""
    if REAL_HOME in os.environ:
        os.environ["HOME"] = os.environ[REAL_HOME]
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = str(threads)
    threadpool_limits(threads)
