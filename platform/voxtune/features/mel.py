"""Slaney's mel filters, as librosa and torchaudio have them. Importing either would cost every worker seconds."""

import functools
import math

import numpy as np

from voxtune.arrays import Floats

# The scale is linear up to the knee, and logarithmic above it.
_KNEE_HZ, _KNEE_MEL = 1000, 15
_LOG_STEP = math.log(6.4) / 27


@functools.cache
def mel_filters(rate_hz: int, n_fft: int, bands: int, lowest_hz: float, highest_hz: float) -> Floats:
    """(bands, bins) triangles of equal area."""
    mels = np.linspace(_mel_of(lowest_hz), _mel_of(highest_hz), bands + 2)
    edges_hz = _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp(_LOG_STEP * (mels - _KNEE_MEL)))
    bins_hz = np.fft.rfftfreq(n_fft, 1 / rate_hz)
    corners = (edges_hz[band : band + 3] for band in range(bands))
    return np.array([np.interp(bins_hz, own, [0, 2 / (own[2] - own[0]), 0]) for own in corners], np.float32)


def most_bands(rate_hz: int, n_fft: int) -> int:
    """Over the whole spectrum. The narrowest band, two steps wide, must hold a bin."""
    return math.ceil(2 * _mel_of(rate_hz / 2) * _KNEE_HZ / _KNEE_MEL / (rate_hz / n_fft)) - 2


def _mel_of(hz: float) -> float:
    return _KNEE_MEL * hz / _KNEE_HZ if hz < _KNEE_HZ else _KNEE_MEL + math.log(hz / _KNEE_HZ) / _LOG_STEP
