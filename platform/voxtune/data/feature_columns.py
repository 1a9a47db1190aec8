"""Which of a table's columns are features. One that tells the label by another way must never be."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from voxtune.arrays import Array, Floats, Ints
from voxtune.data.numbers import Numbers, read_numbers
from voxtune.data.sheets import Sheet, column_name
from voxtune.errors import InputError, refuse, suggest

_IDENTIFIER = re.compile(r"(.*[ _.-])?id|index|level_0|unnamed: \d+|__index_level_\d+__")
_LEAST_NUMBERED = 10
_WITH_UNIT = r"[+-]?[0-9][0-9.,]* ?(%|k?hz|db|m?s)"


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
    numbers, speakers = read_numbers(cells), pd.factorize(sheet.cells["speaker"])[0]
    for name, values, is_text in zip(cells.columns, numbers.values.T, numbers.is_text.T, strict=True):
        if name not in kept and (reason := _no_feature(name, values, cells[name].array[is_text], speakers)):
            reasons[name] = reason
    is_feature = ~cells.columns.isin(list(reasons))
    left_out = {sheet.headers[name]: reasons[name] for name in others if name in reasons}
    return FeatureColumns(cells.loc[:, is_feature], numbers[is_feature], left_out)


def refuse_labels(path: Path, values: Floats, labels: Ints, names: list[str], keep: Sequence[str]) -> None:
    kept = set(map(column_name, keep))
    refuse(
        [
            f"{path}: column {name!r} is the label in another form, so every method would score perfectly. "
            "In a study, list it under `ignore`, or under `keep` if it is a real feature."
            for name, column in zip(names, values.T, strict=True)
            if column_name(name) not in kept and _recodes(column, labels)
        ]
    )


def _named(path: Path, sheet: Sheet, key: str, given: Sequence[str]) -> set[str]:
    for header in given:
        if column_name(header) not in sheet.headers:
            raise InputError(f"{path}: `{key}` names the unknown column {header!r}; {suggest(header, sheet.headers)}")
    return set(map(column_name, given))


def _no_feature(name: str, values: Floats, texts: Collection[str], speakers: Ints) -> str | None:
    """Rows are often sorted by class, so that a column which numbers them, or their speakers, tells the label."""
    if _IDENTIFIER.fullmatch(name):
        return "identifiers"
    if np.isnan(values).all():
        if any(re.fullmatch(_WITH_UNIT, text, re.IGNORECASE) for text in texts):
            return None  # a feature that the user must mend
        return "text" if len(texts) else "empty"
    if (values == values.round()).all():
        distinct = np.unique(values)
        counts_up = len(distinct) >= _LEAST_NUMBERED and np.ptp(distinct) == len(distinct) - 1
        if counts_up and (len(distinct) == len(values) or _recodes(values, speakers)):
            return "identifiers"
    return None


def _recodes(values: Array, codes: Ints) -> bool:
    """Whether each value goes with one code, and each code with one value."""
    own = np.unique(values, return_inverse=True)[1]
    return bool(own.max() == codes.max() == len(np.unique(own * (codes.max() + 1) + codes)) - 1)
