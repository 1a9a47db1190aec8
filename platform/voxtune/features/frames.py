"""The short-time spectra of a recording of any length."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from voxtune.arrays import Floats

_BLOCK_VALUES = 2**22
_KEPT_BLOCKS = 8  # of 8 MB: some minutes of audio


def hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def decibels(power: Floats) -> Floats:
    """Without AVX-512, NumPy vectorises `log` and not `log10`, which then takes twice as long as the FFT."""
    levels = np.log(power)
    levels *= 10 / math.log(10)
    return levels


def magnitudes(
    samples: Floats, window: Floats, hop: int, n_fft: int, margin: int = 0
) -> Callable[[], Iterator[Floats]]:
    """What gives blocks of (frames, bins), as often as it is called. Only a long recording's are computed anew.

    The samples get `margin` of silence at each end, and more if they are shorter than a frame.
    """
    n_frames = 1 + max(0, len(samples) + 2 * margin - len(window)) // hop
    per_block = max(1, _BLOCK_VALUES // n_fft)

    @functools.lru_cache(maxsize=_KEPT_BLOCKS if n_frames <= _KEPT_BLOCKS * per_block else 0)
    def block(first_frame: int) -> Floats:
        start = first_frame * hop - margin
        length = (min(per_block, n_frames - first_frame) - 1) * hop + len(window)
        own, before = samples[max(0, start) : start + length], max(0, -start)
        padded = np.zeros(length, samples.dtype)
        padded[before : before + len(own)] = own
        return np.abs(scipy.fft.rfft(sliding_window_view(padded, len(window))[::hop] * window, n_fft))

    return lambda: map(block, range(0, n_frames, per_block))
