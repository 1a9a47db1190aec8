from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from voxtune.method import Context, Fixed, Floats, Integer, Labelled, LogUniform, Params, Stage
from voxtune_trainables.trees import Trees
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedBoosting(VectorClassifier):
    trees: Trees  # each round has one per class, or one for two classes
    rounds: int
    lr: float

    def log_odds(self, values: Floats) -> Floats:
        leaves = self.trees.leaves(values.astype(np.float32)).reshape(len(values), self.rounds, -1)
        odds: Floats = self.lr * leaves.sum(axis=1)
        return odds if odds.shape[1] == 1 else odds_of(softmax(odds, axis=1))


class Boosting(VectorMethod):
    """Gradient-boosted trees."""

    classifier = FittedBoosting
    space = {
        "lr": LogUniform(0.01, 0.3, default=0.05),
        "depth": Integer(1, 6, default=3),
        "rounds": Fixed(100, above=0),
    }
    stage = Stage(over="pool")
    keeps_training_rows = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedBoosting:
        from sklearn.ensemble import GradientBoostingClassifier

        # The histogram form keeps its trees private, so they could not be saved as arrays.
        model = GradientBoostingClassifier(
            learning_rate=params["lr"],
            n_estimators=params["rounds"],
            max_depth=params["depth"],
            max_features="sqrt",
            init="zero",
            random_state=context.seed,
        ).fit(values, labelled.labels, sample_weight=labelled.weights)
        return FittedBoosting(scaling, Trees.of(model.estimators_.ravel()), params["rounds"], params["lr"])
