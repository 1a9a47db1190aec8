"""Copying an output folder to S3 and back, in an order that leaves it resumable wherever the copying stops."""

import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path

from voxtune.data import s3
from voxtune.data.lease import NAME as LEASE
from voxtune.data.s3 import S3Path
from voxtune.data.threads import mapped
from voxtune.errors import InputError
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.folder.models import CARD

_NAMES = Folder(Path())
MARKER, LEDGER, _STORE = (path.as_posix() for path in (_NAMES.marker_file, _NAMES.ledger, _NAMES.mlflow_db))
_PASSING = re.compile(r"\.[0-9a-f]{32}.*|.*\.lock|.*\.db-(wal|shm|journal)")

type Stamp = list[int] | None  # changes with a file's content; None if its upload may not have ended


def download(place: S3Path, target: Path, only: Collection[str] | None = None) -> None:
    """Copy the run at `place`, or `only` some of its files, into a new folder. It may still be going on."""
    names = names_of_run(place)
    for group in reversed(_in_order([name for name in names if only is None or name in only])):
        list(mapped(lambda name: s3.get(place / name, target / name), group, s3.THREADS))


def names_of_run(place: S3Path) -> list[str]:
    if MARKER not in (names := stored_names(place)):
        raise InputError(f"{place} is not an output folder of voxtune: it has no {MARKER}")
    return names


def prefix_of(place: S3Path) -> str:
    """As `place / name` spells it, whatever slashes and dots the user has typed."""
    return (place / ".").as_prefix


def stored_names(place: S3Path) -> list[str]:
    prefix = prefix_of(place)
    names = (own.key.removeprefix(prefix) for own in s3.objects(S3Path(place.bucket, prefix)))
    return [name for name in names if name != LEASE and {"", ".", ".."}.isdisjoint(name.split("/"))]


class Uploader:
    """Sends what has changed in `root`. Its `record` of what it has sent is all that it ever deletes."""

    def __init__(self, root: Path, place: S3Path, record: Path) -> None:
        self._root, self._place, self._record = root, place, record
        self._sent: dict[str, Stamp] = json.loads(record.read_text()) if record.exists() else {}

    def take_as_sent(self) -> None:
        self._sent = self._stamps()
        self._save()

    def keep_only(self, stored: Collection[str]) -> None:
        """What has gone from S3 is sent again."""
        self._sent = {name: self._sent[name] for name in stored if name in self._sent}

    def send(self, before_each_step: Callable[[], None], only: Collection[str] | None = None) -> None:
        with tempfile.TemporaryDirectory(dir=self._record.parent) as scratch:
            # First, so that neither database names anything that the other files lack.
            databases = {name: self._stamp(name) for name in (_STORE, LEDGER)}
            copies = {name: self._snapshot(name, Path(scratch)) for name in self._changed(databases, only)}
            stamps = self._stamps() | databases
            changed = self._changed(stamps, only)
            gone = [name for name in self._sent if name not in stamps and only is None]
            self._sent |= dict.fromkeys(changed + gone)
            self._save()

            def upload(name: str) -> None:
                with suppress(FileNotFoundError):  # the next round deletes it
                    s3.put(copies.get(name, self._root / name), self._place / name)
                    self._sent[name] = stamps[name]

            def delete(name: str) -> None:
                s3.delete(self._place / name)
                del self._sent[name]

            try:
                for action, groups in ((upload, _in_order(changed)), (delete, _in_order(gone)[::-1])):
                    for group in groups:
                        before_each_step()
                        list(mapped(action, group, s3.THREADS))
            finally:
                self._save()

    def _changed(self, stamps: dict[str, Stamp], only: Collection[str] | None) -> list[str]:
        return [n for n, stamp in stamps.items() if stamp and stamp != self._sent.get(n) and (not only or n in only)]

    def _stamps(self) -> dict[str, Stamp]:
        paths = (Path(folder, name) for folder, _, names in os.walk(self._root) for name in names)
        names = (path.relative_to(self._root).as_posix() for path in paths if not _PASSING.fullmatch(path.name))
        return {name: self._stamp(name) for name in names}

    def _stamp(self, name: str) -> Stamp:
        stamp = []
        for path in (self._root / name, self._root / f"{name}-wal"):
            with suppress(FileNotFoundError):
                stamp += [(status := path.stat()).st_ino, status.st_size, status.st_mtime_ns]
        return stamp or None

    def _snapshot(self, name: str, scratch: Path) -> Path:
        copy = scratch / Path(name).name
        with closing(sqlite3.connect(self._root / name, timeout=60)) as live, closing(sqlite3.connect(copy)) as target:
            live.backup(target)
        return copy

    def _save(self) -> None:
        with replacing(self._record) as path:
            path.write_text(json.dumps(self._sent))


def _in_order(names: list[str]) -> list[list[str]]:
    """In groups. A file that vouches for others comes after them: a model's card, and the ledger for everything."""

    def rank(name: str) -> int:
        return {MARKER: 0, LEDGER: 4, _STORE: 5}.get(name, {CARD: 2, "MLmodel": 3}.get(name.rpartition("/")[2], 1))

    return [list(group) for _, group in groupby(sorted(names, key=rank), rank)]
