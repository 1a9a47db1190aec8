"""PhysioNet's WFDB records: a header in text, which names the files that hold the samples."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from voxtune.arrays import Floats
from voxtune.data.audio.signal import Signal
from voxtune.errors import InputError

HEADER, SAMPLES = ".hea", ".dat"
HEADER_BYTES = 2**20


def files_named_in(header: Path) -> list[str]:
    """After the record's own line, each line that is no comment starts with a signal's file."""
    lines = [line.split() for line in header.read_text("latin-1").splitlines()]
    names = list(dict.fromkeys(words[0] for words in lines if words and not words[0].startswith("#")))[1:]
    if not names or any("/" in name or "\0" in name for name in names):
        raise InputError("is not a WFDB header that names a signal file beside it")
    return names


@contextmanager
def opened(header: Path, files: Mapping[str, Path]) -> Iterator[Signal]:
    """The library finds a signal file by its name, which a copy from S3 has lost, and takes `::` for a URL's."""
    import wfdb  # slow to import

    with tempfile.TemporaryDirectory() as folder:
        for name, path in {**files, f"record{HEADER}": header}.items():
            Path(folder, name).symlink_to(path.absolute())
        record = f"{folder}/record"

        def read(start: int, stop: int) -> Floats:
            with _explained():
                part = wfdb.read_record(record, layout="uniform", start=start, stop=stop)
                return np.asarray(part.signals.values, np.float32)

        with _explained():
            about = wfdb.read_header(record)
            signal = Signal(round(about.fs), int(about.n_frames), about.n_signals, read)
        yield signal


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the library has no class of its own for a bad file
        raise InputError(f"is truncated or damaged: it cannot be read as WFDB ({error}); copy it again") from error
