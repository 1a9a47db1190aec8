from dataclasses import dataclass

from voxtune.method import Context, Floats, Labelled, Params
from voxtune_trainables.margins import MOST_SAMPLES
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, scaling_choice
from voxtune_trainables.vectors.kernels import SVM, Machine
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedRbfSvm(VectorClassifier):
    machine: Machine

    def log_odds(self, values: Floats) -> Floats:
        return self.machine.margins(values)


class RbfSvm(VectorMethod):
    """RBF support vector machine."""

    classifier = FittedRbfSvm
    space = {**SVM, "scaling": scaling_choice("standard")}
    most_samples = MOST_SAMPLES
    in_default_study = True
    leans = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedRbfSvm:
        return FittedRbfSvm(scaling, Machine.fit(values, labelled, params, context.seed))
