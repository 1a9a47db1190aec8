"""Logistic regression, as weights that can be stored."""

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from voxtune.method import Floats, Labelled
from voxtune_trainables.margins import against_the_rest
from voxtune_trainables.vectors.dense import affine


def fit_logistic(values: Floats, labelled: Labelled, c: float, solver: str = "lbfgs") -> Floats:
    """(classes, width + 1) with the biases last, and the classes weighted alike."""
    model = LogisticRegression(C=c, solver=solver, max_iter=1000)
    model.fit(values, labelled.labels, sample_weight=labelled.weights)
    return _weights([model], labelled.n_classes)


def fit_sparse_logistic(values: Floats, labelled: Labelled, c: float, seed: int) -> Floats:
    """The same with an L1 penalty. liblinear takes one class against the rest, and penalises a scaled bias too."""
    model = LogisticRegression(
        C=c, l1_ratio=1, solver="liblinear", class_weight="balanced", intercept_scaling=10, random_state=seed
    )
    models = [clone(model).fit(values, target) for target in against_the_rest(labelled.labels).T]
    return _weights(models, labelled.n_classes)


def logistic(values: Floats, weights: Floats) -> Floats:
    return softmax(affine(values, weights), axis=1)


def _weights(models: list[LogisticRegression], n_classes: int) -> Floats:
    weights = np.concatenate([np.column_stack([model.coef_, model.intercept_]) for model in models])
    return np.pad(weights, ((n_classes - len(weights), 0), (0, 0)))  # of two classes, the first has none
