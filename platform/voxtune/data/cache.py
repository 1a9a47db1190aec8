"""Arrays on disk, addressed by a digest of all that went into them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from voxtune.arrays import Array
from voxtune.files import replacing
from voxtune.hashing import digest

ARRAYS, COPY = ".safetensors", ".copy"
_CHECKSUM = "voxtune.checksum"


@dataclass(frozen=True)
class Cache:
    """A folder of entries, each a few named arrays. Several processes may share it."""

    root: Path
    # What this command has learnt of each audio file, which an import and each dataset of one manifest ask again.
    described: dict[object, tuple[str, dict[str, Any]]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of_user(cls) -> Cache:
        """The cache that all of a user's studies share. It holds patients' features, so it is private."""
        root = Path(os.environ.get("VOXTUNE_CACHE") or platformdirs.user_cache_dir("voxtune")).expanduser()
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(root)

    def get(self, key: str) -> dict[str, Array] | None:
        """The entry, or None if it is absent or damaged."""
        try:
            arrays: dict[str, Array] = load_file(path := self.path(key))
            is_whole = arrays.pop(_CHECKSUM).tobytes() == _checksum(key, arrays)
        except FileNotFoundError, SafetensorError, KeyError, TypeError:
            return None
        mark_used(path)
        return arrays if is_whole else None

    def put(self, key: str, arrays: Mapping[str, Array]) -> None:
        plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        with replacing(self.path(key)) as path:
            save_file(plain | {_CHECKSUM: np.frombuffer(_checksum(key, plain), np.uint8)}, path)

    def drop(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)

    def path(self, key: str, suffix: str = ARRAYS) -> Path:
        return self.root / f"{key[:2]}/{key}{suffix}"


def mark_used(path: Path) -> None:
    """Pruning goes by this time. Many file systems keep no time of access."""
    with suppress(OSError):
        os.utime(path)


def _checksum(key: str, arrays: Mapping[str, Array]) -> bytes:
    names = sorted(arrays)
    return bytes.fromhex(digest(key, names, *(arrays[name] for name in names)))
