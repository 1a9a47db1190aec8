"""A job as a trial of Tune. Workers that only extract features never import this, nor Tune."""

import functools
import os
import platform
import re
from typing import Any

from ray import tune

from voxtune.errors import VoxtuneError
from voxtune.search.jobs import Job
from voxtune.search.worker import Envelope, settle

# Recorded as the trial's own failure, these would change what its search finds.
_NODES_FAULT = re.compile(
    "No space left|Disk quota exceeded|^(OutOfDisk|ObjectStoreFull|ObjectLost|ObjectFetchTimedOut)Error"
    "|^ImportError(?!: cannot import name)"  # a library that is there and broken, which a fit was the first to need
)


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
        settle(job.method.resources.cpus, job.method.__name__)
        reply = job.run(self.config["gpus"])
        if _NODES_FAULT.search(cause := reply.error.partition("\n")[0]):
            return {"refusal": f"the node {platform.node()} failed a job ({cause}); mend that", "done": True}
        return {"reply": Envelope(reply), "done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True

    def get_auto_filled_metrics(self, *_: Any, **__: Any) -> dict[str, Any]:
        """None: Tune would keep running statistics of each for every trial, and pickle them all at the end."""
        return {}
