"""A curve's point: metrics pooled over folds and averaged over repeats, with 95% intervals."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxtune.arrays import Array, Floats, Ints
from voxtune.results.metrics import METRICS, score

_RESAMPLES = 500
_BLOCK_ELEMENTS = 2_000_000
_NORMAL_95 = 1.959964
_LOWEST = np.array([-1.0 if name == "mcc" else 0.0 for name in METRICS])


@dataclass(frozen=True)
class Scored:
    """Out-of-fold predictions as (n,) arrays, and (n, classes) probabilities. Speakers count from 0."""

    labels: Ints
    probabilities: Floats
    weights: Floats
    speaker: Ints
    repeat: Ints
    fold: Ints


@dataclass(frozen=True)
class _Replicates:
    """METRICS as measured, under each resample of the speakers (resamples, METRICS), and by cell (cells, METRICS)."""

    value: Floats
    resampled: Floats
    cells: Floats

    @property
    def half_width(self) -> Floats:
        """The variance is that of resampling (who was tested), plus that between cells over their number."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may lack a class
            tested = np.nanvar(self.resampled, axis=0, ddof=1)
            labelled = np.nan_to_num(np.nanvar(self.cells, axis=0, ddof=1) / len(self.cells))
        return np.asarray(_NORMAL_95 * np.sqrt(tested + labelled))


def estimate(scored: Scored, focus: Sequence[int]) -> tuple[Floats, Floats, Floats]:
    """The value, low and high of each of METRICS."""
    replicates = _replicate(scored, focus)
    mean, half = replicates.value, replicates.half_width
    # Resampling a perfect score finds no spread. This is the exact bound for no error in so many speakers.
    doubt = 1 - 0.025 ** (1 / (scored.speaker.max() + 1))
    return mean, np.clip(mean - half, _LOWEST, 1 - doubt), np.clip(mean + half, _LOWEST + doubt, 1)


def estimate_difference(first: Scored, second: Scored, focus: Sequence[int]) -> tuple[Floats, Floats, Floats]:
    """The same for `first` less `second`. They share speakers and cells, so each resample and cell is paired."""
    ours, theirs = _replicate(first, focus), _replicate(second, focus)
    gap = _Replicates(ours.value - theirs.value, ours.resampled - theirs.resampled, ours.cells - theirs.cells)
    return gap.value, gap.value - gap.half_width, gap.value + gap.half_width


def _replicate(scored: Scored, focus: Sequence[int]) -> _Replicates:
    n_speakers = scored.speaker.max() + 1
    draws = np.random.default_rng(0).multinomial(n_speakers, np.full(n_speakers, 1 / n_speakers), _RESAMPLES)
    values, resampled, cells = [], [], []
    for repeat in np.unique(scored.repeat):
        rows = np.flatnonzero(scored.repeat == repeat)
        _, fold = np.unique(scored.fold[rows], return_inverse=True)
        n_folds = fold.max() + 1
        value = _scores(scored, rows, focus, np.ones((1, n_folds)), fold)
        # A left-out subject's cell has no UAR or AUC of its own. Its jackknife pseudo-value stands
        # in: what the pooled score owes to it, which for a mean is the cell's score exactly.
        without = _scores(scored, rows, focus, 1 - np.eye(n_folds), fold) if n_folds > 1 else 0
        cells.append(n_folds * value - (n_folds - 1) * without)
        values.append(value[0])
        resampled.append(_scores(scored, rows, focus, draws, scored.speaker[rows]))
    return _Replicates(np.mean(values, axis=0), np.mean(resampled, axis=0), np.concatenate(cells))


def _scores(scored: Scored, rows: Ints, focus: Sequence[int], times: Array, owner: Ints) -> Floats:
    """(m, METRICS) with each row counted as many `times` (m, owners) as its owner, in bounded memory."""
    labels, probabilities, weights = scored.labels[rows], scored.probabilities[rows], scored.weights[rows]
    blocks = np.array_split(times, min(len(times), 1 + len(times) * len(rows) // _BLOCK_ELEMENTS))
    return np.concatenate([score(labels, probabilities, focus, block[:, owner] * weights) for block in blocks])
