"""Stage 1: the embedded group-sparse stacked autoencoder (section 2.2.1)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from voxtune.method import Floats, Ints
from voxtune_trainables.ddslem.supervised import Supervised
from voxtune_trainables.vectors import sparse_layer
from voxtune_trainables.vectors.sparse_layer import Penalties
from voxtune_trainables.vectors.stack import Stack, layer_widths

_DEPTH = 3
_TUNING_LR = 0.01


def most_energetic(joined: Floats, count: int) -> Ints:
    """Equation 2: the trace is the sum of the chosen columns' squares, so the largest maximise it."""
    return np.sort(np.argsort(-np.square(joined).sum(axis=0), kind="stable")[:count])


class EmbeddedSparseAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Supervised):
    """Turns features in [0, 1] into deep ones: the third layer's output after supervised fine-tuning.

    `units` is the first layer's width, as in `layer_widths`. `Penalties` has the loss.
    """

    def __init__(
        self,
        units: int = 0,
        iterations: int = 1000,
        tuning_iterations: int = 200,
        decay: float = Penalties.decay,
        sparsity_weight: float = Penalties.sparsity_weight,
        sparsity: float = Penalties.sparsity,
        random_state: int | None = None,
    ) -> None:
        self.units, self.iterations, self.tuning_iterations = units, iterations, tuning_iterations
        self.decay, self.sparsity_weight, self.sparsity = decay, sparsity_weight, sparsity
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels, rng = self._training_data(X, y)
        penalties = Penalties(self.decay, self.sparsity_weight, self.sparsity)

        def train(inputs: Floats, units: int) -> Floats:
            return sparse_layer.train(inputs, units, penalties, self.iterations, rng)[0]

        widths = layer_widths(self.units, values.shape[1], _DEPTH)
        pretrained = Stack.grown(values, widths, train, most_energetic)
        self.stack_, self.head_ = pretrained.tuned(values, labels, self.decay, self.tuning_iterations, _TUNING_LR, rng)
        self._n_features_out = widths[-1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        values = self._new_data(X)
        return self.stack_(values)
