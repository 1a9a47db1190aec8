"""Filling empty cells, dropping constant columns, and bringing the others to one scale."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voxtune.method import Array, Floats, Ints

CLIP_DEVIATIONS = 4
_QUANTILES = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Scaling:
    """A broken line for each column, which takes its `knots` to the `levels` and is flat beyond them."""

    columns: Ints  # (width,) those that vary
    fill: Floats  # (width,)
    knots: Floats  # (levels, width)
    levels: Floats

    @classmethod
    def of(cls, values: Array, kind: str) -> Scaling:
        """`standard` and `ranks` give about unit variance, and `unit` gives [0, 1]."""
        columns = np.flatnonzero(np.fmax.reduce(values) > np.fmin.reduce(values))
        known = values.T[columns]  # a copy with a row for each column, which sorts many times faster than a median
        if not len(columns):  # a learner needs a column, though it can learn nothing from this one
            columns, known = np.zeros(1, int), np.zeros((1, 1))
        known.sort()  # the empty cells go last
        known, is_empty = known.astype(np.float64), np.isnan(known)
        counts = known.shape[1] - is_empty.sum(axis=1, keepdims=True)
        fill = np.take_along_axis(known, np.hstack([counts - 1, counts]) // 2, axis=1).mean(axis=1)
        np.copyto(known, fill[:, None], where=is_empty)
        if kind == "standard":
            levels = np.array([-1.0, 1.0]) * CLIP_DEVIATIONS
            return cls(columns, fill, known.mean(axis=1) + levels[:, None] * known.std(axis=1), levels)
        shares = {"unit": _QUANTILES[[0, -1]], "ranks": _QUANTILES}[kind]
        levels = shares if kind == "unit" else (shares - 0.5) * np.sqrt(12)
        return cls(columns, fill, np.quantile(known, shares, axis=1), levels)

    def __call__(self, values: Array) -> Floats:
        values = values.take(self.columns, axis=1)
        values = np.where(np.isnan(values), self.fill, values)
        scaled = np.full(values.shape, self.levels[0])
        for (low, high), rise in zip(pairwise(self.knots), np.diff(self.levels), strict=True):
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                share = ((values - low) / (high - low)).clip(0, 1)
            if (high == low).any():  # a value that many rows have takes the middle of their ranks
                share[np.isnan(share)] = 0.5
            scaled += rise * share
        return scaled
