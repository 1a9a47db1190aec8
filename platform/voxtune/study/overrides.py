"""Reading a study's entry for a method: its preset, search space and feature settings."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from voxtune.arrays import Arrays
from voxtune.errors import InputError, suggest
from voxtune.features.representation import FromColumns
from voxtune.method.base import Method
from voxtune.method.discovery import installed_methods, load_input, load_method
from voxtune.method.pretrained import read_weights
from voxtune.method.space import (
    Choice,
    Dimension,
    Fixed,
    Integer,
    LogUniform,
    Range,
    Share,
    Space,
    Value,
    defaults,
    searched,
)
from voxtune.study.configured import OF_FEATURES, RANGES, Configured
from voxtune.study.schema import MethodEntry, Study

_MOST_FEATURE_SETTINGS = 64


def configure_methods(study: Study) -> list[Configured]:
    return [_configure(entry) for entry in study.methods or _default_entries(study)]


def _default_entries(study: Study) -> list[MethodEntry]:
    kinds = {dataset.kind for dataset in study.datasets.values()}
    return [
        MethodEntry.model_validate(name)
        for name, method in installed_methods().items()
        if method.in_default_study
        and (isinstance(method.features, FromColumns) or ("table" if method.any_vector else "manifest") in kinds)
    ]


def _configure(entry: MethodEntry) -> Configured:
    method = load_method(entry.method)
    if entry.preset is not None and entry.preset not in method.presets:
        raise InputError(f"method {entry.name} has no preset {entry.preset!r}; {suggest(entry.preset, method.presets)}")
    params = {**(method.presets[entry.preset] if entry.preset else {}), **entry.params}
    if entry.input is not None and not method.any_vector:
        raise InputError(f"method {entry.name} takes only its own features; remove `input`")
    plain = method.features if entry.input is None else load_input(entry.input)
    settings = {name: Fixed(value) for name, value in asdict(plain).items()}
    space = _override(method.space, params, f"method {entry.name}, `params`")
    features = _override(settings, entry.features, f"method {entry.name}, `features`")
    space = {**space, **{OF_FEATURES + name: dimension for name, dimension in searched(features).items()}}
    resources = method.resources if entry.gpus is None else replace(method.resources, gpus=entry.gpus)
    pretrained = _pretrained(entry, method)
    try:
        _check_choices(searched(features))
        usual = replace(plain, **defaults(features))
        configured = Configured(
            entry.name, entry.method, method, space, entry.input, plain, usual, resources, entry.weights, pretrained
        )
        _check_used([name for name in features if features[name] != settings[name]], configured)
        return configured
    except ValueError as error:
        raise InputError(f"method {entry.name}, `features`: {error}") from error


def _check_choices(features: Mapping[str, Choice | Range]) -> None:
    """Every combination is extracted before the search."""
    if ranged := [name for name, dimension in features.items() if isinstance(dimension, Range)]:
        raise ValueError(f"{ranged[0]} takes one value or {{choice: [...]}}, since each value is extracted once")
    count = math.prod(len(dimension.values) for dimension in features.values() if isinstance(dimension, Choice))
    if count > _MOST_FEATURE_SETTINGS:
        raise ValueError(f"the choices make {count} combinations, and at most {_MOST_FEATURE_SETTINGS} are extracted")


def _check_used(changed: list[str], configured: Configured) -> None:
    for name in changed:
        if all(name in features.unused for features in configured.all_features):
            raise ValueError(f"`{name}` has no effect {configured.features.unused[name]}; change that, or remove it")


def _pretrained(entry: MethodEntry, method: type[Method]) -> Arrays:
    if not entry.weights:
        return {}
    if not method.pretrained:
        raise InputError(f"method {entry.name} takes no pretrained weights; remove `weights`")
    try:
        return read_weights(entry.weights, method.pretrained)
    except InputError as error:
        raise InputError(f"method {entry.name}, `weights`: {error}") from error


def _override(declared: Space, given: Mapping[str, Any], where: str) -> Space:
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
    if isinstance(given, list | tuple):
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
