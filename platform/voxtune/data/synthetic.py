"""A synthetic corpus of sustained vowels, for the demo and the tests. No real voice is in it.

Each speaker is a glottal pulse train through their own formants. Dysphonic speakers have more
jitter, shimmer and breath noise on average, but the classes overlap. Each has a healthy
speaker of the same sex and about the same age.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import lfilter

from voxtune.arrays import Floats
from voxtune.files import replacing

RATE_HZ = 16_000
_FORMANTS_HZ = np.array([730.0, 1150.0, 2500.0, 3450.0])  # an adult male /a/
_BANDWIDTHS_HZ = np.array([80.0, 95.0, 130.0, 180.0])
_CLASS_DISTANCE = 2.2  # in standard deviations of severity: the best possible classifier averages 86%


@dataclass(frozen=True)
class Voice:
    pitch_hz: float
    formants_hz: Floats
    open_share: float
    jitter: float
    shimmer: float
    breath: float


def write_corpus(folder: Path, speakers: int = 120, takes: int = 2, seed: int = 0) -> Path:
    """Write `takes` vowels for each speaker and their manifest, and return the manifest's path."""
    rows = [("path", "speaker", "label", "sex", "age")]
    for number in range(speakers):
        rng, pair = np.random.default_rng([seed, 0, number]), np.random.default_rng([seed, 1, number // 2])
        dysphonic, female, age = number % 2 == 1, pair.random() < 0.5, pair.integers(23, 78) + rng.integers(-3, 4)
        voice = _draw_voice(rng, dysphonic, female)
        about = ("dysphonic" if dysphonic else "healthy", "f" if female else "m", str(age))
        for take in range(takes):
            item = f"audio/synthetic-{number:03}-{take}.wav"
            with replacing(folder / item) as path:
                soundfile.write(path, _sustain(voice, rng.uniform(0.6, 0.9), rng), RATE_HZ)
            rows.append((item, f"synthetic-{number:03}", *about))
    with replacing(folder / "manifest.csv") as path, path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "manifest.csv"


def _draw_voice(rng: np.random.Generator, dysphonic: bool, female: bool) -> Voice:
    severity = rng.normal(_CLASS_DISTANCE * dysphonic)
    jitter, shimmer, breath = np.exp(0.45 * severity + rng.normal(0, 0.15, 3)) * [0.004, 0.025, 0.015]
    return Voice(
        pitch_hz=(205 if female else 120) * rng.lognormal(0, 0.1),
        formants_hz=_FORMANTS_HZ * (1.15 if female else 1) * rng.lognormal(0, 0.05, 4),
        open_share=rng.uniform(0.55, 0.7),
        jitter=jitter,
        shimmer=shimmer,
        breath=breath,
    )


def _sustain(voice: Voice, seconds: float, rng: np.random.Generator) -> Floats:
    times = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    pitch_hz = voice.pitch_hz * rng.lognormal(0, 0.02)
    cycles = int(2 * seconds * pitch_hz)
    onsets = np.concatenate([[0], np.cumsum(rng.lognormal(0, voice.jitter, cycles) / pitch_hz)])
    cycle, phase = np.divmod(np.interp(times, onsets, np.arange(cycles + 1)), 1)
    # Klatt's glottal flow: x^2 - x^3 while the folds are open.
    opening = np.minimum(phase / voice.open_share, 1)
    flow = (opening**2 - opening**3) * rng.lognormal(0, voice.shimmer, cycles)[cycle.astype(int)]
    source = np.diff(flow, prepend=0)  # radiation at the lips
    signal = source / source.std() + 3 * voice.breath * rng.normal(size=len(times)) * (0.3 + flow / flow.max())
    for centre_hz, width_hz in zip(voice.formants_hz, _BANDWIDTHS_HZ, strict=True):
        radius = np.exp(-np.pi * width_hz / RATE_HZ)
        signal = lfilter([1.0], [1, -2 * radius * np.cos(2 * np.pi * centre_hz / RATE_HZ), radius**2], signal)
    signal *= np.minimum(1, np.minimum(times, seconds - times) / 0.03)
    return np.asarray(rng.uniform(0.3, 0.8) * signal / np.abs(signal).max())
