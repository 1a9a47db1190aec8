"""A study's `labelled` and `unlabelled`: a condition on each of some columns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxtune.arrays import Mask
from voxtune.data.numbers import read_numbers
from voxtune.data.people import sex_of
from voxtune.data.sheets import column_name
from voxtune.errors import InputError, refuse, some, suggest

_KEYS = ("not", "min", "max")


@dataclass(frozen=True)
class Condition:
    among: tuple[str, ...] | None = None
    excluded: tuple[str, ...] = ()
    least: float = -math.inf
    most: float = math.inf

    @classmethod
    def read(cls, given: object) -> Condition:
        """From a value, a list of them, or a mapping with `not`, `min` and `max`."""
        if not isinstance(given, Mapping):
            return given if isinstance(given, Condition) else cls(among=_values(given))
        if unknown := [str(key) for key in given if key not in _KEYS]:
            raise ValueError(f"a filter has no {unknown[0]!r}; {suggest(unknown[0], _KEYS)}")
        least, most = _bound(given.get("min"), -math.inf), _bound(given.get("max"), math.inf)
        if least > most:
            raise ValueError(f"`min` is above `max` ({least:g} and {most:g})")
        if not (condition := cls(None, _values(given.get("not", [])), least, most)).written():
            raise ValueError("give a value, a list of them, or `not`, `min` or `max`")
        return condition

    def written(self) -> list[str] | dict[str, object]:
        if self.among is not None:
            return list(self.among)
        parts = zip(_KEYS, (list(self.excluded), self.least, self.most), strict=True)
        return {key: value for key, value in parts if value not in ([], -math.inf, math.inf)}


type Filter = Mapping[str, Condition]


def matches(table: pd.DataFrame, wanted: Filter, where: str) -> Mask:
    selected = np.ones(len(table), bool)
    for header, condition in wanted.items():
        if column_name(header) not in table:
            raise InputError(f"{where} names the unknown column {header!r}; {suggest(header, table.columns)}")
        cells = table[column_name(header)]
        if condition.among is not None:
            selected &= _is_among(cells, condition.among, f"{where} wants {header}")
        selected &= ~_is_among(cells, condition.excluded, f"{where} excludes {header}")
        if math.isfinite(condition.least) or math.isfinite(condition.most):
            numbers = read_numbers(cells.to_frame())
            problems = numbers.problems(cells.to_frame(), {column_name(header): header})
            refuse([f"{where} takes a range, but in row {row}, {problem}" for row, problem in problems])
            selected &= (condition.least <= numbers.values[:, 0]) & (numbers.values[:, 0] <= condition.most)
    return selected


def _is_among(cells: pd.Series[str], values: tuple[str, ...], where: str) -> Mask:
    """A value that no row has is mistyped, and would change the study in silence."""

    def plain(text: str) -> str:
        return (cells.name == "sex" and sex_of(text)) or column_name(text)

    folded = {text: plain(text) for text in cells.unique()}
    present, named = set(folded.values()), set(map(plain, values))
    if absent := [value for value in values if plain(value) not in present]:
        raise InputError(f"{where} {some(absent)}, which no row has; {suggest(absent[0], folded)}")
    return cells.isin([text for text, name in folded.items() if name in named]).to_numpy()


def _values(given: object) -> tuple[str, ...]:
    values = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(value, str | int | float) for value in values):
        raise ValueError("a filter's values are text or numbers, such as [a, i]")
    return tuple(map(str, values))


def _bound(given: object, otherwise: float) -> float:
    if given is None:
        return otherwise
    try:
        if math.isfinite(bound := float(str(given))):
            return bound
    except ValueError:
        pass
    raise ValueError(f"`min` and `max` are numbers, and one is {given!r}")
