"""Which of a table's columns are features."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxtune.arrays import Floats, Ints
from voxtune.data.audio.files import SUFFIXES
from voxtune.data.identifiers import holds_identifiers, names_identifiers
from voxtune.data.numbers import Numbers, read_numbers
from voxtune.data.places import Place
from voxtune.data.sheets import Sheet, column_name
from voxtune.errors import InputError, suggest

_TEXT, _FILTERED = "text", "in a filter"
_WITH_UNIT = re.compile(r"[+-]?[0-9][0-9.,]* ?(%|k?hz|db|m?s)", re.IGNORECASE)


@dataclass(frozen=True)
class FeatureColumns:
    cells: pd.DataFrame
    numbers: Numbers
    left_out: dict[str, str]  # the other columns that are no metadata, by header, each with the reason
    descriptive: pd.DataFrame  # those of them that say something about a row, and that the study does not ignore


def choose_features(
    path: Place,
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
    reasons = dict.fromkeys({*filtered} - kept, _FILTERED) | dict.fromkeys(ignored, "ignored")
    cells = sheet.cells[[name for name in others if name not in reasons]]
    numbers, speakers = read_numbers(cells, sheet.delimiter == ";"), pd.factorize(sheet.cells["speaker"])[0]
    for name, values, is_text in zip(cells.columns, numbers.values.T, numbers.is_text.T, strict=True):
        if name not in kept and (
            reason := _no_feature(sheet.headers[name], values, cells[name].array[is_text], speakers)
        ):
            reasons[name] = reason
    is_feature = ~cells.columns.isin(list(reasons))
    left_out = {sheet.headers[name]: reasons[name] for name in others if name in reasons}
    descriptive = sheet.cells[[name for name in others if reasons.get(name) in (_TEXT, _FILTERED)]]
    return FeatureColumns(
        cells.loc[:, is_feature], numbers[is_feature], left_out, descriptive.rename(columns=sheet.headers)
    )


def _named(path: Place, sheet: Sheet, key: str, given: Sequence[str]) -> set[str]:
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
    if any(text.casefold().endswith(SUFFIXES) for text in texts):
        return "names of audio files, which are heard only in a manifest's `path` column"
    return _TEXT if len(texts) else "empty"
