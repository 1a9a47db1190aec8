"""Per-recording statistics of the spectrum and of the voice's periodicity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.arrays import Array, Floats
from voxtune.data.waveform import Waveform
from voxtune.features.frames import decibels, hann, magnitudes
from voxtune.features.mel import mel_filters
from voxtune.features.representation import FromAudio
from voxtune.features.voicing import LOWEST_PITCH_HZ, cepstral_peak_prominence_db, periodicity

_HIGHEST_RATE_HZ = 16_000
_HOP_SECONDS = 0.01
_SPECTRUM_SECONDS = 0.025
_VOICE_SECONDS = 3 / LOWEST_PITCH_HZ
_ACTIVE_WITHIN_DB = 35
_FLOOR_DB = 100
_VOICED_STRENGTH = 0.45
_BANDS = 40
_CEPSTRA = 13
_CONTOURS = ("pitch", "harmonicity", "cepstral peak prominence", "level")
_SUMMARY = ("mean", "10th percentile", "median", "90th percentile", "deviation", "range", "mean step", "median step")


@dataclass(frozen=True)
class AcousticStatistics(FromAudio):
    """Log-mel bands, MFCCs, pitch, harmonicity and cepstral peak prominence, summarised over time.

    Frames far quieter than the loudest are left out, and nothing depends on the gain.
    """

    @property
    def highest_rate_hz(self) -> float:
        return _HIGHEST_RATE_HZ

    @property
    def column_names(self) -> tuple[str, ...]:
        spectrum = [*(f"mel band {n + 1}" for n in range(_BANDS)), *(f"MFCC {n + 1}" for n in range(_CEPSTRA))]
        return (
            *(f"{name}, {statistic}" for statistic in ("mean", "deviation", "mean step") for name in spectrum),
            *(f"{name}, {statistic}" for name in _CONTOURS for statistic in _SUMMARY),
            "voiced share",
        )

    def extract(self, waveform: Waveform) -> Array:
        waveform = waveform.resampled(min(waveform.rate_hz, _HIGHEST_RATE_HZ))
        return np.concatenate([*_spectrum(waveform), *_voice(waveform)], dtype=np.float32)[None]


def _spectrum(waveform: Waveform) -> list[Floats]:
    def bands_db(power: Floats, window: Floats) -> list[Floats]:
        filters = mel_filters(waveform.rate_hz, 2 * (power.shape[1] - 1), _BANDS, 50, 0.45 * waveform.rate_hz)
        return [decibels(power @ filters.T)]

    level_db, log_mel = _of_active_frames(waveform, _SPECTRUM_SECONDS, bands_db)
    log_mel -= level_db.mean()
    both = np.hstack([log_mel, scipy.fft.dct(log_mel, norm="ortho")[:, 1 : _CEPSTRA + 1]])
    return [both.mean(axis=0), _log(both.std(axis=0)), _log(_steps(both).mean(axis=0))]


def _voice(waveform: Waveform) -> list[Floats]:
    def measures(power: Floats, window: Floats) -> list[Floats]:
        own = periodicity(power, window, waveform.rate_hz)
        return [own.pitch_hz, own.strength, own.harmonicity_db, cepstral_peak_prominence_db(power, waveform.rate_hz)]

    level_db, pitch_hz, strength, *others = _of_active_frames(waveform, _VOICE_SECONDS, measures)
    voiced = strength >= min(_VOICED_STRENGTH, float(strength.max()))
    contours = [12 * np.log2(pitch_hz[voiced] / 100), *others, level_db - level_db.max()]
    return [*map(_summary, contours), voiced.mean(keepdims=True)]


def _of_active_frames(
    waveform: Waveform, seconds: float, measure: Callable[[Floats, Floats], Sequence[Floats]]
) -> list[Floats]:
    """The loud frames' levels, and what `measure` finds in their (frames, bins) power spectra, given the window."""
    window = hann(round(seconds * waveform.rate_hz))
    # A third of a window of padding keeps the longest pitch lag clear of the FFT's wrap-around.
    n_fft = 2 * scipy.fft.next_fast_len(2 * len(window) // 3 + 2, real=True)
    spectra = magnitudes(waveform.samples, window, round(_HOP_SECONDS * waveform.rate_hz), n_fft)
    powers = (block**2 for block in spectra())
    peak, loudest = np.max([(power.max(), power.sum(axis=1).max()) for power in powers], axis=0).clip(1e-30)
    least_db = decibels(loudest / peak) - _ACTIVE_WITHIN_DB if peak > 2e-30 else -np.inf
    parts = []
    for block in spectra():
        power = np.maximum(block**2 / peak, 10 ** (-_FLOOR_DB / 10))
        level_db = decibels(power.sum(axis=1))
        if (active := level_db >= least_db).any():
            parts.append([level_db[active], *measure(power[active], window)])
    return list(map(np.concatenate, zip(*parts, strict=True)))


def _steps(values: Floats) -> Floats:
    return np.asarray(np.abs(values - np.concatenate([values[:1], values[:-1]])))


def _log(spreads: Floats) -> Floats:
    return np.asarray(np.log(0.01 + spreads))


def _summary(contour: Floats) -> Floats:
    """Where a (frames,) contour lies, how far it ranges and how fast it moves."""
    low, median, high = _quantiles(contour, 0.1, 0.5, 0.9)
    steps = _steps(contour)
    spreads = np.array([contour.std(), high - low, steps.mean(), *_quantiles(steps, 0.5)])
    return np.concatenate([[contour.mean(), low, median, high], _log(spreads)])


def _quantiles(values: Floats, *shares: float) -> Floats:
    """On a short recording, the checks of NumPy's own would take a fifth of the whole extraction."""
    return np.asarray(np.interp(np.multiply(shares, len(values) - 1), np.arange(len(values)), np.sort(values)))
