"""The sheets of an xlsx file as rows of text."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import python_calamine

from voxtune import limits

FAILURES = (python_calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError)
type Cells = Sequence[Sequence[object]]


def sheets_in(file: Path, where: object) -> dict[str, Callable[[], Cells]]:
    """By name, what reads each. `where` names the file in an error."""
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    limits.check(where, unpacked, limits.SHEET_BYTES, "bytes once it is unpacked", "save the sheet as CSV")
    with file.open("rb") as content:
        book = python_calamine.load_workbook(content)

    def reader(name: str) -> Callable[[], Cells]:
        return lambda: _unmerged(book.get_sheet_by_name(name, load_merged_cells=True), f"{where}: its sheet {name!r}")

    return {name: reader(name) for name in book.sheet_names}


def as_text(rows: Cells) -> Iterator[list[str]]:
    return (list(map(_as_text, row)) for row in rows)


def _unmerged(sheet: python_calamine.CalamineSheet, where: str) -> Cells:
    """A label that is merged down a speaker's rows belongs to each, though only the first holds it."""
    last_row, last_column = sheet.end or (0, 0)
    limits.check_shape(where, last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _as_text(cell: object) -> str:
    """A workbook holds every number as a float, and shows 7.0 as 7."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
