"""Synthetic signs of a voice disorder. What they do to the features is a guess at a patient, made without labels."""

import zlib
from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.method import Edits, Floats, Waveform

_RATE_HZ = 16_000
_LONGEST_SECONDS = 4
_OVERSAMPLING = 8
_CYCLE_HZ, _TREMOR_HZ = 150, 12  # how fast a random change is
Random = np.random.Generator


@dataclass(frozen=True)
class Disorders(Edits):
    """An excerpt as it is, and then with each sign."""

    def copies(self, waveform: Waveform) -> list[Waveform]:
        samples = _loudest(waveform.resampled(_RATE_HZ).padded().samples)
        random = np.random.default_rng(zlib.crc32(samples.tobytes()))
        signs = [_aspiration, _breathiness, _jitter, _shimmer, _tremor, _subharmonic]
        copies = [samples, *(sign(samples, random) for sign in signs)]
        return [Waveform(copy.astype(np.float32), _RATE_HZ) for copy in copies]


def _loudest(samples: Floats) -> Floats:
    parts = np.array_split(samples, -(-len(samples) // (_LONGEST_SECONDS * _RATE_HZ)))
    return max(parts, key=np.std).astype(np.float64)


def _aspiration(samples: Floats, random: Random) -> Floats:
    """Hiss that follows the voice's level, 26 dB below it."""
    band = scipy.signal.butter(1, [800, 6000], "bandpass", output="sos", fs=_RATE_HZ)
    noise = scipy.signal.sosfilt(band, random.standard_normal(len(samples)))
    level = np.sqrt(scipy.ndimage.gaussian_filter1d(samples**2, 0.01 * _RATE_HZ))
    return np.asarray(samples + 0.05 * level * noise / noise.std())


def _breathiness(samples: Floats, random: Random) -> Floats:
    """Noise through the voice's own formants, 18 dB below it."""
    voice, white = (scipy.signal.stft(own, nperseg=128)[2] for own in (samples, random.standard_normal(len(samples))))
    envelope = np.sqrt(scipy.ndimage.gaussian_filter(np.abs(voice) ** 2, (1, 4)))
    shaped = envelope * white * np.linspace(0.3, 3, len(voice))[:, None]
    noise = scipy.signal.istft(shaped, nperseg=128)[1][: len(samples)]
    return np.asarray(samples + 0.12 * samples.std() * noise / max(noise.std(), 1e-30))


def _jitter(samples: Floats, random: Random) -> Floats:
    return _played_at(samples, 1 + 0.015 * _wander(len(samples), _CYCLE_HZ, random))


def _shimmer(samples: Floats, random: Random) -> Floats:
    return np.asarray(samples * np.exp(0.08 * _wander(len(samples), _CYCLE_HZ, random)))


def _tremor(samples: Floats, random: Random) -> Floats:
    return _played_at(samples, 1 + 0.012 * _wander(len(samples), _TREMOR_HZ, random))


def _subharmonic(samples: Floats, random: Random) -> Floats:
    """Roughness: a beat at about half a voice's pitch."""
    phase = 2 * np.pi * random.uniform(50, 110) * np.arange(len(samples)) / _RATE_HZ
    return np.asarray(samples * (1 + 0.1 * np.sin(phase)))


def _wander(length: int, speed_hz: float, random: Random) -> Floats:
    knots = random.standard_normal(int(length / _RATE_HZ * speed_hz) + 4)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _played_at(samples: Floats, speeds: Floats) -> Floats:
    """Interpolated at a higher rate, where a straight line between samples dulls nothing."""
    fine = Waveform(samples, _RATE_HZ).resampled(_OVERSAMPLING * _RATE_HZ).samples
    places = _OVERSAMPLING * np.cumsum(speeds)
    return np.interp(places[places < len(fine) - 1], np.arange(len(fine)), fine)
