"""WAV, FLAC, OGG, MP3 and whatever else libsndfile reads."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import soundfile

from voxtune.arrays import Floats
from voxtune.data.audio.signal import TRUNCATED, Signal
from voxtune.errors import InputError

# libsndfile reads what is left of a truncated file, and tells only its log.
_CHUNK_SIZES = re.compile(r"^ *(?:riff|riff size|form|data|data size|ssnd) *: (\d+) \(should be (\d+)\)", re.I | re.M)
_WAV_SIZES = re.compile(r"Length : (\d+)\nRIFF : (\d+)\n.*?\ndata : (\d+)\n", re.S)
_OGG_CUT = (re.compile("Junk after the last page"), re.compile("(lacks|without) an end-of-stream", re.I))
_UNKNOWN_SIZE = 0x7FFF0000  # a program that writes to a pipe puts this or more in the header
_HEADER_BYTES = 64  # some programs count the header into the data


@contextmanager
def opened(file: BinaryIO) -> Iterator[Signal]:
    """By its content alone: given a name, libsndfile would take any bytes in a `.au` file for samples."""
    try:
        with soundfile.SoundFile(file if isinstance(file, io.BytesIO) else os.dup(file.fileno())) as sound:
            _check_log(sound.extra_info)
            yield Signal(sound.samplerate, sound.frames, sound.channels, lambda start, stop: _read(sound, start, stop))
    except soundfile.LibsndfileError as error:
        reason = error.error_string.removeprefix("Error : ").rstrip(".")
        raise InputError(
            f"is not audio that voxtune can decode ({reason}); use WAV, FLAC, OGG, MP3, NSP or WFDB"
        ) from error


def _read(sound: soundfile.SoundFile, start: int, stop: int) -> Floats:
    try:
        if sound.tell() != start:
            sound.seek(start)
        samples: Floats = sound.read(stop - start, "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError("is truncated or damaged: its decoding stops halfway; copy or export it again") from error
    if stop == sound.frames:
        _check_log(sound.extra_info)
    if missing := stop - start - len(samples):
        # Without a Xing header, an MP3's length is an estimate from its size.
        if sound.format != "MP3" or sound.frames - start - len(samples) > 0.01 * sound.frames + 0.1 * sound.samplerate:
            raise InputError(TRUNCATED)
        return np.pad(samples, ((0, missing), (0, 0)))
    return samples


def _check_log(log: str) -> None:
    sizes = [(int(stated), int(found)) for stated, found in _CHUNK_SIZES.findall(log)]
    is_short = any(found + _HEADER_BYTES < stated < _UNKNOWN_SIZE for stated, found in sizes)
    # Either sign alone is common in whole files: a tag at the end, or a messenger's voice note.
    if is_short or all(sign.search(log) for sign in _OGG_CUT):
        raise InputError(TRUNCATED)
    # A recorder that stops short of closing its file leaves the sizes of an earlier moment.
    if wav := _WAV_SIZES.search(log):
        length, riff, data = map(int, wav.groups())
        if length > 1.5 * data + 4096 and (length > 1.5 * riff or "marker" in log[wav.end() :]):
            raise InputError("holds much more than its header says, as if it was never closed; export it again")
