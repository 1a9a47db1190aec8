from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from voxtune.method import Context, Fixed, Floats, Labelled, LogUniform, Params, from_arrays
from voxtune_trainables.vectors.base import VectorClassifier, odds_of
from voxtune_trainables.vectors.belief import BeliefNet
from voxtune_trainables.vectors.dense import affine
from voxtune_trainables.vectors.pretraining import PRETRAINING
from voxtune_trainables.vectors.scaling import Scaling
from voxtune_trainables.vectors.stack import Stack


@dataclass(frozen=True)
class FittedDbn(VectorClassifier):
    stack: Stack
    head: Floats

    def log_odds(self, values: Floats) -> Floats:
        return odds_of(softmax(affine(self.stack(values), self.head), axis=1))


class Dbn(BeliefNet):
    """Deep belief net: stacked restricted Boltzmann machines, fine-tuned under a softmax head."""

    classifier = FittedDbn
    space = {
        "lr": LogUniform(1e-3, 0.05, default=0.01),
        "decay": LogUniform(1e-3, 0.3, default=0.03),
        "tuning_iterations": Fixed(200, above=0),
        **PRETRAINING,
    }
    presets = {"published": {"lr": 0.01, "decay": 0.03, "unlabelled": False}}
    keeps_training_rows = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedDbn:
        stack, rng = from_arrays(Stack, context.prepared, "stack."), np.random.default_rng(context.seed)
        tuned = stack.tuned(values, labelled.labels, params["decay"], params["tuning_iterations"], params["lr"], rng)
        return FittedDbn(scaling, *tuned)
