"""Methods that watch or misbehave. They are found by entry point, like any third party's."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxtune.method import ArrayClassifier, Demographics, Method, Resources, Stage, Uniform

SEEN = []


@dataclass(frozen=True)
class Constant(ArrayClassifier):
    shares: np.ndarray
    _fit: dict | None = None

    def predict(self, samples):
        if self._fit is not None:
            self._fit["asked"] = samples
        return np.tile(self.shares, (len(samples), 1))


class Probe(Method):
    features = Demographics()
    classifier = Constant
    space = {"x": Uniform(0, 1, default=0.1)}

    def fit(self, labelled, pool, params, context):
        return Constant(np.full(labelled.n_classes, 1 / labelled.n_classes))


class Spy(Probe):
    """Notes all that it is handed."""

    stage = Stage(over="pool")
    uses_pool = True

    def prepare(self, samples, params, context):
        SEEN.append({"prepared": samples})
        return {"recordings": samples.recording}

    def fit(self, labelled, pool, params, context):
        SEEN.append({"labelled": labelled, "pool": pool, "staged": context.prepared["recordings"]})
        SEEN[-1]["imbalance"] = context.imbalance
        return Constant(np.full(2, 0.5), SEEN[-1])


class Picky(Probe):
    def fit(self, labelled, pool, params, context):
        if params["x"] > 0.3:
            raise ValueError("x is too large")
        return super().fit(labelled, pool, params, context)


class Raises(Probe):
    """Fails on more than 8 speakers, unless PROBES_MENDED is set."""

    def fit(self, labelled, pool, params, context):
        if len(set(labelled.speaker)) > 8 and "PROBES_MENDED" not in os.environ:
            raise RuntimeError("a secret about synthetic-001")
        return super().fit(labelled, pool, params, context)


class Dies(Probe):
    def fit(self, labelled, pool, params, context):
        if len(set(labelled.speaker)) > 8 and "PROBES_MENDED" not in os.environ:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(labelled, pool, params, context)


class Preempted(Probe):
    """Its worker is told to end, once."""

    def fit(self, labelled, pool, params, context):
        with suppress(FileExistsError):
            Path(os.environ["PROBES_FOLDER"], "preempted").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(60)
        return super().fit(labelled, pool, params, context)


class Overconfident(Probe):
    def fit(self, labelled, pool, params, context):
        return Constant(np.ones(2))


class WantsGpu(Probe):
    """Predicts the second class if it was given a card."""

    resources = Resources(gpus=0.5)

    def fit(self, labelled, pool, params, context):
        has_card = context.device == "cuda" and os.environ["CUDA_VISIBLE_DEVICES"] == "0"
        return Constant(np.array([1.0 - has_card, has_card]))


class Greedy(Probe):
    resources = Resources(cpus=64)


@dataclass(frozen=True)
class Older(ArrayClassifier):
    sign: float

    def predict(self, samples):
        is_first = self.sign * (samples.values()[:, 0] - 50) > 0
        return np.stack([is_first, ~is_first], axis=1)


class Stepwise(Probe):
    """Six epochs. It takes the old for the first class, unless x is above a half."""

    classifier = Older

    def fit(self, labelled, pool, params, context):
        fitted = Older(np.sign(0.5 - params["x"]))
        for epoch in range(context.epochs.done, 6):
            SEEN.append(epoch)
            context.epochs.ended({"loss": 1 / (1 + epoch)}, dict, lambda: fitted)
        return fitted
