"""How well one column alone tells the class of speakers that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from voxtune.arrays import Floats, Ints, Mask
from voxtune.protocol.folds import deal

CHANCE = 0.01  # that a corpus gets a false finding of one kind
_FOLDS = 5
_MOST_ROWS = 2000  # of a class
_LEAST_VARIANCE = 1e-3  # of ranks from 0 to 1
_SMOOTHING = 0.5  # speakers

# From the rows to learn from, those to score, whether each is in the class and their weights, to (scored, columns).
_Learner = Callable[[Ints, Ints, Mask, Floats], Floats]


@dataclass(frozen=True)
class Separation:
    """(columns,) arrays, for the class that each column best sets apart. The AUC is NaN where speakers are too few."""

    auc: Floats
    label: Ints
    p: Floats  # of so high an AUC by chance, for any of the classes


def of_numbers(values: Floats, labels: Ints, groups: Ints) -> Separation:
    """For (n, columns). A Gaussian on each side's ranks also finds a class in the middle, and NaN is a sign too."""
    kept = _thinned(labels)
    is_known = ~np.isnan(values := values[kept])
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0).to_numpy()

    def log_odds(seen: Ints, unseen: Ints, in_class: Mask, weights: Floats) -> Floats:
        sides = []
        for rows in (seen[in_class[seen]], seen[~in_class[seen]]):
            own = weights[rows]
            known = own @ is_known[rows] + 1e-9
            mean = own @ ranks[rows] / known
            variance = np.maximum(own @ ranks[rows] ** 2 / known - mean**2, _LEAST_VARIANCE)
            share = (known + _SMOOTHING) / (own.sum() + 2 * _SMOOTHING)
            density = np.log(share) - (np.log(2 * np.pi * variance) + (ranks[unseen] - mean) ** 2 / variance) / 2
            sides.append(np.where(is_known[unseen], density, np.log1p(-share)))
        return np.asarray(sides[0] - sides[1])

    return _separation(log_odds, values.shape[1], labels[kept], groups[kept], 1.0)


def of_categories(codes: Ints, labels: Ints, groups: Ints) -> Separation:
    """For one column, as (n,) numbers from 0. A category scores as the class's share of it."""
    kept = _thinned(labels)
    counts = np.bincount(codes := codes[kept])

    def odds(seen: Ints, unseen: Ints, in_class: Mask, weights: Floats) -> Floats:
        inside, outside = (np.bincount(codes[seen], weights[seen] * (in_class[seen] == s), len(counts)) for s in (1, 0))
        ratio = inside.sum() / outside.sum()
        return np.asarray(((inside + _SMOOTHING * ratio) / (outside + _SMOOTHING))[codes[unseen], None])

    untied = 1 - ((counts / len(codes)) ** 3).sum()
    return _separation(odds, 1, labels[kept], groups[kept], max(float(untied), 1e-9))


def _thinned(labels: Ints) -> Ints:
    order = np.random.default_rng(0).permutation(len(labels))
    return np.sort(np.concatenate([order[labels[order] == label][:_MOST_ROWS] for label in np.unique(labels)]))


def _separation(learn: _Learner, width: int, labels: Ints, groups: Ints, untied: float) -> Separation:
    """Pairs are counted within a fold, since each fold's scores have a scale of their own."""
    _, owner, sizes = np.unique(groups * (labels.max() + 1) + labels, return_inverse=True, return_counts=True)
    weights = 1 / sizes[owner]
    classes = np.arange(labels.max() + 1) if labels.max() > 1 else np.array([1])
    aucs, ps = np.zeros((2, len(classes), width))
    for place, label in enumerate(classes):
        in_class = labels == label
        inside, outside = weights[in_class].sum(), weights[~in_class].sum()
        n_folds = min(_FOLDS, round(min(inside, outside)))
        fold, wins, pairs = deal(groups, in_class.astype(int), n_folds, seed=0), np.zeros(width), 0.0
        for number in range(n_folds):
            seen, unseen = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
            if len(np.unique(in_class[seen])) == 2:
                own = weights[unseen]
                wins += _wins(learn(seen, unseen, in_class, weights), in_class[unseen], own)
                pairs += own[in_class[unseen]].sum() * own[~in_class[unseen]].sum()
        aucs[place] = wins / pairs if pairs else np.nan
        # Mann and Whitney's test, with a speaker as one observation and two sides because the direction is learnt.
        deviation = np.sqrt(untied * (inside + outside + 1) / (12 * inside * outside))
        ps[place] = np.nan_to_num(2 * len(classes) * ndtr((0.5 - aucs[place]) / deviation), nan=1)
    best, columns = (np.nan_to_num(aucs) + (ps < CHANCE)).argmax(axis=0), np.arange(width)
    return Separation(aucs[best, columns], classes[best], np.minimum(ps[best, columns], 1))


def _wins(scores: Floats, in_class: Mask, weights: Floats) -> Floats:
    """(columns,) the weight of the pairs that are in the right order. A tie is so in one of two stable sorts."""
    total = np.zeros(scores.shape[1])
    for rows in (np.argsort(in_class), np.argsort(~in_class)):
        order = rows[np.argsort(scores[rows], axis=0, kind="stable")]
        total += ((weights * in_class)[order] * (weights * ~in_class)[order].cumsum(axis=0)).sum(axis=0) / 2
    return total
