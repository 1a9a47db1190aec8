"""A folder's metadata, from any number of files and sheets, and the rows of it that belong to a recording."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxtune.data.audio.files import SUFFIXES
from voxtune.data.metadata import KNOWN
from voxtune.data.places import Place, typed
from voxtune.data.sheets import NoSuchColumnError, Sheet, column_name, read_sheets, tidied
from voxtune.errors import InputError, suggest

_NOT_BY_NAME = ("path", "start", "end")  # in a clinic's sheet these are as likely to be those of a therapy


@dataclass(frozen=True)
class Entry:
    """A row of metadata."""

    sheet: str
    row: int
    key: str
    cells: dict[str, str]
    names: tuple[str, ...]  # of its sheet, file and folder, one of which may be a class's

    @property
    def where(self) -> str:
        return f"{self.sheet} row {self.row}"


def read_entries(files: Sequence[str], sheets: Sequence[str], key: str, columns: Mapping[str, str]) -> list[Entry]:
    """A file or a sheet may be given as CLASS=NAME, which labels its rows."""
    entries, headers = [], set()
    for path, name, sheet, label in _sheets(files, sheets, key):
        headers |= {*sheet.cells}
        cells = sheet.cells.rename(columns={own: f"{own} (metadata)" for own in _NOT_BY_NAME})
        named = {"sex": "gender"} if "sex" not in cells else {}
        named = {new: column_name(old) for new, old in {**named, **columns}.items() if column_name(old) in sheet.cells}
        cells = cells.drop(columns=[column_name(key), *named.values()], errors="ignore")
        cells = cells.assign(**{new: sheet.cells[old] for new, old in named.items()})
        if column_name(key) == "speaker" and "speaker" not in named:
            cells["speaker"] = sheet.cells["speaker"]
        rows = zip(cells.index, sheet.cells[column_name(key)], cells.to_numpy().tolist(), strict=True)
        for row, own_key, values in rows:
            own = {column: tidied(value) for column, value in zip(cells.columns, values, strict=True)}
            if label and not own.get("label"):
                own["label"] = label
            where = f"{path}{f' sheet {name!r}' * bool(name)}"
            names = (label, name, path.stem, path.parent.name)
            entries.append(Entry(where, row, _plain(own_key), own, tuple(map(column_name, filter(None, names)))))
    for new, old in columns.items():
        if column_name(old) not in headers:
            raise InputError(f"the metadata has no column {old!r} to use as {new}; {suggest(old, headers)}")
    return [entry for entry in entries if entry.key]


def _sheets(files: Sequence[str], sheets: Sequence[str], key: str) -> Iterator[tuple[Place, str, Sheet, str]]:
    """Each with its file, its name and the label of its rows."""
    for file in files:
        file_label, text = ("", file) if Path(file).exists() else _labelled(file)
        path = typed(text)
        for label, wanted in map(_labelled, sheets) if sheets and path.suffix.casefold() == ".xlsx" else [("", "")]:
            try:
                found = read_sheets(path, key, wanted or None)
            except NoSuchColumnError as error:
                raise InputError(f"{error} Name the one that says whose a row is, with --key HEADER.") from error
            yield from ((path, name, sheet, label or file_label) for name, sheet in found.items())


def _labelled(text: str) -> tuple[str, str]:
    parts = re.fullmatch(r"([^=/]+)=(.+)", text)
    return (tidied(parts[1]), parts[2]) if parts else ("", text)


def _plain(key: str) -> str:
    """An id, or a file's path without its suffix."""
    text = column_name(key).replace("\\", "/").removeprefix("./")
    stem, suffix = posixpath.splitext(text)
    return stem if suffix in SUFFIXES else text


class Index:
    """The entries by their key. `wanted` are all the keys that will be asked for."""

    def __init__(self, entries: Sequence[Entry], wanted: Collection[str]) -> None:
        # A spreadsheet turns 007 into 7 or 7.0. That is undone, unless the files or one sheet have two of these.
        spellings = defaultdict(set)
        for source, key in [*(("", _plain(key)) for key in wanted), *((own.sheet, own.key) for own in entries)]:
            spellings[source, _as_number(key)].add(key)
        self._distinct = {number for (_, number), own in spellings.items() if len(own) > 1}
        self._entries = defaultdict(list)
        for entry in entries:
            self._entries[self._form(entry.key)].append(entry)
        self.respelt = {key: own.key for key in wanted for own in self[key] if own.key != _plain(key)}

    def __getitem__(self, key: str) -> list[Entry]:
        return self._entries.get(self._form(_plain(key)), [])

    def _form(self, key: str) -> str:
        return key if _as_number(key) in self._distinct else _as_number(key)


def _as_number(key: str) -> str:
    return re.sub(r"^0*([0-9]+)([.,]0*)?$", r"\1", key)


def merged(own: Mapping[str, str], entries: Sequence[Entry]) -> tuple[dict[str, str], set[str]]:
    """The columns of a file's path and of its entries, and the other columns on which these disagree."""
    cells, sources, unsettled = dict(own), dict.fromkeys(own, "its path"), set()
    for entry in entries:
        for name, value in entry.cells.items():
            if not cells.get(name):
                cells[name], sources[name] = value, entry.where
            elif value and not _is_alike(value, cells[name]):
                if name in KNOWN:
                    raise InputError(
                        f"its {name} is {cells[name]!r} by {sources[name]}, and {value!r} by {entry.where}"
                    )
                unsettled.add(name)
    return cells, unsettled


def _is_alike(one: str, other: str) -> bool:
    return _as_number(one.casefold()) == _as_number(other.casefold())
