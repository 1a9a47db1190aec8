from dataclasses import dataclass

import numpy as np

from voxtune.method import (
    ArrayClassifier,
    Context,
    Floats,
    Integer,
    Labelled,
    Method,
    Params,
    Samples,
    Spectrogram,
    Unlabelled,
)
from voxtune_trainables.trees import Trees, grow_forest


@dataclass(frozen=True)
class FittedForest(ArrayClassifier):
    trees: Trees

    def predict(self, samples: Samples) -> Floats:
        return np.asarray(self.trees.leaves(samples.values().reshape(len(samples), -1)).mean(axis=1))


class RandomForest(Method):
    """Random forest on flattened spectrogram segments."""

    source = "Trinh 2021, section 4.2"
    features = Spectrogram()
    classifier = FittedForest
    space = {"trees": Integer(10, 100, default=30), "depth": Integer(3, 30, default=20)}
    presets = {"published": {"trees": 10, "depth": 20}}
    keeps_training_rows = False

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedForest:
        values = labelled.values().reshape(len(labelled), -1)
        return FittedForest(grow_forest(values, labelled, params["trees"], context.seed, max_depth=params["depth"]))
