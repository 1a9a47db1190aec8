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
        known = values[:, columns].astype(np.float64)
        if not len(columns):  # a learner needs a column, though it can learn nothing from this one
            columns, known = np.zeros(1, int), np.zeros((1, 1))
        fill = np.nanmedian(known, axis=0) if np.isnan(known).any() else np.median(known, axis=0)
        known = np.where(np.isnan(known), fill, known)
        if kind == "standard":
            levels = np.array([-1.0, 1.0]) * CLIP_DEVIATIONS
            return cls(columns, fill, known.mean(axis=0) + levels[:, None] * known.std(axis=0), levels)
        shares = {"unit": _QUANTILES[[0, -1]], "ranks": _QUANTILES}[kind]
        levels = shares if kind == "unit" else (shares - 0.5) * np.sqrt(12)
        return cls(columns, fill, np.quantile(known, shares, axis=0), levels)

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
