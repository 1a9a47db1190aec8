import numpy as np

from voxtune.method import Floats
from voxtune_trainables.vectors import sparse_layer
from voxtune_trainables.vectors.pretraining import SvmOnCodes

_WEIGHT_DECAY_ALONE = sparse_layer.Penalties(sparsity_weight=0.0)


class AutoencoderSvm(SvmOnCodes):
    """RBF support vector machine on the codes of a stacked autoencoder."""

    def layer(self, values: Floats, units: int, iterations: int, rng: np.random.Generator) -> Floats:
        return sparse_layer.train(values, units, _WEIGHT_DECAY_ALONE, iterations, rng)[0]
