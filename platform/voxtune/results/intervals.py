"""A score with its error: pooled over folds, averaged over repeats, and uncertain in who was tested and labelled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from voxtune.arrays import Floats, Ints, Mask
from voxtune.results import metrics
from voxtune.results.metrics import METRICS, Measured, mean_of
from voxtune.results.scored import Scored

LEVEL = 0.05


class Interval(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Estimate:
    """Its variance is the sum of the squares of `speakers` and `cells`, so subtracting those pairs a difference."""

    value: float
    speakers: Floats  # each one's share of the error under resampling
    cells: Floats  # each one's distance from the others, scaled to give their variance over their effective number
    n: float  # the speakers that it is worth
    least_width: float = 0.0  # of each side of its interval

    @classmethod
    def combined(cls, estimates: Sequence[Estimate], weights: Sequence[float] | Floats) -> Estimate:
        """The weighted sum of estimates that share their speakers and cells."""
        value, speakers, cells = (
            np.tensordot(weights, [getattr(own, part) for own in estimates], 1)
            for part in ("value", "speakers", "cells")
        )
        return cls(float(value), speakers, cells, min(own.n for own in estimates))

    def minus(self, other: Self, same_cells: bool = True) -> Self:
        cells = self.cells - other.cells if same_cells else np.append(self.cells, other.cells)
        return replace(
            self,
            value=self.value - other.value,
            speakers=self.speakers - other.speakers,
            cells=cells,
            n=min(self.n, other.n),
        )

    @property
    def error(self) -> float:
        return float(np.sqrt(self.speakers @ self.speakers + self.cells @ self.cells))

    @property
    def half_width(self) -> float:
        return float(stdtrit(max(self.n - 1, 1), 1 - LEVEL / 2)) * self.error

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.value - self.half_width, self.value + self.half_width)

    def bounded(self, lowest: float = 0.0) -> Interval:
        """Of a score up to 1. A perfect one shows no spread, and gets the exact bound for so many speakers."""
        half, doubt = max(self.half_width, self.least_width), _doubt(self.n)
        low, high = min(max(self.value - half, lowest), 1 - doubt), min(max(self.value + half, lowest + doubt), 1.0)
        return Interval(self.value, low, high)

    @property
    def least_p(self) -> float:
        """That of a sign test in which all speakers agree."""
        return float(0.5 ** (self.n - 1))

    def p(self, null: float = 0.0) -> float:
        """Two-sided."""
        distance = max(abs(self.value - null) - 1e-12, 0) / max(self.error, 1e-300)
        return float(np.clip(2 * stdtr(max(self.n - 1, 1), -distance), self.least_p, 1))


def _doubt(n_speakers: float) -> float:
    """The highest rate of errors at which so many speakers may still show none."""
    return float(1 - (LEVEL / 2) ** (1 / max(n_speakers, 1)))


def holm(ps: Sequence[float] | Floats) -> Floats:
    """Adjusted so that the chance of any false finding among them is the level (Holm 1979)."""
    order = np.argsort(ps)
    stepped = np.maximum.accumulate(np.asarray(ps, float)[order] * np.arange(len(ps), 0, -1))
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])


class Estimator:
    """The estimates of some rows. The `focus` classes are each scored against the rest."""

    def __init__(self, scored: Scored, focus: Sequence[int]) -> None:
        self._scored, self._focus = scored, list(focus)
        k = scored.probabilities.shape[1]
        rows = np.bincount(scored.speaker * k + scored.labels, minlength=scored.shape[0] * k).reshape(-1, k)
        self.speakers_in = np.count_nonzero(rows, axis=0)
        self.speakers_outside = np.count_nonzero(rows.sum(axis=1, keepdims=True) - rows[:, self._focus], axis=0)
        self.n_speakers = int(np.count_nonzero(rows.any(axis=1)))
        # A class's mean is estimated from its own speakers, which costs their variance a degree of freedom.
        self._correction = np.sqrt(self.speakers_in / np.maximum(self.speakers_in - 1, 1))[scored.labels]
        self._cell = scored.cell
        self._has_rows = np.bincount(self._cell, minlength=np.prod(scored.shape[1:])).reshape(scored.shape[1:]) > 0

    def estimates(self, names: Sequence[str] = METRICS) -> dict[str, Estimate]:
        own = self._scored
        measured = metrics.counted(own.labels, own.probabilities, self._focus, own.weights, own.repeat, names)
        if "auc" in names:
            measured["auc"] = self._of_focus(metrics.auc)
        bases = {
            "sensitivity": self.speakers_in[self._focus],
            "specificity": self.speakers_outside,
            "accuracy": np.array([self.n_speakers]),
        }
        estimates = {name: self._estimate(measured[name], bases.get(name, self.speakers_in)) for name in names}
        if "uar" in estimates:  # a class whose speakers are all right, or all wrong, shows no spread either
            k, is_hit = len(self.speakers_in), own.labels == own.probabilities.argmax(axis=1)
            is_uniform = np.bincount(2 * own.labels + is_hit, minlength=2 * k).reshape(k, 2).min(axis=1) == 0
            least = max(map(_doubt, self.speakers_in[is_uniform].tolist()), default=0) / k
            estimates["uar"] = replace(estimates["uar"], least_width=least)
        return estimates

    def matched_auc(self, place: Floats, within: float) -> Estimate:
        return self._estimate(
            self._of_focus(partial(metrics.matched_auc, place=place, within=within)), self.speakers_in
        )

    def sensitivity_at(self, specificity: float) -> Estimate:
        measured = self._of_focus(partial(metrics.sensitivity_at, specificity))
        return self._estimate(measured, self.speakers_in[self._focus])

    def _of_focus(self, metric: Callable[[Mask, Floats, Floats, Ints], Measured]) -> Measured:
        own = self._scored
        return mean_of([metric(own.labels == c, own.probabilities[:, c], own.weights, own.repeat) for c in self._focus])

    def _estimate(self, measured: Measured, basis: Ints) -> Estimate:
        """A repeat in which the metric has no value is left out. `basis` counts the speakers of each term of a mean."""
        scored, (n_speakers, n_repeats, _) = self._scored, self._scored.shape
        values = np.append(measured.values, np.full(n_repeats - len(measured.values), np.nan))
        is_valid = ~np.isnan(values) & self._has_rows.any(axis=1)
        if not is_valid.any():
            return Estimate(np.nan, np.zeros(n_speakers), np.zeros(self._has_rows.size), 0)
        influence = measured.influence if is_valid.all() else np.where(is_valid[scored.repeat], measured.influence, 0)
        speakers = np.bincount(scored.speaker, influence * self._correction, n_speakers) / is_valid.sum()
        # A left-out subject's cell has no UAR or AUC of its own. Its jackknife pseudo-value stands
        # in: what the pooled score owes to it, which for a mean is the cell's score exactly.
        counts = self._has_rows & is_valid[:, None]
        owed = np.bincount(self._cell, influence, counts.size).reshape(counts.shape)
        pseudo, n_cells = values[:, None] + counts.sum(axis=1, keepdims=True) * owed, int(counts.sum())
        # A repeat that labels the same speakers again is no new draw of who is labelled.
        independent = n_cells / (1 + (is_valid.sum() - 1) * scored.overlap)
        cells = np.where(counts, pseudo - pseudo[counts].mean(), 0) / np.sqrt(independent * max(n_cells - 1, 1))
        worth = min(self.n_speakers, len(basis) ** 2 / (1 / np.maximum(basis, 1)).sum())
        return Estimate(float(values[is_valid].mean()), speakers, cells.ravel(), worth)
