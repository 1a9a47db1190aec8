"""Decoding a recording. An error's message continues a sentence that begins with the file's name."""

import io
from pathlib import Path

import numpy as np
import soundfile

from voxtune.arrays import Floats
from voxtune.data.waveform import Waveform
from voxtune.errors import InputError

NO_SOUND = "holds no sound; replace it or remove the row"


def decode(content: bytes) -> Waveform:
    channels, rate_hz = decode_channels(content)
    if not (samples := mixed(channels)).any():
        raise InputError(NO_SOUND)
    return Waveform(samples, rate_hz)


def decode_channels(content: bytes) -> tuple[Floats, int]:
    """(samples, channels) and their rate."""
    try:
        channels, rate_hz = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(f"cannot be decoded ({error.error_string}); use WAV, FLAC, OGG or MP3") from error
    if not np.isfinite(channels).all():
        raise InputError("holds samples that are not numbers; export it again or remove the row")
    return channels, rate_hz


def mixed(channels: Floats) -> Floats:
    """(samples,) around 0. A constant offset is the recorder's, and in real corpora it predicts the class."""
    samples = channels.mean(axis=1)
    return np.asarray(samples - np.float32(samples.mean(dtype=np.float64)) if samples.size else samples)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError("does not exist (paths are relative to the manifest)") from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error
