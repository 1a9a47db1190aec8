"""Kinds of speech, such as vowels and a sentence. They differ far more than patients and controls do."""

import warnings
from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.method import Array, Floats, Ints
from voxtune_trainables.vectors.ridge import view_shares
from voxtune_trainables.vectors.scaling import CLIP_DEVIATIONS

_FEWEST_ROWS = 8  # of a task, for it to have statistics of its own
_APART = 0.5  # the squared distance between two tasks' centres, over that of a row from its own


@dataclass(frozen=True)
class Kinds:
    """Tasks that sound alike are one kind. A recording's kind is told from its sound, so a model needs no `task`."""

    shares: Floats  # (width,) each view weighs the same
    means: Floats  # (kinds, width)
    scales: Floats  # (kinds, width) one over the deviation, or 0
    overall: Floats  # (width,) the same over all the kinds

    @classmethod
    def of(cls, values: Array, task: Ints, widths: tuple[int, ...]) -> Kinds:
        shares = view_shares(widths, np.arange(values.shape[1])).astype(np.float32)
        whole = _fitted(shares, [values])
        tasks = np.flatnonzero(np.bincount(task) >= _FEWEST_ROWS)
        if len(tasks) < 2:
            return whole
        parts = [whole.scaled(values[task == own], 0) for own in tasks]
        centres, spreads = (
            np.array([part.mean(axis=0) for part in parts]),
            np.array([part.var(axis=0).sum() for part in parts]),
        )
        distances = scipy.spatial.distance.cdist(centres, centres, "sqeuclidean")
        _, kind = scipy.sparse.csgraph.connected_components(distances < _APART * (spreads + spreads[:, None]) / 2)
        merged = [values[np.isin(task, tasks[kind == number])] for number in range(kind.max() + 1)]
        return _fitted(shares, merged, whole.overall) if len(merged) > 1 else whole

    def tell(self, values: Array) -> Ints:
        """(n,) the kind with the nearest centre."""
        if len(self.means) == 1:
            return np.zeros(len(values), int)
        gaps = (np.nan_to_num((values - mean) * (self.overall * self.shares)) for mean in self.means)
        return np.asarray(np.argmin([np.einsum("nw,nw->n", gap, gap) for gap in gaps], axis=0))

    def scaled(self, values: Array, kind: Ints | int) -> Floats:
        """Rows of about unit length, standardised within their kind. An empty cell takes its mean."""
        standard = (values - self.means[kind]) * self.scales[kind]
        standard[np.isnan(standard)] = 0
        return np.asarray(standard.clip(-CLIP_DEVIATIONS, CLIP_DEVIATIONS, out=standard) * self.shares)


def _fitted(shares: Floats, parts: list[Array], overall: Floats | None = None) -> Kinds:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a column that is empty throughout
        means = np.nan_to_num([np.nanmean(part, axis=0) for part in parts])
        deviations = np.nan_to_num([np.nanstd(part, axis=0) for part in parts])
    varies = deviations > 1e-6 * np.abs(means)
    scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=varies)
    return Kinds(shares, means, scales, scales[0] if overall is None else overall)
