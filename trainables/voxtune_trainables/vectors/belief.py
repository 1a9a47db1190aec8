"""A deep belief net's layers, which are restricted Boltzmann machines."""

import numpy as np
from scipy.special import logit

from voxtune.method import Floats
from voxtune_trainables.vectors.pretraining import Pretrained

_BATCH = 32
_LR = 0.1


class BeliefNet(Pretrained):
    def layer(self, values: Floats, units: int, iterations: int, rng: np.random.Generator) -> Floats:
        from sklearn import config_context
        from sklearn.neural_network import BernoulliRBM

        machine = BernoulliRBM(units, learning_rate=_LR, batch_size=_BATCH, random_state=int(rng.integers(2**31)))
        # `fit` starts from zero biases, and leaves it to the weights to learn the columns' means.
        machine.intercept_visible_ = logit(values.mean(axis=0).clip(0.01, 0.99))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for batch in rng.integers(len(values), size=(iterations, _BATCH)):
                machine.partial_fit(values[batch])
        return np.column_stack([machine.components_, machine.intercept_hidden_])
