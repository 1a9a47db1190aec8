"""Ridge regression on the classes, with each speaker's scores as if they had been left out, in closed form."""

from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.method import Floats, Ints, Labelled
from voxtune_trainables.margins import against_the_rest, calibrate

_INTERCEPT = 10.0  # its prior variance: large, so that it is nearly free


@dataclass(frozen=True)
class Ridge:
    weights: Floats  # (columns, width + 1) with the intercepts last: a row per class, or one for two classes
    unseen: Floats  # (n, columns) each training row's scores from the fit without its group

    def calibrated(self, labelled: Labelled) -> Floats:
        """The weights, scaled and shifted so that they give log odds at equal priors."""
        slopes, midpoints = calibrate(self.unseen, against_the_rest(labelled.labels))
        weights = self.weights.copy()
        if labelled.folds(2, seed=0):  # or a class has one speaker, whose scores never met it
            weights[:, -1] -= midpoints
        return np.asarray(slopes[:, None] * weights)


def view_shares(widths: tuple[int, ...], columns: Ints) -> Floats:
    """(columns,) factors for standardised columns, after which each view adds as much to a row's unit length."""
    view = np.searchsorted(np.cumsum(widths), columns, side="right")
    sizes = np.bincount(view)
    return np.asarray((sizes[view] * np.count_nonzero(sizes)) ** -0.5)


def speaker_weights(labelled: Labelled) -> Floats:
    """(n,) about 1 for each speaker, shared among their rows, with the same total in every class."""
    pair = labelled.group * labelled.n_classes + labelled.labels
    _, own, counts = np.unique(pair, return_inverse=True, return_counts=True)
    totals = np.bincount(labelled.labels, 1 / counts[own])
    return np.asarray(totals.mean() / totals[labelled.labels] / counts[own])


def fit_ridge(values: Floats, labelled: Labelled, alpha: float) -> Ridge:
    """On rows of about unit length. `alpha` is the labels' noise over the prior variance of a score."""
    return solve_ridge(
        values, 2.0 * against_the_rest(labelled.labels) - 1, speaker_weights(labelled), labelled.group, alpha
    )


def solve_ridge(values: Floats, targets: Floats, weights: Floats, group: Ints, alpha: float) -> Ridge:
    """Through the smaller of the two Gram matrices. A group's residuals grow by (I - H)^-1 once it is left out."""
    root = np.sqrt(weights)[:, None]
    design = np.column_stack([values, np.full(len(values), np.sqrt(_INTERCEPT))]) * root
    is_wide = len(design) <= design.shape[1]
    gram = design @ design.T if is_wide else design.T @ design
    inverse = scipy.linalg.inv(gram + alpha * np.eye(len(gram)), assume_a="pos")
    fitted = design.T @ (inverse @ (root * targets)) if is_wide else inverse @ (design.T @ (root * targets))
    residuals = root * targets - design @ fitted
    for own in members_of(group):
        rest = (
            alpha * inverse[np.ix_(own, own)] if is_wide else np.eye(len(own)) - design[own] @ inverse @ design[own].T
        )
        residuals[own] = np.linalg.solve(rest, residuals[own])
    fitted[-1] *= np.sqrt(_INTERCEPT)
    return Ridge(fitted.T, targets - residuals / root)


def members_of(owners: Ints) -> list[Ints]:
    """The rows of each group or session."""
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
