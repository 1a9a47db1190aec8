"""What an importer of a table gives, and finding its file."""

from collections.abc import Container
from dataclasses import dataclass

import pandas as pd

from voxtune.data.numbers import read_numbers
from voxtune.data.places import Place, files_under, is_folder
from voxtune.data.sheets import Sheet
from voxtune.errors import InputError, refuse


@dataclass(frozen=True)
class Imported:
    table: pd.DataFrame  # metadata as text, then features as numbers
    positive: str
    credit: str
    notes: list[str]  # what was left out and why, and what a user should know


def published_file(source: Place, name: str) -> Place:
    """The source itself, or the file of this name in it or one folder below, as an archive unpacks."""
    if not is_folder(source):
        return source
    found = [own for path, own in files_under(source).items() if own.name == name and path.count("/") < 2]
    if len(found) != 1:
        raise InputError(f"{source} holds {len(found) or 'no'} {name}; give that file, or the folder that has it")
    return found[0]


def unpublished(sheet: Sheet, published: Container[str]) -> list[str]:
    """A note for each column that a copy has gained."""
    headers = [header for name, header in sheet.headers.items() if name not in published]
    return [f"Left out: the column {header!r}, which is none of the published features." for header in headers]


def features_of(path: Place, cells: pd.DataFrame, headers: dict[str, str]) -> pd.DataFrame:
    numbers = read_numbers(cells)
    refuse([f"{path} row {row}: {problem}" for row, problem in numbers.problems(cells, headers)])
    return pd.DataFrame(numbers.values, cells.index, [headers[name] for name in cells.columns])


def decoded(path: Place, codes: pd.Series[str], what: str, meanings: dict[str, str]) -> pd.Series[str]:
    """A coded column in words."""
    plain = codes.str.replace(r"[.,]0*$", "", regex=True)
    wrong = codes[~plain.isin(list(meanings))]
    known = " or ".join(meanings)
    refuse([f"{path} row {row}: the {what} is {code!r}, where the corpus has {known}" for row, code in wrong.items()])
    return plain.map(meanings)


def numbered(path: Place, ids: pd.Series[str], what: str = "subject") -> pd.Series[str]:
    """Subjects' numbers in one spelling."""
    number = ids.str.extract(r"^0*([0-9]+)(?:[.,]0*)?$")[0]
    refuse([f"{path} row {row}: the {what} {text!r} is not a number" for row, text in ids[number.isna()].items()])
    return number
