from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from voxtune.method import (
    AcousticStatistics,
    ArrayClassifier,
    Arrays,
    Context,
    Floats,
    Labelled,
    LogUniform,
    Method,
    Params,
    Samples,
    Stage,
    Unlabelled,
)
from voxtune_trainables.margins import fit_margins, probabilities

_CLIP_DEVIATIONS = 4


@dataclass(frozen=True)
class FittedAcousticSvm(ArrayClassifier):
    mean: Floats
    deviation: Floats
    gamma: float
    support: Floats
    weights: Floats
    biases: Floats

    def predict(self, samples: Samples) -> Floats:
        distances = cdist(_standardise(samples, self.mean, self.deviation), self.support, "sqeuclidean")
        return probabilities(np.exp(-self.gamma * distances), self.weights, self.biases)


class AcousticSvm(Method):
    """RBF support vector machine on per-recording acoustic statistics, standardised on the pool."""

    features = AcousticStatistics()
    classifier = FittedAcousticSvm
    space = {"c": LogUniform(0.03, 100, default=1.0), "gamma_scale": LogUniform(0.1, 10, default=1.0)}
    stage = Stage(over="pool")
    in_default_study = True

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        values = samples.values().astype(np.float64)
        return {"mean": values.mean(axis=0), "deviation": np.maximum(values.std(axis=0), 1e-6)}

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedAcousticSvm:
        mean, deviation = context.prepared["mean"], context.prepared["deviation"]
        values = _standardise(labelled, mean, deviation)
        gamma = params["gamma_scale"] / values.shape[1]
        norms = (values**2).sum(axis=1)
        kernel = np.exp(-gamma * (norms[:, None] + norms - 2 * values @ values.T))
        fitted = fit_margins(kernel, labelled, params["c"], context.seed)
        return FittedAcousticSvm(mean, deviation, gamma, values[fitted.support], fitted.weights, fitted.biases)


def _standardise(samples: Samples, mean: Floats, deviation: Floats) -> Floats:
    return np.clip((samples.values() - mean) / deviation, -_CLIP_DEVIATIONS, _CLIP_DEVIATIONS)
