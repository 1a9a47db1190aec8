"""Stage 4: bagged SVMs on every layer of samples (section 2.2.4)."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, clone

from voxtune.method import Array, Floats, Ints
from voxtune_trainables.ddslem.clustering import IterativeMeansClustering
from voxtune_trainables.ddslem.supervised import Supervised
from voxtune_trainables.margins import LOG_ODDS_AT_MARGIN, against_the_rest, probabilities, solve
from voxtune_trainables.vectors.kernels import Machine, rbf_kernel, usual_gamma


class BaggedSvmEnsemble(ClassifierMixin, Supervised):
    """The mean margin of `bags` class-balanced RBF SVMs on each of `clustering`'s layers, or on the rows alone.

    Table 3 averages accuracies, which no model can do. All the SVMs share a kernel, so their mean is one machine.
    """

    def __init__(
        self,
        clustering: IterativeMeansClustering | None = None,
        bags: int = 10,
        c: float = 1.0,
        gamma_scale: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.clustering, self.bags, self.c, self.gamma_scale = clustering, bags, c, gamma_scale
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels, rng = self._training_data(X, y)
        layers = [(values, labels)]
        if self.clustering is not None:
            seed = int(rng.integers(2**31))
            layers = clone(self.clustering).set_params(random_state=seed).fit(values, labels).layers_
        gamma, weights, biases = self.gamma_scale * usual_gamma(values), [], []
        for samples, own in layers:
            kernel, targets = rbf_kernel(samples, gamma), against_the_rest(own)
            weights.append(np.zeros(targets.shape))
            for drawn, counts in bootstraps(own, self.bags, rng):
                own_weights, own_biases = solve(kernel[drawn].take(drawn, axis=1), targets[drawn], self.c, counts)
                weights[-1][drawn] += own_weights
                biases.append(own_biases)
        samples, mean = np.concatenate([samples for samples, _ in layers]), np.concatenate(weights) / len(biases)
        support = mean.any(axis=1)
        self.machine_ = Machine(gamma, samples[support], mean[support], np.mean(biases, axis=0))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        values = self._new_data(X)
        margins = self.machine_.margins(values)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict_proba(self, X: ArrayLike) -> Floats:
        values = self._new_data(X)
        return probabilities(LOG_ODDS_AT_MARGIN * self.machine_.margins(values))

    def predict(self, X: ArrayLike) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def bootstraps(labels: Ints, bags: int, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Each bag's rows, and how often each was drawn within its class. A single bag is the rows as they are."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for _ in range(bags):
        drawn = classes if bags == 1 else [rng.choice(rows, len(rows)) for rows in classes]
        yield np.unique(np.concatenate(drawn), return_counts=True)
