"""Per-recording statistics of the spectrum and of the voice's periodicity."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import fft

from voxtune.arrays import Array, Floats
from voxtune.features.representation import FromAudio, frames_of, hann
from voxtune.features.voicing import LOWEST_PITCH_HZ, cepstral_peak_prominence_db, periodicity

if TYPE_CHECKING:
    from voxtune.data.audio import Waveform

_HIGHEST_RATE_HZ = 16_000
_HOP_SECONDS = 0.01
_WINDOW_SECONDS = 3 / LOWEST_PITCH_HZ
_ACTIVE_WITHIN_DB = 35
_FLOOR_DB = 100
_VOICED_STRENGTH = 0.45
_BANDS = 40
_CEPSTRA = 13


@dataclass(frozen=True)
class AcousticStatistics(FromAudio):
    """Log-mel bands, MFCCs, pitch, harmonicity and cepstral peak prominence, summarised over time.

    Frames far quieter than the loudest are left out, and nothing depends on the gain.
    """

    def extract(self, waveform: "Waveform") -> Array:
        waveform = waveform.resampled(min(waveform.rate_hz, _HIGHEST_RATE_HZ))
        rate_hz = waveform.rate_hz
        window = hann(round(_WINDOW_SECONDS * rate_hz))
        frames = frames_of(waveform.samples, len(window), round(_HOP_SECONDS * rate_hz))
        # A third of a window of padding keeps the longest pitch lag clear of the FFT's wrap-around.
        n_fft = 2 * fft.next_fast_len(2 * len(window) // 3 + 2, real=True)
        power = np.abs(fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, n_fft)) ** 2
        power = np.maximum(power / max(power.max(), 1e-30), 10 ** (-_FLOOR_DB / 10))
        level_db = 10 * np.log10(power.sum(axis=1))
        active = level_db >= level_db.max() - _ACTIVE_WITHIN_DB
        power, level_db = power[active], level_db[active]

        log_mel = 10 * np.log10(power @ _mel_filters(rate_hz, n_fft).T) - level_db.mean()
        cepstra = fft.dct(log_mel, norm="ortho")[:, 1 : _CEPSTRA + 1]
        voice = periodicity(power, window, rate_hz)
        voiced = voice.strength >= min(_VOICED_STRENGTH, voice.strength.max())
        semitones = 12 * np.log2(voice.pitch_hz[voiced] / 100)
        parts = [
            log_mel.mean(axis=0),
            _log_spread(log_mel),
            cepstra.mean(axis=0),
            _log_spread(cepstra),
            np.log(0.01 + _steps(cepstra).mean(axis=0)),
            _contour(semitones),
            _contour(voice.harmonicity_db),
            _contour(cepstral_peak_prominence_db(power, rate_hz)),
            _contour(level_db - level_db.max()),
            [voiced.mean()],
        ]
        return np.concatenate(parts, dtype=np.float32)[None]


@functools.cache
def _mel_filters(rate_hz: int, n_fft: int) -> Floats:
    from librosa.filters import mel  # slow to import, and absent from a bare GPU host

    return mel(sr=rate_hz, n_fft=n_fft, n_mels=_BANDS, fmin=50, fmax=0.45 * rate_hz)


def _steps(values: Floats) -> Floats:
    return np.abs(np.diff(values, axis=0, prepend=values[:1]))


def _log_spread(values: Floats) -> Floats:
    return np.asarray(np.log(0.01 + values.std(axis=0)))


def _contour(values: Floats) -> Floats:
    """Where a (frames,) contour lies, how far it ranges and how fast it moves."""
    low, median, high = np.percentile(values, [10, 50, 90])
    steps = _steps(values)
    spreads = np.log(0.01 + np.array([values.std(), high - low, steps.mean(), np.median(steps)]))
    return np.concatenate([[values.mean(), low, median, high], spreads])
