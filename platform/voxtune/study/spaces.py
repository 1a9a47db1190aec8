"""Reading what a study gives for a parameter or a feature setting: a value, a choice or a range."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from voxtune.errors import InputError, suggest
from voxtune.method.space import Choice, Dimension, Fixed, Free, Integer, LogUniform, Range, Share, Space, Value
from voxtune.study.configured import RANGES


def overridden(declared: Space, given: Mapping[str, Any], where: str) -> Space:
    space = dict(declared)
    for name, value in given.items():
        if name not in declared:
            raise InputError(f"{where}: unknown key `{name}`; {suggest(name, declared)}")
        try:
            space[name] = _dimension(declared[name], value)
        except ValueError as error:
            raise InputError(f"{where}, `{name}`: {error}") from error
    return space


def _dimension(declared: Dimension, given: object) -> Dimension:
    if isinstance(given, list | tuple) and not (isinstance(declared, Free) and str(declared.default).startswith("(")):
        raise ValueError("a bare list could be a range or a choice; write {choice: [...]} or {log: [LOW, HIGH]}")
    if not isinstance(given, Mapping):
        return Fixed(_value(declared, given))
    words = [word for word in given if word != "default"]
    if len(words) != 1 or words[0] not in [*RANGES, "choice"] or not isinstance(given[words[0]], list | tuple):
        raise ValueError("give one value, {choice: [...]}, or {log, uniform or int: [LOW, HIGH]}")
    word, values = words[0], [_value(declared, value) for value in given[words[0]]]
    default = _value(declared, given["default"]) if "default" in given else None
    if word == "choice":
        if not values:
            raise ValueError("the choice is empty")
        usual = declared.default if declared.default in values else values[0]
        return Choice(tuple(dict.fromkeys(values)), usual if default is None else default)
    if isinstance(declared, Free) and not any(isinstance(value, str) for value in values):
        is_number = isinstance(declared.default, int | float)
        declared = Fixed((int if word == "int" else float)(declared.default if is_number else next(iter(values), 0)))
    if _type(declared) not in (int, float) or len(values) != 2:
        raise ValueError(f"`{word}` takes [LOW, HIGH], and only for a parameter that is a number")
    if _type(declared) is int and word != "int":
        raise ValueError("it is a whole number; write {int: [LOW, HIGH]}")
    number = int if word == "int" else float
    low, high = (number(value) for value in values)
    usual = min(max(number(declared.default), low), high)
    return RANGES[word](low, high, number(usual if default is None else default))


def _type(declared: Dimension) -> type:
    if isinstance(declared, Range):
        return int if isinstance(declared, Integer) else float
    return type(declared.default)


def _value(declared: Dimension, given: object) -> Value:
    if isinstance(declared, Free):
        return _literal(given)
    words = declared.values if isinstance(declared, Choice) else declared.among if isinstance(declared, Fixed) else ()
    if words and isinstance(declared.default, str) and given not in words:
        raise ValueError(f"{given!r} is unknown; {suggest(str(given), map(str, words))}")
    kind = _type(declared)
    try:
        value: Value = TypeAdapter(FiniteFloat if kind is float else kind).validate_python(given)
    except ValidationError as error:
        raise ValueError(f"{error.errors()[0]['msg']} (it is {given!r})") from error
    if (bound := _bound(declared)) is not None and float(value) <= bound:
        allowed = f"{int(bound) + 1} or more" if kind is int else f"above {bound}"
        raise ValueError(f"it must be {allowed} (it is {given!r})")
    if isinstance(declared, Fixed) and declared.below is not None and float(value) >= declared.below:
        raise ValueError(f"it must be below {declared.below} (it is {given!r})")
    if isinstance(declared, Share) and not 0 <= float(value) <= 1:
        raise ValueError(f"it is a share, from 0 to 1 (it is {given!r})")
    return value


def _bound(declared: Dimension) -> float | None:
    if isinstance(declared, Range):
        return 0 if isinstance(declared, LogUniform | Integer) and declared.low > 0 else None
    return declared.above


def _literal(given: object) -> Value:
    """A list becomes the text of a tuple, since a trial's parameters are single values."""
    if isinstance(given, list | tuple):
        return repr(tuple(map(_literal, given)))
    text = str(given)
    for kind in (int, float):
        with suppress(ValueError):
            if math.isfinite(number := kind(text)):
                return number
    return {"true": True, "false": False, "none": "None", "null": "None"}.get(text.lower(), text)  # type: ignore[return-value]
