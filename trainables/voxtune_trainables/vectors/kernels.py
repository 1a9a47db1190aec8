"""The RBF kernel, and support vector machines that use it."""

from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.method import Floats, Labelled, LogUniform, Params, Space
from voxtune_trainables.margins import fit_margins, margins_of

SVM: Space = {"c": LogUniform(0.03, 100, default=1.0), "gamma_scale": LogUniform(0.1, 10, default=1.0)}


def rbf_kernel(values: Floats, gamma: float) -> Floats:
    """(n, n) among the rows, in one block of memory."""
    kernel: Floats = values @ values.T
    norms = kernel.diagonal() / 2
    kernel -= norms
    kernel -= norms[:, None]
    kernel *= 2 * gamma
    return np.exp(kernel, out=kernel)


def usual_gamma(values: Floats) -> float:
    """The gamma at which two random rows have an exponent of -2 on average."""
    return 1 / (float(values.var(axis=0).sum()) or 1)


@dataclass(frozen=True)
class Machine:
    gamma: float
    support: Floats  # (support, width)
    weights: Floats  # (support, columns): a column per class, or one for two classes
    biases: Floats

    @classmethod
    def fit(cls, values: Floats, labelled: Labelled, params: Params, seed: int) -> Machine:
        """On values of about unit variance, with margins that are log odds."""
        gamma = params["gamma_scale"] / values.shape[1]
        fitted = fit_margins(rbf_kernel(values, gamma), labelled, params["c"], seed)
        return cls(gamma, values[fitted.support], fitted.weights, fitted.biases)

    def margins(self, values: Floats) -> Floats:
        """(n, columns). Unlike a matrix product, cdist rounds a row the same in any batch."""
        distances = scipy.spatial.distance.cdist(values, self.support, "sqeuclidean")
        return margins_of(np.exp(-self.gamma * distances), self.weights, self.biases)
