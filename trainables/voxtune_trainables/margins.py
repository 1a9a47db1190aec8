"""Support vector machines on a precomputed kernel, with probabilities from speaker-disjoint folds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from voxtune.method import Array, Floats, Ints, Labelled, Mask

MOST_SAMPLES = 20_000  # a fit then takes about 8 GB
CALIBRATION_FOLDS = 3
LOG_ODDS_AT_MARGIN = 2  # of an SVM without calibration: a support vector then has 0.88
_LEAST_VARIANCE = 0.01
_LEAST_SEPARATION = 0.25  # in standard deviations, so that calibration never reverses a ranking


@dataclass(frozen=True)
class Margins:
    """Log odds are `kernel[:, support] @ weights + biases`: a column per class, or one for two classes."""

    support: Ints
    weights: Floats
    biases: Floats


def against_the_rest(labels: Ints) -> Mask:
    """(n, columns): a column per class, or one for two classes."""
    return np.asarray(labels[:, None] == ([1] if labels.max() == 1 else np.arange(labels.max() + 1)))


def fit_margins(kernel: Floats, labelled: Labelled, c: float, seed: int) -> Margins:
    """Fit each class against the rest on an (n, n) kernel."""
    targets = against_the_rest(labelled.labels)
    weights, biases = solve(kernel, targets, c)
    if folds := labelled.folds(CALIBRATION_FOLDS, seed):
        unseen = np.empty(targets.shape)
        for held in folds:
            columns = kernel.compress(~held, axis=1)
            fold_weights, fold_biases = solve(columns[~held], targets[~held], c)
            unseen[held] = columns[held] @ fold_weights + fold_biases
        slopes, midpoints = calibrate(unseen, targets)
        weights, biases = slopes * weights, slopes * (biases - midpoints)
    support = np.flatnonzero(weights.any(axis=1))
    return Margins(support, weights[support], biases)


def solve(kernel: Floats, targets: Array, c: float, counts: Ints | None = None) -> tuple[Floats, Floats]:
    """Dual weights (n, columns) and biases (columns,) of a class-balanced SVM per column of `targets`.

    Each row stands for as many equal ones as its count.
    """
    from sklearn import config_context
    from sklearn.svm import SVC

    weights, biases = np.zeros(targets.shape), np.zeros(targets.shape[1])
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for column, target in enumerate(targets.T.astype(int)):
            sizes = np.bincount(target, counts)
            balance = dict(enumerate(sizes.sum() / 2 / sizes))
            svm = SVC(C=c, kernel="precomputed", class_weight=balance).fit(kernel, target, counts)
            weights[svm.support_, column], biases[column] = svm.dual_coef_[0], svm.intercept_[0]
    return weights, biases


def margins_of(kernel: Floats, weights: Floats, biases: Floats) -> Floats:
    """(n, columns) from the (n, support) kernel."""
    # einsum rounds a row the same whatever stands beside it; BLAS does not.
    return np.asarray(np.einsum("ns,sc->nc", kernel, weights) + biases)


def probabilities(odds: Floats) -> Floats:
    """(n, classes) from each column's log odds."""
    shares = expit(np.hstack([-odds, odds]) if odds.shape[1] == 1 else odds) + 1e-12
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def calibrate(margins: Floats, targets: Array) -> tuple[Floats, Floats]:
    """The likelihood ratio of two equally wide Gaussians, which no class balance can shift."""
    sides = (targets, ~targets)
    inside, outside = (margins.mean(axis=0, where=side) for side in sides)
    variance = _LEAST_VARIANCE + np.mean([margins.var(axis=0, where=side) for side in sides], axis=0)
    separation = np.maximum(inside - outside, _LEAST_SEPARATION * np.sqrt(variance))
    return separation / variance, (inside + outside) / 2
