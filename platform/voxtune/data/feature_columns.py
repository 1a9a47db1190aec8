"""Which of a table's columns are features."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from voxtune.arrays import Floats, Ints
from voxtune.data.corpus import Corpus, TableFeatures
from voxtune.data.giveaways import holds_identifiers, marks_class, names_identifiers
from voxtune.data.numbers import Numbers, read_numbers
from voxtune.data.sheets import Sheet, column_name
from voxtune.errors import InputError, refuse, suggest

_WITH_UNIT = re.compile(r"[+-]?[0-9][0-9.,]* ?(%|k?hz|db|m?s)", re.IGNORECASE)
_AUDIO = re.compile(r"\.(wav|flac|ogg|mp3|nsp)$", re.IGNORECASE)


@dataclass(frozen=True)
class FeatureColumns:
    cells: pd.DataFrame
    numbers: Numbers
    left_out: dict[str, str]  # the other columns that are no metadata, by header, each with the reason


def choose_features(
    path: Path,
    sheet: Sheet,
    metadata: Collection[str],
    filtered: Collection[str],
    ignore: Sequence[str],
    keep: Sequence[str],
) -> FeatureColumns:
    """`metadata` and `filtered` are column names; `ignore` and `keep` are the study's."""
    ignored, kept = _named(path, sheet, "ignore", ignore), _named(path, sheet, "keep", keep)
    if clash := sorted(kept & {*metadata, *ignored}):
        raise InputError(f"{path}: `keep` names {sheet.headers[clash[0]]!r}, which is metadata or ignored; remove it")
    others = [name for name in sheet.headers if name not in metadata]
    reasons = dict.fromkeys({*filtered} - kept, "in a filter") | dict.fromkeys(ignored, "ignored")
    cells = sheet.cells[[name for name in others if name not in reasons]]
    numbers, speakers = read_numbers(cells, sheet.delimiter == ";"), pd.factorize(sheet.cells["speaker"])[0]
    for name, values, is_text in zip(cells.columns, numbers.values.T, numbers.is_text.T, strict=True):
        if name not in kept and (
            reason := _no_feature(sheet.headers[name], values, cells[name].array[is_text], speakers)
        ):
            reasons[name] = reason
    is_feature = ~cells.columns.isin(list(reasons))
    left_out = {sheet.headers[name]: reasons[name] for name in others if name in reasons}
    return FeatureColumns(cells.loc[:, is_feature], numbers[is_feature], left_out)


def refuse_labels(corpus: Corpus, features: TableFeatures, keep: Sequence[str]) -> None:
    kept, values, speakers = set(map(column_name, keep)), features.values[: corpus.n_scored], corpus.speakers
    marked = {
        features.names[column]: name
        for label, name in enumerate(corpus.classes)
        for column in np.flatnonzero(marks_class(values, corpus.labels == label, speakers[: corpus.n_scored]))
    }
    refuse(
        [
            f"{corpus.path}: column {header!r} gives the label away, since one value, or being empty, sets the class "
            f"{name!r} apart. In a study, list it under `ignore`, or under `keep` if it is a feature of the voice."
            for header, name in marked.items()
            if column_name(header) not in kept
        ]
    )


def _named(path: Path, sheet: Sheet, key: str, given: Sequence[str]) -> set[str]:
    for header in given:
        if column_name(header) not in sheet.headers:
            raise InputError(f"{path}: `{key}` names the unknown column {header!r}; {suggest(header, sheet.headers)}")
    return set(map(column_name, given))


def _no_feature(header: str, values: Floats, texts: Collection[str], speakers: Ints) -> str | None:
    if names_identifiers(header) or holds_identifiers(values, speakers):
        return "identifiers"
    # Numbers with a unit are a feature, which the user must mend.
    if not np.isnan(values).all() or any(_WITH_UNIT.fullmatch(text) for text in texts):
        return None
    if any(_AUDIO.search(text) for text in texts):
        return "names of audio files, which are heard only in a manifest's `path` column"
    return "text" if len(texts) else "empty"
