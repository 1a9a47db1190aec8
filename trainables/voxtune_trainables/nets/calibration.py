"""Equal priors for a net that has memorised its speakers.

Such a net takes a new speaker for the class that had more of them, whatever its loss says of priors.
Only speakers that it was not trained on can show by how much.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from voxtune.method import Context, Floats, Labelled, Unlabelled

_TOLERATED_RATIO = 2  # up to it, the lean costs less than the labels that it takes to measure
_HELD_OUT_ONE_IN = 5


def set_aside(labelled: Labelled, pool: Unlabelled, context: Context) -> tuple[Labelled, Unlabelled, Labelled]:
    """What to train on, and the samples to calibrate on, which are none if the classes are about equal."""
    if context.imbalance.speakers > _TOLERATED_RATIO:
        for held in labelled.folds(_HELD_OUT_ONE_IN, context.seed):
            if len(np.unique(labelled.labels[held])) == labelled.n_classes:
                unseen = np.setdiff1d(labelled.speaker[held], labelled.speaker[~held])
                return labelled[~held], pool[~np.isin(pool.speaker, unseen)], labelled[held]
    return labelled, pool, labelled[:0]


def offsets_for(logits: Floats, held: Labelled) -> tuple[float, ...]:
    """What to add to each class's logit (n, classes) for the least cross-entropy, with the classes weighted alike."""
    is_own = np.eye(held.n_classes)[held.labels]

    def loss(offsets: Floats) -> tuple[float, Floats]:
        logs = log_softmax(logits + offsets, axis=1)
        return -float(held.weights @ logs[is_own > 0]), held.weights @ (np.exp(logs) - is_own)

    return tuple(minimize(loss, np.zeros(held.n_classes), jac=True).x.tolist())
