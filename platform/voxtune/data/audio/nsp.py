"""The NSP files of Kay's Computerized Speech Lab: named chunks, of which one or more hold 16-bit samples."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from voxtune.arrays import Floats
from voxtune.data.audio.signal import TRUNCATED, Signal
from voxtune.errors import InputError

MAGIC = b"FORMDS16"
_CHUNK = struct.Struct("<4sI")  # its name and size
_HEADER = struct.Struct("<20xII")  # after the date: the rate and the length
_CHANNELS = {b"SDA_": 1, b"SDAB": 2, b"SD_B": 1} | {b"SD_%d" % number: 1 for number in range(2, 9)}
_MOST_CHUNKS = 10_000


def signal_of(file: BinaryIO) -> Signal:
    chunks, size = dict(_chunks(file)), file.seek(0, os.SEEK_END)
    header = chunks.get(b"HEDR") or chunks.get(b"HDR8")
    data = [(chunks[name], width) for name, width in _CHANNELS.items() if name in chunks]
    if header is None or header + _HEADER.size > size or not data:
        raise InputError("is truncated or damaged: as an NSP file, it lacks its header or its samples; copy it again")
    file.seek(header)
    rate_hz, length = _HEADER.unpack(file.read(_HEADER.size))
    if any(origin + 2 * width * length > size for origin, width in data):
        raise InputError(TRUNCATED)

    def read(start: int, stop: int) -> Floats:
        parts = []
        for origin, width in data:
            file.seek(origin + 2 * width * start)
            parts.append(np.frombuffer(file.read(2 * width * (stop - start)), "<i2").reshape(-1, width))
        return np.hstack(parts, dtype=np.float32) / 2**15

    return Signal(rate_hz, length, sum(width for _, width in data), read)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each one's name, and where its content starts."""
    file.seek(len(MAGIC) + 4)
    for _ in range(_MOST_CHUNKS):
        if len(head := file.read(_CHUNK.size)) < _CHUNK.size:
            return
        name, size = _CHUNK.unpack(head)
        yield name, file.tell()
        file.seek(size + size % 2, os.SEEK_CUR)
