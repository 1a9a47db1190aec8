"""The most that voxtune takes. Each lies well above real corpora, and is checked before the work that it bounds."""

from voxtune.errors import InputError

RECORDING_HOURS = 4
AUDIO_FILE_BYTES = 16 * 2**30
RATES_HZ = (2000, 768_000)
SHEET_BYTES = 2 * 2**30  # a workbook's once it is unpacked
ROWS = 2_000_000  # with empty ones, of which a spreadsheet may save a million
COLUMNS = 20_000
SHEET_CELLS = 100_000_000
STUDY_BYTES = 2 * 2**20
STUDY_VALUES = 100_000  # with each use of a YAML alias counted
STUDY_NESTING = 20
PLAN_CELLS = 500_000


def check(where: object, count: int, most: int, unit: str, advice: str) -> None:
    if count > most:
        raise InputError(f"{where} has more than {most:,} {unit}, which is voxtune's limit; {advice}")


def check_shape(where: object, rows: int, columns: int) -> None:
    check(where, rows, ROWS, "rows", "split it, or delete what lies below the data")
    check(where, columns, COLUMNS, "columns", "keep fewer")
    check(where, rows * columns, SHEET_CELLS, "cells", "keep fewer rows or columns")
