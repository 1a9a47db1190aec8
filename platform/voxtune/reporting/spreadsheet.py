"""A table as CSV that a spreadsheet opens without running anything."""

import pandas as pd

# A spreadsheet would run text that starts so as a formula. A number, such as the label -1, or a lone sign is harmless.
_FORMULA = r"^(?![+-][0-9.]*$)([=+@\t\r-])"


def as_csv(table: pd.DataFrame) -> str:
    headers = pd.Series(table.columns).replace(_FORMULA, r"'\1", regex=True).tolist()
    return as_text(table).to_csv(index=False, header=headers, lineterminator="\n")


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.replace(_FORMULA, r"'\1", regex=True)
