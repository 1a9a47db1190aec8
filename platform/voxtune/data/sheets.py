"""Reading a CSV, TSV, xlsx or Parquet file as cells of text, for manifests and tables alike."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import python_calamine
from pyarrow import parquet

from voxtune.errors import InputError, refuse, some, suggest

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_HEADER_WITHIN_ROWS = 20
Row = tuple[int, list[str]]  # its number in the file, and its cells


class NoSuchColumnError(InputError):
    """No row near the top of the file has the column by which its header is known."""


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame  # text, indexed by the row's number in the file; columns by `column_name`
    headers: dict[str, str]  # each column as the file spells it
    delimiter: str = ""  # of a text file
    short_rows: Sequence[int] = ()  # which were padded to the header's width


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def column_name(header: str) -> str:
    return tidied(header).casefold()


def read_sheet(path: Path, key: str, sheet: str | None = None) -> Sheet:
    """The header is the first row that has the column `key`. In a workbook that tells the sheet too."""
    return _opened(path, key, sheet)()


def has_column(path: Path, key: str) -> bool:
    try:
        _opened(path, key, None)
    except NoSuchColumnError:
        return False
    return True


def read_text(path: Path) -> str:
    with _reading(path):
        return path.read_text(encoding="utf-8-sig")


def split_rows(path: Path, lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield skipped + reader.line_num, list(map(str.strip, row))
    except csv.Error as error:
        raise InputError(f"{path} row {skipped + reader.line_num}: {error}; check its quotes") from error


def _opened(path: Path, key: str, sheet: str | None) -> Callable[[], Sheet]:
    """Find the header, and give what reads the rest."""
    suffix = path.suffix.lower()
    if sheet is not None and suffix != ".xlsx":
        raise InputError(f"{path} is no workbook (.xlsx), so it has no sheets; remove `sheet`")
    if suffix == ".parquet":
        return partial(_from_parquet, path, _parquet_table(path, key))
    if suffix == ".xlsx":
        return partial(_from_rows, path, _workbook_rows(path, key, sheet))
    return partial(_from_rows, path, *_text_rows(path, key))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (python_calamine.CalamineError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as {path.suffix} ({error}); save it again") from error


def _has(cells: Iterable[str], key: str) -> bool:
    return column_name(key) in [column_name(cell.strip().strip('"')) for cell in cells]


def _lacking(path: Path, key: str, tops: Iterable[list[str]]) -> NoSuchColumnError:
    widest = max(([cell for cell in row if cell] for row in tops), key=len, default=[])
    return NoSuchColumnError(f"{path} has no {key!r} column (it has {some([c[:40] for c in widest], 8) or 'none'}).")


def _text_rows(path: Path, key: str) -> tuple[Iterator[Row], str]:
    lines = read_text(path).split("\n")
    tops = [(start, mark) for start in range(min(len(lines), _HEADER_WITHIN_ROWS)) for mark in ",;\t|"]
    for start, delimiter in tops:
        if _has(lines[start].split(delimiter), key):
            return split_rows(path, (f"{line}\n" for line in lines[start:]), delimiter, start), delimiter
    raise _lacking(path, key, (lines[0].strip().split(mark) for start, mark in tops if start == 0))


def _workbook_rows(path: Path, key: str, wanted: str | None) -> Iterator[Row]:
    with _reading(path), path.open("rb") as file:
        book = python_calamine.load_workbook(file)
        names = [name for name in book.sheet_names if wanted is None or column_name(name) == column_name(wanted)]
        if wanted is not None and not names:
            raise InputError(f"{path} has no sheet {wanted!r}; {suggest(wanted, book.sheet_names)}")
        sheets = {name: _unmerged(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    tops = {name: [list(map(_as_text, row)) for row in rows[:_HEADER_WITHIN_ROWS]] for name, rows in sheets.items()}
    starts = {name: own[0] for name, top in tops.items() if (own := [n for n, r in enumerate(top) if _has(r, key)])}
    if not starts:
        raise _lacking(path, key, (row for top in tops.values() for row in top))
    if len(starts) > 1:
        raise InputError(
            f"{path} has a {key!r} column on the sheets {some(list(starts))}; name one in the study: `sheet: NAME`"
        )
    ((name, start),) = starts.items()
    return ((number, list(map(_as_text, row))) for number, row in islice(enumerate(sheets[name], 1), start, None))


def _unmerged(sheet: python_calamine.CalamineSheet) -> Sequence[Sequence[object]]:
    """A label that is merged down a speaker's rows belongs to each, though only the first holds it."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _as_text(cell: object) -> str:
    """A workbook holds every number as a float, and shows 7.0 as 7."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _from_rows(path: Path, rows: Iterator[Row], delimiter: str = "") -> Sheet:
    _, header = next(rows)
    width = max(place for place, cell in enumerate(["", *header]) if cell)
    numbers, cells, too_long, short = [], [], [], []
    for number, row in rows:
        if any(row[len(header) :]):
            too_long.append(f"{path} row {number}: more cells than the header's {width}; quote cells with delimiters")
        elif any(row) and row != header:
            numbers.append(number)
            if 1 < len(row) < width:  # a single cell is a footnote
                short.append(number)
            cells.append(pa.array(row[:width] + [""] * (width - len(row)), pa.large_string()))  # a fifth of the memory
    refuse(too_long)
    flat = pd.array(pa.chunked_array(cells, pa.large_string()).combine_chunks(), dtype="str")
    sheet = _sheet(path, header[:width], [flat[place::width] for place in range(width)], numbers)
    return replace(sheet, delimiter=delimiter, short_rows=short)


def _parquet_table(path: Path, key: str) -> pa.Table:
    with _reading(path), path.open("rb") as file:
        table = parquet.ParquetFile(file).read()
    if not _has(table.column_names, key):
        raise _lacking(path, key, [table.column_names])
    return table


def _from_parquet(path: Path, table: pa.Table) -> Sheet:
    columns = [pd.Series(_as_strings(column), dtype="str").fillna("").str.strip().array for column in table.columns]
    return _sheet(path, table.column_names, columns, list(range(1, len(table) + 1)))


def _as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists and bytes have no form as text, so their type stands in, and the column is left out like any text."""
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        return pa.chunked_array([pa.repeat(str(column.type), len(column))])


def _sheet(path: Path, header: list[str], columns: list[pd.api.extensions.ExtensionArray], rows: list[int]) -> Sheet:
    names = [column_name(cell) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}; rename one")
    if not rows:
        raise InputError(f"{path} has a header but no recordings")
    cells = pd.DataFrame({name: column for name, column in zip(names, columns, strict=True) if name}, index=rows)
    return Sheet(cells, {name: cell.strip() for name, cell in zip(names, header, strict=True) if name})
