"""Logistic regression, as weights that can be stored."""

import numpy as np
from scipy.special import softmax

from voxtune.method import Floats, Labelled
from voxtune_trainables.vectors.dense import affine


def fit_logistic(values: Floats, labelled: Labelled, c: float, l1_ratio: float = 0, solver: str = "auto") -> Floats:
    """(classes, width + 1) with the biases last, and the classes weighted alike."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(alpha=1 / c, l1_ratio=l1_ratio, solver=solver, max_iter=1000)
    model.fit(values, labelled.labels, sample_weight=labelled.weights)
    weights = np.column_stack([model.coef_, model.intercept_])
    return np.pad(weights, ((labelled.n_classes - len(weights), 0), (0, 0)))  # of two classes, the first has none


def logistic(values: Floats, weights: Floats) -> Floats:
    return softmax(affine(values, weights), axis=1)
