"""Decoding a recording, and describing one without keeping it."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voxtune.data.cache import Cache
from voxtune.data.waveform import Waveform
from voxtune.errors import InputError
from voxtune.hashing import code_of, digest


@dataclass(frozen=True)
class AudioInfo:
    """What planning needs to know of a recording."""

    file_hash: str
    audio_hash: str  # of the decoded samples, so a WAV and a FLAC of one sound are equal
    rate_hz: int
    seconds: float


def decode(content: bytes) -> Waveform:
    """Decode a file's bytes. An error's message continues a sentence that begins with the file's name."""
    try:
        channels, rate_hz = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(f"cannot be decoded ({error.error_string}); use WAV, FLAC, OGG or MP3") from error
    samples = channels.mean(axis=1)
    if not np.isfinite(samples).all():
        raise InputError("holds samples that are not numbers; export it again or remove the row")
    if samples.size == 0 or samples.min() == samples.max():
        raise InputError("holds no sound; replace it or remove the row")
    # A constant offset is the recorder's, not the voice's, and in real corpora it predicts the class.
    return Waveform(samples - np.float32(samples.mean(dtype=np.float64)), rate_hz)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError("does not exist (paths are relative to the manifest)") from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error


def describe(path: Path, cache: Cache) -> AudioInfo:
    """Hash a file, and decode it only if its content is new."""
    content = read_bytes(path)
    file_hash = digest(content)
    code = code_of(__name__, within=(__name__,))
    key = digest("info", file_hash, code.source, code.libraries)
    entry = cache.get(key)
    if entry is None:
        waveform = decode(content)
        entry = {
            "hash": np.frombuffer(bytes.fromhex(digest(waveform.samples, waveform.rate_hz)), np.uint8),
            "size": np.array([waveform.rate_hz, len(waveform.samples)]),
        }
        cache.put(key, entry)
    rate_hz, length = entry["size"].tolist()
    return AudioInfo(file_hash, entry["hash"].tobytes().hex(), rate_hz, length / rate_hz)
