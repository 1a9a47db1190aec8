"""A table of features as a corpus. Each row stands for a recording."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from voxtune.arrays import Floats
from voxtune.data.corpus import Corpus, TableFeatures
from voxtune.data.metadata import KNOWN, check_rows, read_described
from voxtune.data.numbers import read_numbers
from voxtune.data.selection import Filter, select
from voxtune.data.sheets import Sheet, column_name
from voxtune.errors import InputError, refuse, suggest
from voxtune.hashing import digest

_METADATA = (*KNOWN, "start", "end")
_IDENTIFIER = re.compile(r"(.*[ _.-])?id|index|level_0|unnamed: \d+|__index_level_\d+__")
_LEAST_NUMBERED = 10
_VALUES_OF_A_COPY = 4


def load_table(
    path: Path,
    *,
    columns: Mapping[str, str],
    labelled: Filter,
    unlabelled: Filter | None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    sheet: str | None = None,
) -> Corpus:
    """Read a table, choose its feature columns and select its rows."""
    read = read_described(path, ("speaker", "label"), columns, sheet)
    table, headers = read.cells, read.headers
    metadata = {*_METADATA, *map(column_name, columns.values())}
    ignored, kept = (_named(path, read, key, given) for key, given in (("ignore", ignore), ("keep", keep)))
    if clash := sorted(kept & (metadata | ignored)):
        raise InputError(f"{path}: `keep` names {headers[clash[0]]!r}, which is metadata or ignored; remove it there")
    filtered = {*map(column_name, [*labelled, *(unlabelled or {})])} - kept
    left_out = {name: "ignored" if name in ignored else "in a filter" for name in (ignored | filtered) - metadata}
    candidates = table[[name for name in headers if name not in metadata and name not in left_out]]
    numbers = read_numbers(candidates)
    speakers = pd.factorize(table["speaker"])[0]
    for name, values, is_text in zip(candidates, numbers.values.T, numbers.is_text.T, strict=True):
        if name not in kept and (reason := _no_feature(str(name), values, is_text.any(), speakers)):
            left_out[str(name)] = reason
    is_feature = ~candidates.columns.isin(list(left_out))
    candidates, numbers = candidates.loc[:, is_feature], numbers[is_feature]
    check_rows(path, table, numbers.problems(candidates, headers))
    if candidates.empty:
        raise InputError(
            f"{path} has no column of numbers to use as features, and a manifest of recordings needs a 'path' "
            "column. Add either, or name the files' column in a study: `manifest: FILE, columns: {path: HEADER}`."
        )

    about = table.drop(columns=candidates.columns.difference(list(map(column_name, [*labelled, *(unlabelled or {})]))))
    hashes = pd.Series(list(map(digest, numbers.values)), table.index)
    # A header is never upper case, so this one is free.
    chosen = select(path, about.assign(HASH=hashes), labelled, unlabelled, order=["speaker", "HASH", "label"])
    places = table.index.get_indexer(pd.Index(chosen.rows["row"]))
    values, names = numbers.values[places], [headers[name] for name in candidates.columns]
    _refuse_labels(path, values[: chosen.n_scored], chosen.rows["label"][: chosen.n_scored], names, kept)
    links = _links(numbers.values, hashes, table["speaker"])
    recordings = chosen.rows.drop(columns="path", errors="ignore").assign(
        item=places.astype(str), content_hash=links.to_numpy()[places], seconds=0.0
    )
    rest = table.index.difference(pd.Index(chosen.rows["row"]))
    others = list(zip(table["speaker"][rest], links[rest], strict=True))
    reasons = {header: left_out[name] for name, header in headers.items() if name in left_out}
    return Corpus(path, recordings, chosen.n_scored, chosen.classes, 0, others, TableFeatures(names, values, reasons))


def _named(path: Path, sheet: Sheet, key: str, given: Sequence[str]) -> set[str]:
    for header in given:
        if column_name(header) not in sheet.headers:
            raise InputError(f"{path}: `{key}` names the unknown column {header!r}; {suggest(header, sheet.headers)}")
    return set(map(column_name, given))


def _no_feature(name: str, values: Floats, has_text: bool, speakers: np.ndarray) -> str | None:
    """Rows are often sorted by class, so that a column which numbers them, or their speakers, tells the label."""
    if np.isnan(values).all():
        return "text" if has_text else "empty"
    if _IDENTIFIER.fullmatch(name):
        return "identifiers"
    if (values == values.round()).all():
        distinct, place = np.unique(values, return_inverse=True)
        counts_up = len(distinct) >= _LEAST_NUMBERED and np.ptp(distinct) == len(distinct) - 1
        if counts_up and (len(distinct) == len(values) or _recodes(place, speakers)):
            return "identifiers"
    return None


def _recodes(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether each value goes with one code, and each code with one value."""
    own = np.unique(values, return_inverse=True)[1]
    return bool(own.max() + 1 == len(np.unique(codes)) == len(np.unique(own * (codes.max() + 1) + codes)))


def _refuse_labels(path: Path, values: Floats, labels: "pd.Series[str]", names: list[str], kept: set[str]) -> None:
    codes = pd.factorize(labels)[0]
    copies = [name for name, column in zip(names, values.T, strict=True) if _recodes(column, codes)]
    refuse(
        [
            f"{path}: column {name!r} is the label in another form, so every method would score perfectly. "
            f"In a study, list it under `ignore`, or under `keep` if it is a real feature."
            for name in copies
            if column_name(name) not in kept
        ]
    )


def _links(values: Floats, hashes: "pd.Series[str]", speakers: "pd.Series[str]") -> "pd.Series[str]":
    """Equal for rows that are copies. Rows of a few small whole numbers are equal by chance, and link no speakers."""
    telling = np.sort(np.where((values != values.round()) | (np.abs(values) > 10), values, np.nan), axis=1)
    n_different = 1 + (np.diff(telling, axis=1) > 0).sum(axis=1)
    return hashes.where(n_different >= _VALUES_OF_A_COPY, hashes + speakers)
