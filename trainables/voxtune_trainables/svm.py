from dataclasses import dataclass

import numpy as np

from voxtune.method import (
    Array,
    ArrayClassifier,
    Arrays,
    Choice,
    Context,
    Floats,
    Ints,
    Labelled,
    LogUniform,
    Method,
    Params,
    Samples,
    Spectrogram,
    Stage,
    Unlabelled,
)
from voxtune_trainables.distances import squared_distances
from voxtune_trainables.margins import MOST_SAMPLES, fit_margins, margins_of, probabilities


@dataclass(frozen=True)
class FittedSvm(ArrayClassifier):
    linear: bool
    gamma: float
    support: Array  # (support, frames * bins) bytes
    weights: Floats
    biases: Floats
    _prepared: Arrays | None = None
    _support_ids: Ints | None = None

    def predict(self, samples: Samples) -> Floats:
        distances = None
        if self._prepared is not None and self._support_ids is not None:
            distances = _look_up(self._prepared, samples.ids, self._support_ids)
        if distances is None:
            distances = squared_distances(_flat(samples), self.support)
        return probabilities(margins_of(_kernel(distances, self.linear, self.gamma), self.weights, self.biases))


class SpectrogramSvm(Method):
    """Support vector machine on flattened spectrogram segments. A cell's trials share one distance matrix."""

    source = "Trinh 2021, section 4.2"
    features = Spectrogram()
    classifier = FittedSvm
    space = {
        "kernel": Choice(("rbf", "linear"), default="rbf"),
        "c": LogUniform(0.01, 100, default=10.0),
        "gamma": LogUniform(1e-4, 0.1, default=0.01),
    }
    presets = {"published": {"kernel": "rbf", "c": 10.0, "gamma": 0.01}}
    stage = Stage(over="budget")
    most_samples = MOST_SAMPLES

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        ids, first = np.unique(samples.ids, return_index=True)
        return {"ids": ids, "distances": squared_distances(_flat(samples[first]))}

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedSvm:
        linear, gamma = params["kernel"] == "linear", params["gamma"]
        distances = _look_up(context.prepared, labelled.ids, labelled.ids)
        assert distances is not None
        fitted = fit_margins(_kernel(distances, linear, gamma), labelled, params["c"], context.seed)
        support = labelled[fitted.support]
        return FittedSvm(linear, gamma, _flat(support), fitted.weights, fitted.biases, context.prepared, support.ids)


def _flat(samples: Samples) -> Array:
    return samples.values().reshape(len(samples), -1)


def _look_up(prepared: Arrays, row_ids: Ints, column_ids: Ints) -> Floats | None:
    """Distances from the shared matrix, or None if it lacks some of the rows."""
    if not np.isin(row_ids, prepared["ids"]).all():
        return None
    rows, columns = (np.searchsorted(prepared["ids"], ids) for ids in (row_ids, column_ids))
    return prepared["distances"].take(rows, axis=0).take(columns, axis=1)


def _kernel(distances: Floats, linear: bool, gamma: float) -> Floats:
    # -d/2 is the dot product less a term per row and per column, which an SVM with a bias ignores.
    kernel = np.multiply(distances, -0.5 if linear else -gamma, dtype=np.float64)
    return kernel if linear else np.exp(kernel, out=kernel)
