"""Age and sex from the metadata: what a classifier can know without listening."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voxtune.arrays import Floats
from voxtune.errors import InputError
from voxtune.features.representation import FromColumns

if TYPE_CHECKING:
    import pandas as pd

_UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "unknown", "?", "-"}
_SEXES = {
    **dict.fromkeys(["m", "male", "man", "männlich", "masculino"], 0.0),
    **dict.fromkeys(["f", "w", "female", "woman", "weiblich", "femenino"], 1.0),
    **dict.fromkeys(["x", "d", "o", "other", "diverse", "non-binary"], 0.5),
}


@dataclass(frozen=True)
class Demographics(FromColumns):
    """[age in years, sex as a number], with NaN where unknown."""

    def unavailable(self, rows: "pd.DataFrame") -> str | None:
        return None if self.columns_in(rows) else "the data gives neither age nor sex"

    def columns_in(self, rows: "pd.DataFrame") -> list[str]:
        return [name for name in super().columns_in(rows) if name != "task"]

    def coding(self, rows: "pd.DataFrame") -> str:
        """Nothing says which sex a code stands for."""
        given = {str(cell).strip().casefold() for cell in rows.get("sex", [])} - _UNKNOWN
        return "" if not given else "the sex in words" if given & _SEXES.keys() else "the sex as a code"

    def encode(self, rows: "pd.DataFrame") -> Floats:
        cells = rows.reindex(columns=["age", "sex"], fill_value="").itertuples()
        return np.array([[_read(row, "age", age), _read(row, "sex", sex)] for row, age, sex in cells])


def _read(row: object, column: str, cell: object) -> float:
    text = str(cell).strip().casefold()
    if text in _UNKNOWN:
        return math.nan
    if column == "sex" and text in _SEXES:
        return _SEXES[text]
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) <= (130 if column == "age" else 2):
            return number
    wanted = "years, as a number" if column == "age" else "m, f, other, or a code from 0 to 2"
    raise InputError(f"the {column} in row {row} is {cell!r}; give {wanted}, or leave it empty")
