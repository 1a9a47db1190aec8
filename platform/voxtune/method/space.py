"""Search spaces, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Value = bool | int | float | str
Params = Mapping[str, Any]


@dataclass(frozen=True)
class Fixed:
    """Not searched, unless a study gives it a range."""

    default: Value
    above: float | None = None  # a study's values must be
    below: float | None = None  # likewise
    among: tuple[str, ...] = ()  # likewise, for text


class Free(Fixed):
    """Of no set type: a study's text is taken as a number or a truth value where it reads as one."""


@dataclass(frozen=True)
class Choice:
    values: tuple[Value, ...]
    default: Value
    above: float | None = None

    def __post_init__(self) -> None:
        if self.default not in self.values:
            raise ValueError(f"the default {self.default!r} is not among {list(self.values)}")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    default: float

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise ValueError(f"the range from {self.low} to {self.high} is empty; put the lower end first")
        if not self.low <= self.default <= self.high:
            raise ValueError(f"the default {self.default} is outside {self.low} to {self.high}")


class Uniform(Range):
    """Any number from `low` to `high`."""


class Share(Uniform):
    """A study may move its ends, but not below 0 or above 1."""


class Integer(Range):
    """Any whole number from `low` to `high`."""


class LogUniform(Range):
    """Any positive number from `low` to `high`, each order of magnitude alike."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low <= 0:
            raise ValueError("a log range must be above 0")


Dimension = Fixed | Choice | Range
Space = Mapping[str, Dimension]


def defaults(space: Space) -> dict[str, Value]:
    return {name: dimension.default for name, dimension in space.items()}


def searched(space: Space) -> dict[str, Choice | Range]:
    return {name: dimension for name, dimension in space.items() if not isinstance(dimension, Fixed)}
