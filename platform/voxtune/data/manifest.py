"""Reading a manifest: one row per recording, every cell as text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from voxtune.errors import InputError, refuse, some, suggest

REQUIRED = ("path", "speaker", "label")
OPTIONAL = ("session", "task", "sex", "age", "fold")
_HEADER_WITHIN_ROWS = 20
_MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "null", "?", "-"}


def column_name(header: str) -> str:
    return header.strip().casefold()


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def read_manifest(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    """The rows, indexed by their row number in the file. `columns` maps voxtune's names to headers."""
    table = _read_rows(path, column_name(columns.get("path", "path")))
    for name, header in columns.items():
        if column_name(header) not in table:
            hint = suggest(header, table.columns)
            raise InputError(f"{path} has no column {header!r} to use as {name}; {hint}")
    table = table.assign(**{name: table[column_name(header)] for name, header in columns.items()})
    for name in REQUIRED:
        if name not in table:
            raise InputError(
                f"{path} has no {name!r} column (it has {some(list(table.columns), 12)}). "
                f"Add one, or name it in the study: `columns: {{{name}: HEADER}}`."
            )
    if {"start", "end"} & set(table.columns):
        raise InputError(
            f"{path}: excerpts (`start` and `end` columns) are not supported. "
            "Cut the files, or rename those columns to use whole recordings."
        )
    table["path"] = table["path"].str.replace("\\", "/")
    for name in {"speaker", "session", "label"} & set(table.columns):
        table[name] = table[name].map(lambda text: " ".join(unicodedata.normalize("NFC", text).split()))
    table["label"] = _one_spelling(table["label"])
    refuse([f"{path} row {row}: {problem}" for row, problem in sorted(_row_problems(table) + _lookalikes(table))])
    return table


def _read_rows(path: Path, path_header: str) -> pd.DataFrame:
    text = read_text(path)
    start, delimiter = _find_header(text, path_header, path)
    lines = io.StringIO(text).readlines()[start:]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        (_, header), *rows = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path} row {start + reader.line_num}: {error}; check its quotes") from error
    names = [column_name(cell) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}; rename one")
    width = len(names)
    cells = {n: row for n, row in rows if any(row) and row != header}
    refuse(
        [
            f"{path} row {n}: more cells than the header's {width}; quote cells that hold {delimiter!r}"
            for n, row in cells.items()
            if any(row[width:])
        ]
    )
    if not cells:
        raise InputError(f"{path} has a header but no recordings")
    padded = [(row + [""] * width)[:width] for row in cells.values()]
    table = pd.DataFrame(padded, index=list(cells), columns=names, dtype=str)
    return table.drop(columns="", errors="ignore")


def _find_header(text: str, path_header: str, path: Path) -> tuple[int, str]:
    """The header is the first line with the path column, and that tells the delimiter too."""
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN_ROWS)[:_HEADER_WITHIN_ROWS]):
        for delimiter in ",;\t|":
            if path_header in [column_name(cell.strip().strip('"')) for cell in line.split(delimiter)]:
                return number, delimiter
    raise InputError(
        f"{path} has no {path_header!r} column. A manifest is a CSV file with the columns path, speaker "
        "and label; other headers can be named in a study: `columns: {path: HEADER}`."
    )


def _row_problems(table: pd.DataFrame) -> list[tuple[int, str]]:
    problems = []
    first_row: dict[str, int] = {}
    for row, (item, speaker, label) in zip(table.index, table[list(REQUIRED)].to_numpy(), strict=True):
        if not item or "\0" in item:
            problems.append((row, "it has no path; name the recording or remove the row"))
        elif first_row.setdefault(item, row) != row:
            problems.append((row, f"{item} is already in row {first_row[item]}; remove one"))
        if not speaker:
            problems.append((row, "the speaker is empty; folds keep speakers apart, so each row needs one"))
        if label.casefold() in _MISSING_MARKS:
            problems.append((row, f"is the label {label!r} a class? Empty it if unlabelled, or rename it"))
    return problems


def _lookalikes(table: pd.DataFrame) -> list[tuple[int, str]]:
    """`p1` and `P1`, or `12` and a spreadsheet's `12.0`. One person taken for two would be a leak."""
    problems = []
    for column in {"speaker", "label", "fold"} & set(table.columns):
        first: dict[str, str] = {}
        for row, text in table[column].drop_duplicates().reset_index().to_numpy():
            plain = re.sub(r"(?<=.)[.,]0*$", "", unicodedata.normalize("NFKC", text).casefold())
            if first.setdefault(plain, text) != text:
                problems.append((row, f"is {column} {text!r} the same as {first[plain]!r}? Respell one of them"))
    return problems


def _one_spelling(labels: "pd.Series[str]") -> "pd.Series[str]":
    """`Healthy` and `healthy` are one class, under its commonest spelling."""
    counts = Counter(labels)
    commonest = {text.casefold(): text for text in sorted(counts, key=lambda text: (counts[text], text))}
    return labels.map(lambda text: commonest[text.casefold()])
