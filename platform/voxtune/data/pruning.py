"""Measuring the cache, and keeping it within a size."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ByteSize, TypeAdapter

from voxtune.data.cache import ARRAYS, COPY, Cache
from voxtune.errors import InputError
from voxtune.files import replacing

_LIMIT = "voxtune-limit"
# $VOXTUNE_CACHE may name a folder that holds other files too. A leading dot marks a write that never ended.
_OWN = re.compile(rf"\.?[0-9a-f]{{32}}({re.escape(ARRAYS)}|{re.escape(COPY)})")


@dataclass(frozen=True)
class Usage:
    folder: Path
    files: int
    bytes: int  # on the disk, in whole blocks
    limit: int | None

    def __str__(self) -> str:
        limit = "no limit" if self.limit is None else f"a limit of {_spelt(self.limit)}"
        return f"{self.folder}: {_spelt(self.bytes)} in {self.files} files, with {limit}"


@contextmanager
def user_cache() -> Iterator[Cache]:
    """For one command. It is pruned only afterwards, since a run reads its entries again."""
    cache = Cache.of_user()
    limit = limit_of(cache)
    try:
        yield cache
    finally:
        if limit is not None:
            prune(cache, limit)


def set_limit(cache: Cache, limit: int | str) -> None:
    """`limit` is a count of bytes, a size such as `20GB`, or `none`."""
    if str(limit).casefold() == "none":
        (cache.root / _LIMIT).unlink(missing_ok=True)
        return
    size = _bytes_in(str(limit), "the cache's limit")
    with replacing(cache.root / _LIMIT) as path:
        path.write_text(str(size))


def limit_of(cache: Cache) -> int | None:
    path = cache.root / _LIMIT
    return _bytes_in(path.read_text(errors="replace"), f"the limit in {path}") if path.exists() else None


def prune(cache: Cache, most_bytes: int | None) -> Usage:
    """Delete the files that have gone longest without use, until the others fit."""
    files = sorted(_files(cache))
    total = sum(size for _, size, _ in files)
    files.reverse()
    while files and most_bytes is not None and (total > most_bytes or not most_bytes):
        _, size, path = files.pop()
        Path(path).unlink(missing_ok=True)
        total -= size
    return Usage(cache.root, len(files), total, limit_of(cache))


def _files(cache: Cache) -> list[tuple[float, int, str]]:
    """Each one's last use, size and path."""
    found = []
    for folder in cache.root.glob("[0-9a-f][0-9a-f]/"):
        for file in filter(lambda file: _OWN.fullmatch(file.name), os.scandir(folder)):
            try:
                found.append((file.stat().st_mtime, 512 * file.stat().st_blocks, file.path))
            except FileNotFoundError:  # another process has renamed or pruned it
                continue
    return found


def _bytes_in(text: str, what: str) -> int:
    size = re.sub(r"(?<=[kmgt])$", "B", text.strip(), flags=re.IGNORECASE)
    if re.fullmatch(r"[0-9]+(\.[0-9]+)? ?(([kmgt]i?)?b)?", size, re.IGNORECASE):  # pydantic would read `1,5GB` as 1
        return int(TypeAdapter(ByteSize).validate_python(size))
    raise InputError(f"{what} is {text!r}; give a size such as 500MB or 1.5GB, or none")


def _spelt(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")
