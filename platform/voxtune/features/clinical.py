"""The clinic's usual voice measures, from programs whose licences make them optional extras."""

import functools
import importlib.util
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxtune.arrays import Array, Floats
from voxtune.data.waveform import Waveform
from voxtune.errors import VoxtuneError
from voxtune.features.representation import FromAudio

_SMILE_RATE_HZ = 16_000
_PEAK = 0.9
_PITCH_HZ = (75, 600)  # Praat's own range
_WHOLE_SOUND_AND_PERIODS = (0, 0, 0.0001, 0.02, 1.3)  # likewise
_AMPLITUDE_FACTOR = 1.6
JITTERS = ("local", "local, absolute", "rap", "ppq5")
SHIMMERS = ("local", "local_dB", "apq3", "apq5", "apq11")


@dataclass(frozen=True)
class Egemaps(FromAudio):
    """The 88 functionals of eGeMAPS v02 (Eyben et al. 2016) from openSMILE, on audio at a fixed peak level."""

    def __post_init__(self) -> None:
        _require("opensmile", "egemaps", "opensmile")

    @property
    def highest_rate_hz(self) -> float:
        return _SMILE_RATE_HZ

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(_smile().feature_names)

    def extract(self, waveform: Waveform) -> Array:
        with warnings.catch_warnings(action="ignore"):
            values = _smile()(_levelled(waveform.resampled(_SMILE_RATE_HZ)), _SMILE_RATE_HZ)
        return np.asarray(values, np.float32).reshape(1, -1)


@dataclass(frozen=True)
class Praat(FromAudio):
    """The logarithms of Praat's JITTERS and SHIMMERS, then its mean HNR in dB. NaN where it finds no voice."""

    def __post_init__(self) -> None:
        _require("parselmouth", "praat", "praat-parselmouth")

    @property
    def column_names(self) -> tuple[str, ...]:
        return (*(f"jitter ({kind})" for kind in JITTERS), *(f"shimmer ({kind})" for kind in SHIMMERS), "HNR")

    def extract(self, waveform: Waveform) -> Array:
        from parselmouth import Sound
        from parselmouth.praat import call

        sound = Sound(_levelled(waveform).astype(np.float64), waveform.rate_hz)
        pulses = call(sound, "To PointProcess (periodic, cc)", *_PITCH_HZ)
        jitters = [call(pulses, f"Get jitter ({kind})", *_WHOLE_SOUND_AND_PERIODS) for kind in JITTERS]
        shimmers = [
            call([sound, pulses], f"Get shimmer ({kind})", *_WHOLE_SOUND_AND_PERIODS, _AMPLITUDE_FACTOR)
            for kind in SHIMMERS
        ]
        hnr_db = call(sound.to_harmonicity_cc(minimum_pitch=_PITCH_HZ[0]), "Get mean", 0, 0)
        return np.array([[*np.log(np.maximum([*jitters, *shimmers], 1e-9)), hnr_db]], np.float32)


def _require(module: str, extra: str, package: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise VoxtuneError(
            f"the input {extra!r} needs {package}, an extra. Install it with `uv sync --extra {extra}` "
            f"in voxtune's folder, or with `pip install {package}`."
        )


def _levelled(waveform: Waveform) -> Floats:
    """The gain is the recorder's, and openSMILE's loudness would follow it."""
    samples = waveform.padded().samples
    return np.asarray(samples * (_PEAK / max(float(np.abs(samples).max()), 1e-30)))


@functools.cache
def _smile() -> Any:
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
