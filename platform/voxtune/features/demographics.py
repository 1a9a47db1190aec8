"""Age and sex from the metadata: what a classifier can know without listening."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voxtune.arrays import Floats
from voxtune.data.people import WANTED, number_of, sex_of
from voxtune.errors import InputError
from voxtune.features.representation import FromColumns

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Demographics(FromColumns):
    """[age in years, sex as a number], with NaN where unknown."""

    def unavailable(self, rows: pd.DataFrame) -> str | None:
        return None if self.columns_in(rows) else "the data gives neither age nor sex"

    def columns_in(self, rows: pd.DataFrame) -> list[str]:
        return [name for name in super().columns_in(rows) if name != "task"]

    def coding(self, rows: pd.DataFrame) -> str:
        """Nothing says which sex a code stands for."""
        is_code = {sex.startswith("code") for sex in map(sex_of, set(rows.get("sex", []))) if sex}
        return "" if not is_code else "the sex as a code" if all(is_code) else "the sex in words"

    def encode(self, rows: pd.DataFrame) -> Floats:
        cells = rows.reindex(columns=["age", "sex"], fill_value="").itertuples()
        return np.array([[_read(row, "age", age), _read(row, "sex", sex)] for row, age, sex in cells])


def _read(row: object, column: str, cell: object) -> float:
    if (number := number_of(column, cell)) is None:
        raise InputError(f"the {column} in row {row} is {cell!r}; give {WANTED[column]}, or leave it empty")
    return number
