"""Age and sex, as manifests spell them."""

import math
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from voxtune.arrays import Floats
from voxtune.data.missing import BLANKS

MATCHED_YEARS = 3
WANTED = {"age": "years, as a number", "sex": "m, f, other, or a code from 0 to 2"}
_UNKNOWN = {*BLANKS, "unknown"}
_SEXES = {
    **dict.fromkeys(["m", "male", "man", "männlich", "masculino"], 0.0),
    **dict.fromkeys(["f", "w", "female", "woman", "weiblich", "femenino"], 1.0),
    **dict.fromkeys(["x", "d", "o", "other", "diverse", "non-binary"], 0.5),
}
_SEX_NAMES = {0.0: "male", 1.0: "female", 0.5: "other"}


def number_of(column: str, cell: object) -> float | None:
    """An age in years, or a sex from 0 to 2. NaN if it is unknown, and None if it cannot be read."""
    text = _plain(cell)
    if text in _UNKNOWN:
        return math.nan
    if column == "sex" and text in _SEXES:
        return _SEXES[text]
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) <= (130 if column == "age" else 2):
            return number
    return None


def ages_of(cells: Iterable[object]) -> Floats:
    """(n,) with NaN where an age is unknown or cannot be read."""
    return np.array([number_of("age", cell) for cell in cells], float)


def sex_of(cell: object) -> str:
    """One name for all spellings of a sex; empty if it is unknown or cannot be read."""
    number = number_of("sex", cell)
    if number is None or math.isnan(number):
        return ""
    return _SEX_NAMES[number] if _plain(cell) in _SEXES else f"code {number:g}"


def _plain(cell: object) -> str:
    return str(cell).strip().casefold()
