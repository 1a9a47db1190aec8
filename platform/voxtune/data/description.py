"""What planning and the audit need to know of a recording, without keeping it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxtune.arrays import Floats
from voxtune.data import audio
from voxtune.data.cache import Cache
from voxtune.hashing import code_of, digest

NO_SOUND_DB = -200.0  # the level of a constant file
_FULL_SCALE = 0.999


@dataclass(frozen=True)
class AudioInfo:
    file_hash: str
    audio_hash: str  # of the decoded samples, so a WAV and a FLAC of one sound are equal
    rate_hz: int
    seconds: float
    level_db: float  # RMS, against full scale
    clipped_share: float


def describe(path: Path, cache: Cache) -> AudioInfo:
    """Hash a file, and decode it only if its content is new."""
    content = audio.read_bytes(path)
    file_hash = digest(content)
    code = code_of(__name__, within=(__name__, audio.__name__))
    key = digest("info", file_hash, code.source, code.libraries)
    entry = cache.get(key)
    if entry is None:
        channels, rate_hz = audio.decode_channels(content)
        samples = audio.mixed(channels)
        level_db = 10 * np.log10(np.square(samples).mean(dtype=np.float64) + 1e-19) if samples.any() else NO_SOUND_DB
        entry = {
            "hash": np.frombuffer(bytes.fromhex(digest(samples, rate_hz)), np.uint8),
            "size": np.array([rate_hz, len(samples)]),
            "levels": np.array([level_db, max(map(_clipped_share, channels.T)) if samples.any() else 0.0]),
        }
        cache.put(key, entry)
    rate_hz, length = entry["size"].tolist()
    return AudioInfo(file_hash, entry["hash"].tobytes().hex(), rate_hz, length / rate_hz, *entry["levels"].tolist())


def _clipped_share(samples: Floats) -> float:
    """Samples in a flat top, which shows even where the file was turned down after it clipped."""
    height = np.abs(samples)
    is_top = height >= _FULL_SCALE * height.max()
    is_flat = (samples[1:-1] == samples[2:]) & (samples[1:-1] == samples[:-2]) & (samples[1:-1] != 0)
    at_full_scale = is_top[1:-1] & is_top[2:] & (_FULL_SCALE <= height.max() <= 1)
    return float((is_top[1:-1] & is_flat | at_full_scale).sum() / len(samples))
