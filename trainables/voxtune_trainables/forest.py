from dataclasses import dataclass

import numpy as np

from voxtune.method import Context, Fixed, Floats, Integer, Labelled, Params, Stage
from voxtune_trainables.trees import Trees, grow_forest
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedVectorForest(VectorClassifier):
    trees: Trees

    def log_odds(self, values: Floats) -> Floats:
        return odds_of(self.trees.leaves(values.astype(np.float32)).mean(axis=1))


class Forest(VectorMethod):
    """Random forest."""

    classifier = FittedVectorForest
    space = {"depth": Integer(2, 20, default=12), "leaf": Integer(1, 10, default=1), "trees": Fixed(100, above=0)}
    stage = Stage(over="pool")
    keeps_training_rows = False
    in_default_study = True
    leans = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedVectorForest:
        limits = {"max_depth": params["depth"], "min_samples_leaf": params["leaf"]}
        return FittedVectorForest(scaling, grow_forest(values, labelled, params["trees"], context.seed, **limits))
