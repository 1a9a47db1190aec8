"""Cells of text as numbers, however a spreadsheet has spelt them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from voxtune.arrays import Floats, Mask
from voxtune.data.metadata import Problem
from voxtune.data.missing import BLANKS
from voxtune.data.sheets import column_name
from voxtune.errors import MOST_PROBLEMS, refuse

_EMPTY = sorted({*BLANKS, ".", "--undefined--"})  # SPSS's and Praat's
_LARGEST = 1e100  # squares and their sums stay finite
_SPACE = "[ '\u00a0\u2019\u202f]"


@dataclass(frozen=True)
class Numbers:
    """Arrays of the shape (rows, columns)."""

    values: Floats  # NaN where a cell is empty or no number
    is_text: Mask
    is_ambiguous: Mask  # `1,234` or `1.234`, where the other cells do not settle it

    def __getitem__(self, columns: Mask) -> Numbers:
        return Numbers(self.values[:, columns], self.is_text[:, columns], self.is_ambiguous[:, columns])

    def problems(self, cells: pd.DataFrame, headers: Mapping[str, str], otherwise: str = "") -> list[Problem]:
        """The label in `cells` of each bad cell's row, and what is wrong with it."""
        problems, bad = [], np.argwhere(self.is_text | self.is_ambiguous)
        if len(bad) > MOST_PROBLEMS:  # then the first of each row
            bad = bad[np.unique(bad[:, 0], return_index=True)[1]]
        for row, column in bad.tolist():
            cell = f"column {headers[cells.columns[column]]!r} holds {str(cells.iat[row, column])[:40]!r}"
            fault = (
                f"which is no finite number; mend or empty the cell{otherwise}"
                if self.is_text[row, column]
                else "whose mark may be decimal or part thousands; save the file with one decimal mark and no other"
            )
            problems.append((cells.index[row], f"{cell}, {fault}"))
        return problems


def read_numbers(cells: pd.DataFrame, doubt_points: bool = False) -> Numbers:
    """With `doubt_points`, as between semicolons, `1.234` is a decimal only if another cell clearly is one."""
    flat = pd.concat([pd.Series(dtype="str"), *(cells[name] for name in cells)], ignore_index=True)
    is_empty = flat.str.lower().isin(_EMPTY).to_numpy()
    values, is_ambiguous = _read(flat.mask(is_empty), doubt_points)
    values = np.where(np.abs(values) < _LARGEST, values + 0.0, np.nan)  # -0.0 and 0.0 must hash alike
    arrays = (values, np.isnan(values) & ~is_empty, is_ambiguous)
    return Numbers(*(array.reshape(cells.shape[::-1]).T for array in arrays))


def numbers_in(rows: pd.DataFrame, names: Sequence[str], where: str = "", doubt_points: bool = False) -> Floats:
    """(rows, names) from the columns with these headers, or an error that names each bad cell."""
    headers = {column_name(name): name for name in names}
    cells = rows[list(headers)].astype("str").apply(lambda column: column.str.strip())
    numbers = read_numbers(cells, doubt_points)
    refuse([f"{where}row {row}: {problem}" for row, problem in numbers.problems(cells, headers)])
    return numbers.values


def _read(cells: pd.Series[str], doubt_points: bool) -> tuple[Floats, Mask]:
    if not doubt_points:
        with suppress(pa.ArrowInvalid):
            return _plain(cells), np.zeros(len(cells), bool)
    cells = cells.str.replace("\u2212", "-")
    by_point, by_comma = (
        cells.str.fullmatch(_pattern(decimal, thousands)).to_numpy(bool) for decimal, thousands in (".,", ",.")
    )
    has_points, has_commas = (by_point & ~by_comma).any(), (by_comma & ~by_point).any()
    # `1,234` and `1.234` fit both. Each is a decimal, unless the file's other cells show the opposite mark.
    with_comma, with_point = (
        by_point & by_comma & cells.str.contains(mark, regex=False).to_numpy(bool) for mark in ",."
    )
    is_ambiguous = with_comma & (has_points or not has_commas) | with_point & (
        has_commas or (doubt_points and not has_points)
    )
    is_comma = by_comma & ~by_point | with_comma
    cells = cells.where(by_point | by_comma).str.replace(_SPACE, "", regex=True)
    plain = cells.str.replace(",", "").mask(is_comma, cells.str.replace(".", "").str.replace(",", "."))
    return _plain(plain), is_ambiguous


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(([{thousands}]|{_SPACE})[0-9]{{3}})+"
    return rf"[+-]?(({whole})([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?"


def _plain(cells: pd.Series[str]) -> Floats:
    return np.asarray(pa.array(cells).cast(pa.float64()))
