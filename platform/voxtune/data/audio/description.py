"""What planning and the audit need to know of a recording, without keeping it."""

import functools
import json
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from voxtune.arrays import Floats
from voxtune.data.audio.files import AudioFile
from voxtune.data.audio.signal import Signal
from voxtune.data.audio.sound import Cut, Hearing, Sound, Span, channel_of, heard
from voxtune.data.cache import Cache
from voxtune.data.places import Place
from voxtune.data.waveform import Waveform
from voxtune.errors import InputError, VoxtuneError
from voxtune.hashing import InBlocks, code_of, digest

NO_SOUND_DB = -200.0  # the level of a constant file
_FULL_SCALE = 0.999


@dataclass(frozen=True, slots=True)
class Clip:
    """A recording's place in a file, as that was when it was described."""

    file: AudioFile
    file_hash: str
    stamp: int
    cut: Cut

    def waveform(self, rates_hz: Sequence[int]) -> Waveform:
        try:
            with self.file.opened() as signal:
                waveform = self.cut.waveform(signal, rates_hz)
            if self.file.stamp() == self.stamp or self.file.content_hash() == self.file_hash:
                return waveform
        except InputError as error:
            raise VoxtuneError(f"{self.file.place} changed while the study was running, and {error}") from error
        raise VoxtuneError(f"{self.file.place} changed while the study was running; run it again")


@dataclass(frozen=True, slots=True)
class AudioInfo:
    clip: Clip
    content_hash: str  # of the samples that are heard, so a WAV and a FLAC of one sound are equal
    source_hash: str  # of all the file's samples, however it is heard
    rate_hz: int
    seconds: float
    level_db: float  # RMS, against full scale
    clipped_share: float


def describe(place: Place, spans: Sequence[Span], hearing: Hearing, cache: Cache) -> list[AudioInfo | str]:
    """Each excerpt of one file, or what is wrong with it. The file is decoded only if something is new."""
    try:
        file = AudioFile.at(place)
        seen = os.path.normpath(str(file.place)), (stamp := file.stamp()), hearing
        file_hash, known = cache.described.get(seen) or _stored(file, hearing, cache)
        if new := [span for span in spans if repr(span) not in known]:
            known |= _measured(file, new, hearing)
            cache.put(_key(file_hash, hearing), {"json": np.frombuffer(json.dumps(known).encode(), np.uint8)})
        cache.described[seen] = file_hash, known
    except InputError as error:
        return [str(error)] * len(spans)
    found = [known[repr(span)] for span in spans]
    return [
        own if isinstance(own, str) else AudioInfo(Clip(file, file_hash, stamp, Cut(*own[0])), *own[1:])
        for own in found
    ]


def _stored(file: AudioFile, hearing: Hearing, cache: Cache) -> tuple[str, dict[str, Any]]:
    """The file's hash, and what the cache has on each of its excerpts."""
    entry = cache.get(_key(file_hash := file.content_hash(), hearing))
    return file_hash, json.loads(entry["json"].tobytes()) if entry else {}


def _key(file_hash: str, hearing: Hearing) -> str:
    return digest("info", file_hash, _recipe(hearing))


@functools.cache
def _recipe(hearing: Hearing) -> str:
    return digest(astuple(code_of(__name__, within=("voxtune.data.audio",))), astuple(hearing))


def _measured(file: AudioFile, spans: Sequence[Span], hearing: Hearing) -> dict[str, Any]:
    with file.opened() as opened:
        signal = opened.part(0, opened.length)
        whole = Sound.of(signal, None, 0)
        hash_of = functools.cache(functools.partial(_hash, signal))

        def facts(span: Span) -> Any:
            try:
                sound = heard(signal, span, hearing, whole)
            except InputError as error:
                return str(error)
            cut = sound.cut
            source_hash = hash_of(whole.cut if whole.power else cut)
            level_db = 10 * np.log10(sound.power) if sound.power else NO_SOUND_DB
            seconds = (cut.last - cut.first) / signal.rate_hz
            return [astuple(cut), hash_of(cut), source_hash, signal.rate_hz, seconds, level_db, _clipped(signal, sound)]

        return {repr(span): facts(span) for span in spans}


def _hash(signal: Signal, cut: Cut) -> str:
    return digest(InBlocks(cut.last - cut.first, cut.blocks(signal)), signal.rate_hz)


def _clipped(signal: Signal, sound: Sound) -> float:
    """The share of samples in the worst channel."""
    part = channel_of(signal, sound.cut.channel).part(sound.cut.first, sound.cut.last)
    counts = [list(map(_count_clipped, block.T, sound.peaks, strict=True)) for block in part.blocks()]
    return float(np.sum(counts, axis=0).max() / part.length) if sound.power else 0.0


def _count_clipped(samples: Floats, peak: float) -> int:
    """Samples in a flat top, which shows even where the file was turned down after it clipped."""
    is_top = np.abs(samples) >= _FULL_SCALE * peak
    is_flat = (samples[1:-1] == samples[2:]) & (samples[1:-1] == samples[:-2]) & (samples[1:-1] != 0)
    at_full_scale = is_top[1:-1] & is_top[2:] & (_FULL_SCALE <= peak <= 1)
    return int(np.count_nonzero(is_top[1:-1] & is_flat | at_full_scale))
