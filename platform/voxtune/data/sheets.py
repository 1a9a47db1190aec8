"""Reading a CSV, TSV, xlsx or Parquet file as cells of text, for manifests and tables alike."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from voxtune import limits
from voxtune.data import workbooks
from voxtune.data.places import Place, local, reading
from voxtune.errors import InputError, refuse, some, suggest

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
OTHER_WORKBOOKS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".sav")
_HEADER_WITHIN_ROWS = 20
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF])  # in pasted text
Row = tuple[int, list[str]]  # its number in the file, and its cells


class NoSuchColumnError(InputError):
    """No row near the top of the file has the column by which its header is known."""


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame  # text, indexed by the row's number in the file; columns by `column_name`
    headers: dict[str, str]  # each column as the file spells it
    delimiter: str = ""  # of a text file
    short_rows: Sequence[int] = ()  # which were padded to the header's width

    @property
    def shifted(self) -> list[tuple[int, str]]:
        """The short rows as faults, which they are where a number could land in another's column."""
        return [(row, "it has fewer cells than the header, so some may have shifted") for row in self.short_rows]


def tidied(text: str) -> str:
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE))).split())


def column_name(header: str) -> str:
    return tidied(header).casefold()


def read_sheet(path: Place, key: str, sheet: str | None = None) -> Sheet:
    """The header is the first row that has the column `key`. In a workbook that tells the sheet too."""
    if len(found := _opened(path, key, sheet)) > 1:
        raise InputError(
            f"{path} has a {key!r} column on the sheets {some(list(found))}; name one in the study: `sheet: NAME`"
        )
    return next(iter(found.values()))()


def read_sheets(path: Place, key: str, sheet: str | None = None) -> dict[str, Sheet]:
    """By name, each sheet that has the column `key`. A file that is no workbook has one, without a name."""
    return {name: read() for name, read in _opened(path, key, sheet).items()}


def has_column(path: Place, key: str) -> bool:
    try:
        _opened(path, key, None)
    except NoSuchColumnError:
        return False
    return True


def read_text(path: Place, most_bytes: int = limits.SHEET_BYTES) -> str:
    with _reading(path):
        return local(path, most_bytes).read_text(encoding="utf-8-sig")


def split_rows(path: Place, lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield skipped + reader.line_num, list(map(str.strip, row))
    except csv.Error as error:
        raise InputError(f"{path} row {skipped + reader.line_num}: {error}; check its quotes") from error


def _opened(path: Place, key: str, sheet: str | None) -> dict[str, Callable[[], Sheet]]:
    """Find each sheet's header, and give what reads the rest."""
    suffix = path.suffix.lower()
    if suffix in OTHER_WORKBOOKS:
        raise InputError(f"{path} is in a format that voxtune does not read; save it as .xlsx or .csv")
    if sheet is not None and suffix != ".xlsx":
        raise InputError(f"{path} is no workbook (.xlsx), so it has no sheets; remove `sheet`")
    if suffix == ".parquet":
        return {"": partial(_from_parquet, path, _parquet_table(path, key))}
    if suffix == ".xlsx":
        return {name: partial(_from_rows, path, rows) for name, rows in _workbook_rows(path, key, sheet).items()}
    return {"": partial(_from_rows, path, *_text_rows(path, key))}


@contextmanager
def _reading(path: Place) -> Iterator[None]:
    try:
        with reading(path):
            yield
    except (*workbooks.FAILURES, pa.ArrowException) as error:
        if isinstance(error, UnicodeDecodeError) and path.suffix.lower() not in (".xlsx", ".parquet"):
            raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
        raise InputError(f"{path} cannot be read as {path.suffix} ({error}); save it again") from error


def _has(cells: Iterable[str], key: str) -> bool:
    return column_name(key) in [column_name(cell.strip().strip('"')) for cell in cells]


def _header_among(rows: Sequence[list[str]], key: str) -> int | None:
    """The first that has the key. One with nothing else may be a title."""
    found = [place for place, row in enumerate(rows) if _has(row, key)]
    return min(found, key=lambda place: sum(bool(cell.strip()) for cell in rows[place]) == 1, default=None)


def _lacking(path: Place, key: str, tops: Iterable[list[str]]) -> NoSuchColumnError:
    widest = max(([cell for cell in row if cell] for row in tops), key=len, default=[])
    return NoSuchColumnError(f"{path} has no {key!r} column (it has {some([c[:40] for c in widest], 8) or 'none'}).")


def _text_rows(path: Place, key: str) -> tuple[Iterator[Row], str]:
    text = read_text(path)
    limits.check_shape(path, text.count("\n"), 1)
    lines = text.split("\n")
    tops = [(start, mark) for start in range(min(len(lines), _HEADER_WITHIN_ROWS)) for mark in ",;\t|"]
    for start, delimiter in tops:
        limits.check_shape(path, 1, lines[start].count(delimiter) + 1)
    rows = [lines[start].split(delimiter) for start, delimiter in tops]
    if (place := _header_among(rows, key)) is not None:
        start, delimiter = tops[place]
        limits.check_shape(path, len(lines) - lines.count(""), len(rows[place]))
        return split_rows(path, (f"{line}\n" for line in lines[start:]), delimiter, start), delimiter
    raise _lacking(path, key, (lines[0].strip().split(mark) for start, mark in tops if start == 0))


def _workbook_rows(path: Place, key: str, wanted: str | None) -> dict[str, Iterator[Row]]:
    with _reading(path):
        readers = workbooks.sheets_in(local(path, limits.SHEET_BYTES), path)
        names = [name for name in readers if wanted is None or column_name(name) == column_name(wanted)]
        if wanted is not None and not names:
            raise InputError(f"{path} has no sheet {wanted!r}; {suggest(wanted, readers)}")
        sheets = {name: readers[name]() for name in names}
    tops = {name: list(workbooks.as_text(rows[:_HEADER_WITHIN_ROWS])) for name, rows in sheets.items()}
    starts = {name: start for name, top in tops.items() if (start := _header_among(top, key)) is not None}
    if not starts:
        raise _lacking(path, key, (row for top in tops.values() for row in top))
    return {name: _from_header(sheets[name], start, key) for name, start in starts.items()}


def _from_header(sheet: workbooks.Cells, start: int, key: str) -> Iterator[Row]:
    """Where the key is merged down a header of two rows, the lower has the names, and the upper their groups."""
    rows = islice(enumerate(workbooks.as_text(sheet), 1), start, None)
    number, header = next(rows)
    below = list(islice(rows, 1))
    if below and any(_has([upper], key) and upper == lower for upper, lower in zip(header, below[0][1], strict=True)):
        number, header = number + 1, [lower or upper for upper, lower in zip(header, below.pop()[1], strict=True)]
    return chain([(number, header)], below, rows)


def _from_rows(path: Place, rows: Iterator[Row], delimiter: str = "") -> Sheet:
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


def _parquet_table(path: Place, key: str) -> pa.Table:
    with _reading(path), local(path, limits.SHEET_BYTES).open("rb") as file:
        opened = parquet.ParquetFile(file)
        limits.check_shape(path, opened.metadata.num_rows, opened.metadata.num_columns)
        table = opened.read()
        table.validate(full=True)
    if not _has(table.column_names, key):
        raise _lacking(path, key, [table.column_names])
    return table


def _from_parquet(path: Place, table: pa.Table) -> Sheet:
    columns = [pd.Series(_as_strings(column), dtype="str").fillna("").str.strip().array for column in table.columns]
    return _sheet(path, table.column_names, columns, list(range(1, len(table) + 1)))


def _as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists and bytes have no form as text, so their type stands in, and the column is left out like any text."""
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        return pa.chunked_array([pa.repeat(str(column.type), len(column))])


def _sheet(path: Place, header: list[str], columns: list[pd.api.extensions.ExtensionArray], rows: list[int]) -> Sheet:
    names = [column_name(cell) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}; rename one")
    if not rows:
        raise InputError(f"{path} has a header but no recordings")
    cells = pd.DataFrame({name: column for name, column in zip(names, columns, strict=True) if name}, index=rows)
    return Sheet(cells, {name: cell.strip() for name, cell in zip(names, header, strict=True) if name})
