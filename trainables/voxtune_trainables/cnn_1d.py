from dataclasses import dataclass

from voxtune.method import Context, Fixed, Floats, Labelled, LogUniform, Params
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of, scaling_choice
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedCnn1d(VectorClassifier):
    weights: Floats  # end to end
    n_classes: int

    def log_odds(self, values: Floats) -> Floats:
        from voxtune_trainables.vectors import convolution  # planning a study must not import torch

        return odds_of(convolution.predict(self.weights, self.n_classes, values))


class Cnn1d(VectorMethod):
    """Two convolutions along the vector of features, a max-pool and a dense layer."""

    source = "Li et al. 2020, table 8"
    classifier = FittedCnn1d
    space = {
        "lr": LogUniform(1e-4, 1e-2, default=1e-3),
        "iterations": Fixed(300, above=0),
        "batch_size": Fixed(32, above=0),
        "scaling": scaling_choice("standard"),
    }
    presets = {"published": {"lr": 1e-3, "scaling": "standard"}}
    keeps_training_rows = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedCnn1d:
        from voxtune_trainables.vectors import convolution

        return FittedCnn1d(scaling, convolution.train(values, labelled, params, context), labelled.n_classes)
