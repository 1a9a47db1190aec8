"""Frame-by-frame measures of how periodic a voice is."""

from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.arrays import Floats
from voxtune.features.frames import decibels

LOWEST_PITCH_HZ = 60
HIGHEST_PITCH_HZ = 600
_OCTAVE_COST = 0.03


@dataclass(frozen=True)
class Periodicity:
    """(frames,) arrays."""

    pitch_hz: Floats
    strength: Floats  # the normalised autocorrelation at the period: near 1 for a clear voice

    @property
    def harmonicity_db(self) -> Floats:
        strength = np.clip(self.strength, 1e-2, 1 - 1e-4)
        return decibels(strength / (1 - strength))


def periodicity(power: Floats, window: Floats, rate_hz: int) -> Periodicity:
    """Pitch and harmonicity by Boersma's corrected autocorrelation, from (frames, bins) power spectra."""
    n_fft = 2 * (power.shape[1] - 1)
    wanted = np.s_[rate_hz // HIGHEST_PITCH_HZ - 1 : rate_hz // LOWEST_PITCH_HZ + 2]
    lags = np.r_[wanted]
    of_frames, of_window = scipy.fft.irfft(power), scipy.fft.irfft(np.abs(scipy.fft.rfft(window, n_fft)) ** 2)
    correlation = of_frames[:, wanted] / of_frames[:, :1] / (of_window[wanted] / of_window[0])
    before, at, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    # A parabola through each peak finds its height and lag between the samples.
    shift = np.clip(0.5 * (before - after) / np.minimum(before - 2 * at + after, -1e-9), -0.5, 0.5)
    height = at + 0.25 * (after - before) * shift
    merit = np.where((at >= before) & (at >= after), height, -1) - _OCTAVE_COST * np.log2(lags[1:-1])
    best = np.arange(len(power)), merit.argmax(axis=1)
    return Periodicity(rate_hz / (lags[1:-1][best[1]] + shift[best]), height[best])


def cepstral_peak_prominence_db(power: Floats, rate_hz: int) -> Floats:
    """(frames,) the height of the smoothed cepstrum's pitch peak above its regression line."""
    first, last = rate_hz // 1000, rate_hz // LOWEST_PITCH_HZ
    cepstrum = scipy.fft.irfft(decibels(power))[:, first : last + 1] ** 2
    levels = decibels(np.maximum(scipy.ndimage.uniform_filter(cepstrum, 3), 1e-12))
    quefrency = np.linspace(-1, 1, levels.shape[1], dtype=levels.dtype)
    untilted = levels - np.outer(levels @ quefrency / (quefrency @ quefrency), quefrency)
    return np.asarray(untilted[:, rate_hz // HIGHEST_PITCH_HZ - first :].max(axis=1) - levels.mean(axis=1))
