"""Squared distances between spectrogram segments, exact and at matrix-product speed."""

import numpy as np

from voxtune.method import Array, Floats

# Centred bytes are at most 128, and 1024 * 128^2 = 2^24, up to which float32 holds every integer.
_EXACT_COLUMNS = 1024


def squared_distances(rows: Array, others: Array | None = None) -> Floats:
    """(n, m) between rows of bytes scaled to [0, 1]; without `others`, among `rows`.

    Nothing is rounded before the last step, so a distance is the same in any batch and on any machine.
    """
    right = rows if others is None else others
    total = np.zeros((len(rows), len(right)))
    for start in range(0, rows.shape[1], _EXACT_COLUMNS):
        columns = slice(start, start + _EXACT_COLUMNS)
        block = rows[:, columns] - np.float32(128)
        # NumPy halves the work when a matrix meets its own transpose.
        total += block @ (block if others is None else right[:, columns] - np.float32(128)).T
    total *= -2
    total += _norms(rows)[:, None]
    total += _norms(right)
    total /= 255**2
    return total.astype(np.float32)


def _norms(rows: Array) -> Array:
    centred = (rows ^ 128).view(np.int8)
    return np.asarray(np.einsum("ij,ij->i", centred, centred, dtype=np.int64))
