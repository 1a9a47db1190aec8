"""The order in which a fold's training data would be labelled. A budget is a prefix of it."""

import numpy as np

from voxtune.arrays import Ints
from voxtune.protocol.folds import shuffled_rank, strata


def labelling_order(owners: Ints, labels: Ints, at_prevalence: bool, seed: int) -> Ints:
    """(n,) for each sample, the place from 0 of its owner: the speaker, recording or segment paid for.

    The classes take turns, equally or at their prevalence among these owners, and each has its
    first turn before any has a second.
    """
    member, stratum = strata(owners, labels)
    rng = np.random.default_rng(seed)
    turn = shuffled_rank(stratum, rng) / (np.bincount(stratum)[stratum] if at_prevalence else 1)
    order = np.lexsort((rng.permutation(stratum.max() + 1)[stratum], turn))
    return np.asarray(np.argsort(order)[member])
