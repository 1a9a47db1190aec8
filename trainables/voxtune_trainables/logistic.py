from dataclasses import dataclass
from typing import ClassVar

from voxtune.method import Context, Floats, Labelled, LogUniform, Params
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of, scaling_choice
from voxtune_trainables.vectors.linear import fit_logistic, logistic
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedLogistic(VectorClassifier):
    weights: Floats

    def log_odds(self, values: Floats) -> Floats:
        return odds_of(logistic(values, self.weights))


class Logistic(VectorMethod):
    """Logistic regression with an L2 penalty."""

    classifier: ClassVar[type[FittedLogistic]] = FittedLogistic
    # C is `c_scale` over the number of features, which keeps the prior spread of the log odds at any width.
    space = {"c_scale": LogUniform(0.03, 300, default=3.0), "scaling": scaling_choice("ranks")}
    keeps_training_rows = False
    in_default_study = True

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedLogistic:
        return FittedLogistic(scaling, fit_logistic(values, labelled, params["c_scale"] / values.shape[1]))
