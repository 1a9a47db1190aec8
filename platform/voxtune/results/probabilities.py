"""What a point's probabilities look like: their ROC curve, their calibration and their confusions."""

from collections.abc import Sequence

import numpy as np

from voxtune.arrays import Floats
from voxtune.results.scored import Scored

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_BINS = 8


def roc(scored: Scored, focus: Sequence[int]) -> Floats:
    """The sensitivity at each of FALSE_POSITIVE_RATES, over all repeats, as a mean of the `focus` classes."""
    curves = []
    for label in focus:
        rank = np.unique(-scored.probabilities[:, label], return_inverse=True)[1]
        false, true = (np.append(0, np.bincount(rank, (scored.labels == label) == side).cumsum()) for side in (0, 1))
        curves.append(np.interp(FALSE_POSITIVE_RATES, false / false[-1], true / true[-1]))
    return np.asarray(np.mean(curves, axis=0))


def calibration(scored: Scored, focus: Sequence[int]) -> tuple[Floats, Floats, float]:
    """Each bin's mean probability and its true share, and the mean distance between the two.

    Probabilities assume equal priors, so the classes are weighted alike. The bins weigh about the same.
    """
    said = scored.probabilities[:, focus].ravel()
    is_true = (scored.labels[:, None] == focus).ravel()
    weights = np.repeat(1 / np.bincount(scored.labels)[scored.labels], len(focus))
    edges = np.quantile(said, np.arange(1, _BINS) / _BINS, weights=weights, method="inverted_cdf")
    _, place = np.unique(np.searchsorted(edges, said), return_inverse=True)
    sizes = np.bincount(place, weights)
    mean, share = (np.bincount(place, weights * values) / sizes for values in (said, is_true))
    return mean, share, float(np.average(np.abs(mean - share), weights=sizes))


def confusions(scored: Scored) -> Floats:
    """(classes, classes): of each true class's rows, how many a repeat calls each class."""
    k = scored.probabilities.shape[1]
    counts = np.bincount(scored.labels * k + scored.probabilities.argmax(axis=1), minlength=k * k)
    return counts.reshape(k, k) / np.count_nonzero(np.bincount(scored.repeat))
