"""Every metric with its influence function, which says how far each row moves it.

Over resamples, a metric varies as the sum of its rows' influences does. So one pass gives what
hundreds of resamples would estimate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxtune.arrays import Array, Floats, Ints, Mask

METRICS = ("uar", "accuracy", "auc", "sensitivity", "specificity", "f1", "mcc")
_STEP = 1e-30j  # a complex step gives a derivative with no rounding error


class Measured(NamedTuple):
    values: Floats  # (repeats,) with NaN where a class is missing
    influence: Floats  # (n,) on the value of its own repeat


def focus_of(classes: Sequence[str], positive: str | None) -> list[int]:
    """The classes that are scored against the rest: the positive one, or else each in turn."""
    return list(range(len(classes))) if positive is None else [classes.index(positive)]


def mean_of(measured: Sequence[Measured]) -> Measured:
    return Measured(*(np.mean(part, axis=0) for part in zip(*measured, strict=True)))


def counted(
    labels: Ints,
    probabilities: Floats,
    focus: Sequence[int],
    weights: Floats,
    repeat: Ints,
    names: Sequence[str] = METRICS,
) -> dict[str, Measured]:
    """The metrics of the confusion matrix. Sensitivity, specificity and F1 are averaged over the `focus` classes."""
    k = probabilities.shape[1]
    entry = (repeat * k + labels) * k + probabilities.argmax(axis=1)
    matrices = np.bincount(entry, weights, (repeat.max() + 1) * k * k).reshape(-1, k, k)
    sums = np.hstack([matrices.diagonal(0, 1, 2), matrices.sum(axis=2), matrices.sum(axis=1)])
    with np.errstate(invalid="ignore", divide="ignore"):
        values = _of_sums(sums, list(focus))
        stepped = _of_sums(sums[:, None] + _STEP * np.eye(3 * k), list(focus))
        measured = {}
        for name in (name for name in names if name in values):
            of_hit, of_actual, of_called = stepped[name].imag.reshape(-1, 3, k, 1).swapaxes(0, 1) / _STEP.imag
            slopes = of_hit * np.eye(k) + of_actual + of_called.mT
            measured[name] = Measured(values[name], weights * slopes.take(entry))
    return measured


def _of_sums(sums: Array, focus: list[int]) -> dict[str, Array]:
    """From (..., 3 * classes): the weight of each class's hits, of its rows, and of the rows called it."""
    hits, actual, called = np.split(sums, 3, axis=-1)
    total, recall = actual.sum(axis=-1), hits / actual
    specificity = 1 - (called - hits) / (total[..., None] - actual)
    covariance = hits.sum(axis=-1) * total - (actual * called).sum(axis=-1)
    spread = np.prod([own.sum(axis=-1) ** 2 - (own**2).sum(axis=-1) for own in (actual, called)], axis=0)
    return {
        "uar": recall.mean(axis=-1),
        "accuracy": hits.sum(axis=-1) / total,
        "sensitivity": recall[..., focus].mean(axis=-1),
        "specificity": specificity[..., focus].mean(axis=-1),
        "f1": np.nan_to_num(2 * hits / (actual + called))[..., focus].mean(axis=-1),
        "mcc": np.where(spread.real > 0, covariance / np.sqrt(spread), 0),
    }


def auc(is_positive: Mask, scores: Floats, weights: Floats, repeat: Ints) -> Measured:
    """The chance that a positive outranks a negative of its repeat, ties counting half."""
    order = _by_repeat_and_score(scores, repeat)
    rank = np.empty(len(order), int)
    rank[order] = np.append(0, (np.diff(scores[order]) != 0) | (np.diff(repeat[order]) != 0)).cumsum()
    sides = []
    for others in (weights * ~is_positive, weights * is_positive):
        tied, totals = np.bincount(rank, others), np.bincount(repeat, others)
        sides.append(((tied.cumsum() - tied / 2)[rank] - (totals.cumsum() - totals)[repeat], totals[repeat]))
    (negatives_below, negatives), (positives_below, positives) = sides
    wins = np.where(is_positive, negatives_below, positives - positives_below)
    return _share_won(wins, np.where(is_positive, negatives, positives), is_positive, weights, repeat)


def matched_auc(
    is_positive: Mask, scores: Floats, weights: Floats, repeat: Ints, place: Floats, within: float
) -> Measured:
    """The same, over the pairs that are `within` reach in `place`."""
    rank = np.unique(scores, return_inverse=True)[1]
    place = place + repeat * (np.ptp(place) + 2 * within + 1)
    wins, pairs = np.zeros((2, len(scores)))
    positive, negative = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
    for own, other, order in ((positive, negative, rank), (negative, positive, rank.max() - rank)):
        wins[own], pairs[own] = _outranked(order[own], place[own], order[other], place[other], weights[other], within)
    return _share_won(wins, pairs, is_positive, weights, repeat)


def _share_won(wins: Floats, pairs: Floats, is_positive: Mask, weights: Floats, repeat: Ints) -> Measured:
    """From the weight of each row's partners, and of those with which it is in the right order."""
    won, paired = (np.bincount(repeat, weights * is_positive * own) for own in (wins, pairs))
    with np.errstate(invalid="ignore", divide="ignore"):
        values = won / paired
        return Measured(values, weights * (wins - values[repeat] * pairs) / paired[repeat])


def reach(place: Floats, others: Floats, within: float) -> tuple[Ints, Ints]:
    """For each place, where those of the sorted `others` that are within its reach begin and end."""
    return np.searchsorted(others, place - within - 1e-6), np.searchsorted(others, place + within + 1e-6)


def _outranked(
    rank: Ints, place: Floats, other_rank: Ints, other_place: Floats, other_weights: Floats, within: float
) -> tuple[Floats, Floats]:
    """For each row, the weight of the others in its reach that it outranks, and of all in its reach.

    A reach is a range of places. As in a segment tree, it is taken in blocks of 1, 2, 4... places.
    """
    places, block = np.unique(other_place, return_inverse=True)
    low, high = reach(place, places, within)
    totals = np.append(0, np.bincount(block, other_weights).cumsum())
    in_reach, outranked = totals[high] - totals[low], np.zeros(len(rank))
    span = max(rank.max(initial=0), other_rank.max(initial=0)) + 1
    while (is_open := low < high).any():
        keys, owner = np.unique(block * span + other_rank, return_inverse=True)
        below = np.append(0, np.bincount(owner, other_weights).cumsum())
        starts = below[np.searchsorted(keys, np.arange(block.max() + 1) * span)]
        is_last = high - low == 1
        for taken, own in (
            (is_open & ((low % 2 == 1) | is_last), low),
            (is_open & (high % 2 == 1) & ~is_last, high - 1),
        ):
            wanted = own[taken] * span + rank[taken]
            at = np.searchsorted(keys, wanted)
            after = at + (keys[np.minimum(at, len(keys) - 1)] == wanted)
            outranked[taken] += (below[at] + below[after]) / 2 - starts[own[taken]]
        low, high, block = (low + 1) // 2, np.where(is_last, 0, high // 2), block // 2
    return outranked, in_reach


def sensitivity_at(specificity: float, is_positive: Mask, scores: Floats, weights: Floats, repeat: Ints) -> Measured:
    """The highest sensitivity of any threshold with at least this specificity."""
    values, influence = np.full(repeat.max() + 1, np.nan), np.zeros(len(scores))
    order = _by_repeat_and_score(scores, repeat)
    width = 0.75 * min(specificity, 1 - specificity)  # over which the ROC curve's slope is taken
    for rows in np.split(order, np.flatnonzero(np.diff(repeat[order])) + 1):
        positive, negative = (weights[rows] * (is_positive[rows] == side) for side in (True, False))
        if positive.any() and negative.any():
            positive, negative = positive / positive.sum(), negative / negative.sum()
            wanted = specificity + np.array([-width, 0, width]) - 1e-9
            is_called = scores[rows] > scores[rows[np.searchsorted(negative.cumsum(), wanted)], None]
            looser, value, stricter = is_called @ positive
            # A negative moves the threshold, and that moves the sensitivity along the curve.
            slope, called = (looser - stricter) / (2 * width), is_called[1]
            values[repeat[rows[0]]] = value
            influence[rows] = positive * (called - value) - slope * negative * (called - called @ negative)
    return Measured(values, influence)


def _by_repeat_and_score(scores: Floats, repeat: Ints) -> Ints:
    """As by `lexsort`, which has neither the vectorised sort of floats nor the radix sort of short integers."""
    order = np.argsort(scores)
    return order[np.argsort(repeat[order].astype(np.int16), kind="stable")]
