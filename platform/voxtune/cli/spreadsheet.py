"""A table as CSV on standard output."""

import sys

import pandas as pd

# A spreadsheet would run text that starts so as a formula. A number, such as the label -1, is harmless.
_FORMULA = r"^(?![+-][0-9.]+$)([=+@\t\r-])"


def print_csv(table: pd.DataFrame) -> None:
    text = table.replace(_FORMULA, r"'\1", regex=True).to_csv(index=False, lineterminator="\n")
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
