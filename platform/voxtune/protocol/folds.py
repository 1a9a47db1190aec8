"""Class-stratified folds that never part a group."""

import numpy as np

from voxtune.arrays import Ints, Mask


def classes_of(groups: Ints, labels: Ints) -> tuple[Ints, Mask]:
    """Number the groups from 0, as (n,), and say which classes each has, as (n_groups, classes)."""
    _, member = np.unique(groups, return_inverse=True)
    has = np.zeros((member.max() + 1, labels.max() + 1), bool)
    has[member, labels] = True
    return member, has


def _strata(groups: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Number the groups from 0, as (n,), and give each one class, as (n_groups,).

    A group with several labels counts under the one that the fewest groups have.
    """
    member, has = classes_of(groups, labels)
    return member, np.where(has, has.sum(axis=0), len(has) + 1).argmin(axis=1)


def deal(groups: Ints, labels: Ints, n_folds: int, seed: int) -> Ints:
    """(n,) fold numbers. Each class's groups are shuffled and dealt round the folds like cards.

    So, unlike with StratifiedGroupKFold, no fold is empty and a class with two groups is never
    missing from training.
    """
    member, stratum = _strata(groups, labels)
    order = np.lexsort((np.random.default_rng(seed).random(len(stratum)), stratum))
    return np.asarray((np.argsort(order) % n_folds)[member])


def hold_out(groups: Ints, labels: Ints, share: float, seed: int) -> Mask:
    """(n,) true for `share` of each class's groups: at least one, and never all."""
    member, stratum = _strata(groups, labels)
    sizes = np.bincount(stratum)
    held = np.minimum(np.maximum(np.round(share * sizes), 1), sizes - 1)
    return np.asarray((_shuffled_rank(stratum, np.random.default_rng(seed)) < held[stratum])[member])


def inner_folds(groups: Ints, labels: Ints, wanted: int, seed: int) -> list[Mask]:
    """Up to `wanted` (n,) masks of validation samples, each leaving every class in training.

    There are fewer when a class has fewer groups, and none when one has a single group.
    """
    sizes = classes_of(groups, labels)[1].sum(axis=0)
    n_folds = min(wanted, int(sizes[sizes > 0].min()))
    if n_folds < 2:
        return []
    fold = deal(groups, labels, n_folds, seed)
    masks = [fold == number for number in range(n_folds)]
    n_classes = len(np.unique(labels))
    return masks if all(len(np.unique(labels[~mask])) == n_classes for mask in masks) else []


def _shuffled_rank(stratum: Ints, rng: np.random.Generator) -> Ints:
    """(n,) each element's place, from 0, in a random order of its own stratum."""
    order = np.lexsort((rng.random(len(stratum)), stratum))
    return np.asarray(np.argsort(order) - np.searchsorted(stratum[order], stratum))
