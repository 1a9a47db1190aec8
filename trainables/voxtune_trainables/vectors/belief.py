"""A deep belief net's layers, which are restricted Boltzmann machines."""

import math

import numpy as np
from sklearn.neural_network import BernoulliRBM

from voxtune.method import Floats
from voxtune_trainables.vectors.pretraining import Pretrained

_BATCH = 32
_LR = 0.1


class BeliefNet(Pretrained):
    def layer(self, values: Floats, units: int, iterations: int, rng: np.random.Generator) -> Floats:
        batch = min(_BATCH, len(values))
        epochs = math.ceil(iterations * batch / len(values))
        machine = BernoulliRBM(
            units, learning_rate=_LR, batch_size=batch, n_iter=epochs, random_state=int(rng.integers(2**31))
        )
        machine.fit(rng.permutation(values))  # it takes its batches in order, and rows come speaker by speaker
        return np.column_stack([machine.components_, machine.intercept_hidden_])
