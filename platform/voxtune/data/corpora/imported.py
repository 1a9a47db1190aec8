"""What an importer gives, and finding its file."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from voxtune.data.numbers import read_numbers
from voxtune.data.sheets import Sheet
from voxtune.errors import InputError, refuse


@dataclass(frozen=True)
class Imported:
    table: pd.DataFrame  # metadata as text, then features as numbers
    positive: str
    credit: str
    notes: list[str]  # what was left out and why, and what a user should know


def published_file(source: Path, name: str) -> Path:
    """The source itself, or the file of this name in it or one folder below, as an archive unpacks."""
    if not source.is_dir():
        return source
    found = sorted([*source.glob(name), *source.glob(f"*/{name}")])
    if len(found) != 1:
        raise InputError(f"{source} holds {len(found) or 'no'} {name}; give that file, or the folder that has it")
    return found[0]


def unpublished(sheet: Sheet, published: Container[str]) -> list[str]:
    """A note for each column that a copy has gained."""
    headers = [header for name, header in sheet.headers.items() if name not in published]
    return [f"Left out: the column {header!r}, which is none of the published features." for header in headers]


def features_of(path: Path, cells: pd.DataFrame, headers: dict[str, str]) -> pd.DataFrame:
    numbers = read_numbers(cells)
    refuse([f"{path} row {row}: {problem}" for row, problem in numbers.problems(cells, headers)])
    return pd.DataFrame(numbers.values, cells.index, [headers[name] for name in cells.columns])


def decoded(path: Path, codes: pd.Series[str], what: str, meanings: dict[str, str]) -> pd.Series[str]:
    """A coded column in words."""
    plain = codes.str.replace(r"[.,]0*$", "", regex=True)
    wrong = codes[~plain.isin(list(meanings))]
    known = " or ".join(meanings)
    refuse([f"{path} row {row}: the {what} is {code!r}, where the corpus has {known}" for row, code in wrong.items()])
    return plain.map(meanings)


def numbered(path: Path, ids: pd.Series[str]) -> pd.Series[str]:
    """Subjects' numbers in one spelling."""
    number = ids.str.extract(r"^0*([0-9]+)(?:[.,]0*)?$")[0]
    refuse([f"{path} row {row}: the subject {text!r} is not a number" for row, text in ids[number.isna()].items()])
    return number
