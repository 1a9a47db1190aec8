"""An audio file of any format, wherever it lies, as a checked signal."""

import io
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voxtune import limits
from voxtune.arrays import Floats
from voxtune.data.audio import nsp, physionet, sndfile
from voxtune.data.audio.signal import Signal
from voxtune.data.places import Place, is_own_failure, local, located
from voxtune.errors import InputError
from voxtune.hashing import digest, file_digest

_DECODED = ".wav .rf64 .w64 .flac .ogg .oga .opus .mp3 .aif .aiff .aifc .au .caf .sph .nsp"
# These are named as what they are, since passing over them would be silent.
_UNDECODED = ".m4a .mp4 .mov .aac .wma .amr .3gp .webm .dss .ds2"
SUFFIXES = (*_DECODED.split(), physionet.HEADER, *_UNDECODED.split())
MISSING = "does not exist (paths are relative to the manifest)"
_LARGEST_SAMPLE = 1e12  # its square and their sums stay finite


@dataclass(frozen=True, slots=True)
class AudioFile:
    place: Place
    parts: tuple[Place, ...] = ()  # the signal files of a WFDB header

    @classmethod
    def at(cls, place: Place) -> AudioFile:
        suffix = place.suffix.casefold()
        if suffix == ".egg":
            raise InputError("is an electroglottogram, and not audio")
        if suffix == physionet.SAMPLES and (header := located([place.parent / f"{place.stem}{physionet.HEADER}"])[0]):
            return cls.at(header)
        if suffix != physionet.HEADER:
            return cls(place)
        with _reading():
            names = physionet.files_named_in(local(place, physionet.HEADER_BYTES))
        parts = located([place.parent / name for name in names])
        if None in parts:
            raise InputError(f"names the signal file {names[parts.index(None)][:80]!r}, which is not beside it")
        return cls(place, tuple(filter(None, parts)))

    def content_hash(self) -> str:
        with _reading():
            return digest(*map(file_digest, self._paths()))

    def stamp(self) -> int:
        """Quick to get, and different once a file was written to."""
        with _reading():
            return hash(tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in map(Path.stat, self._paths())))

    @contextmanager
    def opened(self) -> Iterator[Signal]:
        with _reading(), ExitStack() as stack:
            path, *others = self._paths()
            if self.parts:
                named: Mapping[str, Path] = {part.name: own for part, own in zip(self.parts, others, strict=True)}
                yield _checked(stack.enter_context(physionet.opened(path, named)))
            else:
                yield _checked(stack.enter_context(_by_content(stack.enter_context(path.open("rb", buffering=0)))))

    def _paths(self) -> list[Path]:
        return [local(place, limits.AUDIO_FILE_BYTES) for place in (self.place, *self.parts)]


@contextmanager
def opened_bytes(content: bytes) -> Iterator[Signal]:
    with _by_content(io.BytesIO(content)) as signal:
        yield _checked(signal)


def _by_content(file: BinaryIO) -> AbstractContextManager[Signal]:
    if not (start := file.read(len(nsp.MAGIC))):
        raise InputError("is empty (0 bytes); copy it again")
    file.seek(0)
    return nullcontext(nsp.signal_of(file)) if start == nsp.MAGIC else sndfile.opened(file)


def _checked(signal: Signal) -> Signal:
    lowest_hz, highest_hz = limits.RATES_HZ
    if not lowest_hz <= signal.rate_hz <= highest_hz:
        raise InputError(f"is sampled at {signal.rate_hz} Hz, and voxtune takes {lowest_hz} to {highest_hz}")
    if signal.length > limits.RECORDING_HOURS * 3600 * signal.rate_hz:
        raise InputError(
            f"is longer than {limits.RECORDING_HOURS} hours, which is voxtune's limit, or does not state its length; "
            "cut it, or export it again"
        )
    if signal.length <= 0 or not signal.n_channels:
        raise InputError("is empty: it has a header and no samples; export it again")

    def read(start: int, stop: int) -> Floats:
        if not np.abs(samples := signal.read(start, stop)).max() < _LARGEST_SAMPLE:
            raise InputError("holds samples that are not numbers (NaN or infinite); export it again")
        return samples

    return replace(signal, read=read)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError("does not exist") from error
    except OSError as error:
        if is_own_failure(error):
            raise
        raise InputError(f"cannot be read ({error.strerror})") from error
