"""A user's file of methods. Each fit leaves a note of where it runs, and waits while the test holds it."""

import json
import os
import time
import uuid
from pathlib import Path

import python_calamine  # noqa: F401 (where it is broken, a worker cannot even open its job)

from voxtune.method import AcousticStatistics, Resources
from voxtune_trainables.probe import Probe


class OnCpu(Probe):
    features = AcousticStatistics()

    def fit(self, labelled, pool, params, context):
        if "TRACE_FOLDER" in os.environ:
            folder = Path(os.environ["TRACE_FOLDER"])
            note = {
                "method": type(self).__name__,
                "node": os.environ["RAY_NODE_TYPE_NAME"],
                "pid": os.getpid(),
                "cards": os.environ["CUDA_VISIBLE_DEVICES"],
                "sees_head": os.path.exists(os.environ["HEAD_FILE"]),  # noqa: PTH110
            }
            (path := folder / uuid.uuid4().hex).write_text(json.dumps(note))
            if (folder / "hold").exists():
                path = path.rename(path.with_suffix(".held"))
            while (folder / "hold").exists():
                time.sleep(0.05)
            path.rename(path.with_suffix(".done"))
            time.sleep(0.03)
        return super().fit(labelled, pool, params, context)


class OnGpu(OnCpu):
    resources = Resources(gpus=0.5)


class TooLarge(OnCpu):
    resources = Resources(cpus=64)


class FillsTheDisk(OnCpu):
    def fit(self, labelled, pool, params, context):
        Path("/dev/full").write_text("scratch")


class MeetsABrokenLibrary(OnCpu):
    def fit(self, labelled, pool, params, context):
        raise ImportError("libgomp.so.1: cannot open shared object file")
