"""Stage 3: deep samples by iterative kernel k-means (section 2.2.3)."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from voxtune.method import Floats, Ints
from voxtune_trainables.ddslem.supervised import Supervised
from voxtune_trainables.vectors.kernels import rbf_kernel, usual_gamma

_MOST_ROUNDS = 200  # section 3.1


class IterativeMeansClustering(Supervised):
    """Builds `layers_`: for each layer, its samples and their labels. The first is the training data.

    Each class of a layer falls into `shrink` times as many clusters, whose means make the next layer.
    It has no `transform`, since test rows are never clustered.
    """

    def __init__(
        self, layers: int = 3, shrink: float = 0.5, gamma_scale: float = 1.0, random_state: int | None = None
    ) -> None:
        self.layers, self.shrink, self.gamma_scale, self.random_state = layers, shrink, gamma_scale, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels, rng = self._training_data(X, y)
        gamma = self.gamma_scale * usual_gamma(values)
        self.layers_ = [(values, self.classes_[labels])]
        classes = [values[labels == label] for label in range(len(self.classes_))]
        for _ in range(self.layers - 1):
            counts = [max(1, math.ceil(self.shrink * len(own))) for own in classes]
            classes = [
                _averaging(kernel_k_means(rbf_kernel(own, gamma), count, rng)) @ own
                for own, count in zip(classes, counts, strict=True)
            ]
            self.layers_.append((np.concatenate(classes), np.repeat(self.classes_, list(map(len, classes)))))
        return self


def kernel_k_means(kernel: Floats, count: int, rng: np.random.Generator) -> Ints:
    """(n,) clusters that no move to a nearer centre improves (equation 6), from random samples as the centres."""
    seeds = rng.permutation(len(kernel))[:count]
    cluster = (kernel.diagonal()[seeds, None] - 2 * kernel[seeds]).argmin(axis=0)
    for _ in range(_MOST_ROUNDS):
        cluster = np.unique(cluster, return_inverse=True)[1]  # a cluster may have lost its samples
        nearest = distances_to_centres(kernel, cluster).argmin(axis=0)
        if (nearest == cluster).all():
            break
        cluster = nearest
    return np.asarray(np.unique(cluster, return_inverse=True)[1])


def distances_to_centres(kernel: Floats, cluster: Ints) -> Floats:
    """(clusters, n) by equation 7, whose last term needs the cluster's size squared."""
    averaging = _averaging(cluster)
    to_members = averaging @ kernel
    within = averaging @ to_members[cluster, np.arange(len(cluster))]
    return np.asarray(kernel.diagonal() - 2 * to_members + within[:, None])


def _averaging(cluster: Ints) -> csr_array:
    """(clusters, n), which takes the mean of each cluster's rows."""
    return csr_array((1 / np.bincount(cluster)[cluster], (cluster, np.arange(len(cluster)))))
