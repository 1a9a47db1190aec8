"""The columns that say whose a row is and what it shows, in a manifest or a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from voxtune.data.missing import MISSING_MARKS
from voxtune.data.places import Place
from voxtune.data.sheets import NoSuchColumnError, Sheet, column_name, read_sheet, tidied
from voxtune.errors import InputError, some, suggest

KNOWN = ("path", "speaker", "label", "session", "task", "sex", "age", "fold", "start", "end")
type Problem = tuple[int, str]  # a row's number, and what is wrong with it


def read_described(path: Place, required: Sequence[str], columns: Mapping[str, str], sheet: str | None) -> Sheet:
    """A sheet with its metadata under voxtune's names. `columns` maps these names to headers."""
    try:
        read = read_sheet(path, columns.get(required[0], required[0]), sheet)
    except NoSuchColumnError as error:
        raise InputError(f"{error} {_advice(required[0])}") from error
    table = read.cells
    for name, header in columns.items():
        if column_name(header) not in table:
            hint = suggest(header, table.columns)
            raise InputError(f"{path} has no column {header!r} to use as {name}; {hint}")
    table = table.assign(**{name: table[column_name(header)] for name, header in columns.items()})
    for name in required:
        if name not in table:
            raise InputError(f"{path} has no {name!r} column (it has {some(list(table.columns), 12)}). {_advice(name)}")
    for name in {"speaker", "session", "label"} & set(table.columns):
        table[name] = table[name].map(tidied)
    table["label"] = one_spelling(table["label"])
    return replace(read, cells=table)


def _advice(name: str) -> str:
    return f"Add one, or name it in a study: `columns: {{{name}: HEADER}}`."


def nameless(table: pd.DataFrame) -> list[Problem]:
    fault = "the speaker is empty; folds keep speakers apart, so each row needs one"
    return [(row, fault) for row in table.index[table["speaker"] == ""]]


def doubts_in(table: pd.DataFrame) -> list[Problem]:
    """The rows whose speaker or label could be read in two ways."""
    labels = table.reindex(columns=["label"], fill_value="")["label"]
    marks = labels[labels.str.casefold().isin(MISSING_MARKS)]
    return _lookalikes(table) + [
        (row, f"is the label {label!r} a class? Empty it if unlabelled, or rename it")
        for row, label in zip(marks.index, marks, strict=True)
    ]


def _lookalikes(table: pd.DataFrame) -> list[Problem]:
    """`p1` and `P1`, or `12` and a spreadsheet's `12.0`. One person taken for two would be a leak."""
    problems = []
    for column in {"speaker", "label", "fold"} & set(table.columns):
        first: dict[str, str] = {}
        for row, text in table[column].drop_duplicates().reset_index().to_numpy():
            plain = re.sub(r"(?<=.)[.,]0*$", "", unicodedata.normalize("NFKC", text).casefold())
            if first.setdefault(plain, text) != text:
                problems.append((row, f"is {column} {text!r} the same as {first[plain]!r}? Respell one of them"))
    return problems


def one_spelling(labels: pd.Series[str]) -> pd.Series[str]:
    """`Healthy` and `healthy` are one class, under its commonest spelling."""
    counts = Counter(labels)
    commonest = {text.casefold(): text for text in sorted(counts, key=lambda text: (counts[text], text))}
    return labels.map(lambda text: commonest[text.casefold()])
