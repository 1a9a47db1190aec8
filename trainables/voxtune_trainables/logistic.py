from dataclasses import dataclass
from typing import ClassVar

from voxtune.method import Context, Fixed, Floats, Labelled, LogUniform, Params
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of, scaling_choice
from voxtune_trainables.vectors.linear import fit_logistic, logistic
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedLogistic(VectorClassifier):
    weights: Floats

    def log_odds(self, values: Floats) -> Floats:
        return odds_of(logistic(values, self.weights))


class Logistic(VectorMethod):
    """Logistic regression with an L2 or L1 penalty."""

    classifier: ClassVar[type[FittedLogistic]] = FittedLogistic
    space = {
        "c_scale": LogUniform(0.03, 300, default=3.0),
        "penalty": Fixed("l2", among=("l2", "l1")),
        "scaling": scaling_choice("ranks"),
    }
    keeps_training_rows = False
    in_default_study = True

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedLogistic:
        # `c_scale` is the prior variance of the log odds. A weight's is C under L2, and 2 C^2 under L1.
        variance = params["c_scale"] / values.shape[1]
        if params["penalty"] == "l1":
            return FittedLogistic(scaling, fit_logistic(values, labelled, (variance / 2) ** 0.5, l1_ratio=1))
        return FittedLogistic(scaling, fit_logistic(values, labelled, variance))
