"""The order in which a fold's training data would be labelled. A budget is a prefix of it."""

import numpy as np

from voxtune.arrays import Ints
from voxtune.protocol.folds import classes_of


def fitting_budgets(capacity: int, n_classes: int) -> list[int]:
    """Doubling from 10 for as long as the folds hold more. A small corpus starts at two or three a class."""
    doubling = [10 * 2**step for step in range(capacity.bit_length())]
    small = [2 * n_classes, 3 * n_classes] if capacity <= 40 else []
    return sorted({budget for budget in [*small, *doubling] if 2 * n_classes <= budget < capacity})


def labelling_order(owners: Ints, labels: Ints, at_prevalence: bool, seed: int) -> Ints:
    """(n,) for each sample, the place from 0 of its owner: the speaker, recording or segment paid for.

    The class that is furthest behind, in owners or in its share of them, draws the next owner at
    random. An owner with several labels counts for each.
    """
    member, has = classes_of(owners, labels)
    rng = np.random.default_rng(seed)
    shuffled, rows = rng.permutation(len(has)), has.tolist()
    waiting = {label: iter(shuffled[has[shuffled, label]].tolist()) for label in rng.permutation(np.unique(labels))}
    counts, sizes = dict.fromkeys(waiting, 0), has.sum(axis=0).tolist()
    places: dict[int, int] = {}
    while waiting:
        behind = min(waiting, key=lambda label: counts[label] / (sizes[label] if at_prevalence else 1))
        owner = next(waiting[behind], None)
        if owner is None:
            del waiting[behind]
        elif owner not in places:
            places[owner] = len(places)
            for label in waiting:
                counts[label] += rows[owner][label]
    return np.asarray(np.argsort(list(places))[member])
