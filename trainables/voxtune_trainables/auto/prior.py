"""The direction in which synthetic disorders move a voice, and how far the labels trust it."""

import numpy as np
from scipy.special import softmax

from voxtune.method import Edited, Floats, Ints, Mask
from voxtune_trainables.auto.kinds import Kinds

_BORROWED_ROWS = 4  # a kind's direction leans on the others' as if on so many recordings of its own
_CORRELATION = 0.35  # expected between the direction and a class that is a voice disorder
_WEIGHT = 0.5
_FADING_SPEAKERS = 40  # at which the weight is halved


def directions(kinds: Kinds, edited: Edited | None, scaled: Floats, kind: Ints) -> Floats:
    """(kinds, width), along each of which its kind's `scaled` rows have unit deviation. Each sign counts alike."""
    found = np.zeros(kinds.means.shape)
    if edited is None or not len(edited.values):
        return found
    own = kinds.tell(edited.values[:, 0])
    moves = np.nan_to_num(edited.values[:, 1:] - edited.values[:, :1]) * (kinds.scales[own] * kinds.shares)[:, None]
    for number in np.unique(kind):
        by_sign = moves[own == number].sum(axis=0) + _BORROWED_ROWS * moves.mean(axis=0)
        direction = (by_sign / (np.linalg.norm(by_sign, axis=1, keepdims=True) + 1e-30)).sum(axis=0)
        deviation = (scaled[kind == number] @ direction).std()
        found[number] = direction / deviation if deviation > 1e-6 else 0
    return found


def trust(positions: Floats, targets: Mask, weights: Floats) -> Floats:
    """(columns,) the weight of the direction beside a ridge's scores, from the labelled rows' `positions` along it.

    Nothing says which class is the patients, or that any is. So each class may lie along the direction, against
    it or across it, and the labels weigh the three.
    """
    signs, n_speakers = np.where(targets, 1.0, -1.0), weights.sum()
    signs -= np.average(signs, axis=0, weights=weights)
    correlations = np.average(signs * positions[:, None], axis=0, weights=weights)
    hypotheses = _CORRELATION * np.array([[1], [0], [-1]])
    along, _, against = softmax(n_speakers * (hypotheses * correlations - hypotheses**2 / 2), axis=0)
    return np.asarray((along - against) * _WEIGHT * _FADING_SPEAKERS / (_FADING_SPEAKERS + n_speakers))
