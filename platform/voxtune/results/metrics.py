"""Every metric as a function of row weights, so that a resample costs a matrix product."""

from collections.abc import Sequence

import numpy as np

from voxtune.arrays import Floats, Ints, Mask

METRICS = ("uar", "accuracy", "auc", "sensitivity", "specificity", "f1", "mcc")


def focus_of(classes: Sequence[str], positive: str | None) -> list[int]:
    """The classes that are scored against the rest: the positive one, or else each in turn."""
    return list(range(len(classes))) if positive is None else [classes.index(positive)]


def score(labels: Ints, probabilities: Floats, focus: Sequence[int], weights: Floats) -> Floats:
    """(m, METRICS) for `weights` (m, n) on `labels` (n,) and `probabilities` (n, classes).

    AUC, sensitivity, specificity and F1 are averaged over the `focus` classes. A metric that
    needs a class with no weight is NaN.
    """
    k = probabilities.shape[1]
    pairs = np.zeros((len(labels), k * k))
    pairs[np.arange(len(labels)), labels * k + probabilities.argmax(axis=1)] = 1
    confusion = (weights @ pairs).reshape(-1, k, k)
    hits, actual, called = confusion.diagonal(axis1=1, axis2=2), confusion.sum(axis=2), confusion.sum(axis=1)
    total, chosen = actual.sum(axis=1), list(focus)
    with np.errstate(invalid="ignore", divide="ignore"):
        recall = hits / actual
        specificity = 1 - (called - hits) / (total[:, None] - actual)
        f1 = np.nan_to_num(2 * hits / (actual + called))
        covariance = hits.sum(axis=1) * total - (actual * called).sum(axis=1)
        spread = (total**2 - (actual**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
        columns = {
            "uar": recall.mean(axis=1),
            "accuracy": hits.sum(axis=1) / total,
            "auc": np.mean([_auc(labels == c, probabilities[:, c], weights) for c in chosen], axis=0),
            "sensitivity": recall[:, chosen].mean(axis=1),
            "specificity": specificity[:, chosen].mean(axis=1),
            "f1": f1[:, chosen].mean(axis=1),
            "mcc": np.where(spread > 0, covariance / np.sqrt(spread), 0),
        }
    return np.column_stack([columns[name] for name in METRICS])


def _auc(is_positive: Mask, scores: Floats, weights: Floats) -> Floats:
    """The chance that a positive outranks a negative, ties counting half."""
    negatives = np.flatnonzero(~is_positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.zeros((len(weights), len(negatives) + 1))
    np.cumsum(weights[:, negatives], axis=1, out=below[:, 1:])
    left, right = (np.searchsorted(scores[negatives], scores[is_positive], side) for side in ("left", "right"))
    positives = weights[:, is_positive]
    wins = np.einsum("mn,mn->m", positives, below[:, left] + below[:, right]) / 2
    return np.asarray(wins / (positives.sum(axis=1) * below[:, -1]))
