"""Arrays on disk, addressed by a digest of all that went into them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from voxtune.arrays import Array
from voxtune.files import replacing


@dataclass(frozen=True)
class Cache:
    """A folder of entries, each a few named arrays. Several processes may share it."""

    root: Path

    @classmethod
    def of_user(cls) -> Cache:
        """The cache that all of a user's studies share. It holds patients' features, so it is private."""
        root = Path(os.environ.get("VOXTUNE_CACHE") or platformdirs.user_cache_dir("voxtune"))
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(root)

    def get(self, key: str) -> dict[str, Array] | None:
        """The entry, or None if it is absent or damaged."""
        try:
            return load_file(self._path(key))
        except FileNotFoundError, SafetensorError:
            return None

    def put(self, key: str, arrays: Mapping[str, Array]) -> None:
        with replacing(self._path(key)) as path:
            save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, path)

    def drop(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.root / key[:2] / f"{key}.safetensors"
