"""A method as one study configures it: its preset, search space and feature settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from voxtune.errors import InputError, suggest
from voxtune.features.representation import Representation
from voxtune.method.base import Method
from voxtune.method.discovery import installed_methods, load_method
from voxtune.method.space import Choice, Dimension, Fixed, Integer, LogUniform, Range, Space, Uniform, Value
from voxtune.study.schema import MethodEntry, Study

_RANGES: dict[str, type[Range]] = {"log": LogUniform, "uniform": Uniform, "int": Integer}


@dataclass(frozen=True)
class Configured:
    name: str  # in this study's results
    kind: str  # the entry point
    method: type[Method]
    space: Space
    features: Representation

    @property
    def needs_pool(self) -> bool:
        stage = self.method.stage
        return self.method.uses_pool or (stage is not None and stage.over == "pool")

    def entry(self) -> MethodEntry:
        """The same configuration with nothing left to a default."""
        params = {name: written(dimension) for name, dimension in self.space.items()}
        return MethodEntry(method=self.kind, name=self.name, params=params, features=asdict(self.features))


def configure_methods(study: Study) -> list[Configured]:
    entries = study.methods or [
        MethodEntry.model_validate(name) for name, method in installed_methods().items() if method.in_default_study
    ]
    return [_configure(entry) for entry in entries]


def written(dimension: Dimension) -> object:
    """A dimension as a study file spells it."""
    if isinstance(dimension, Fixed):
        return dimension.default
    if isinstance(dimension, Choice):
        return {"choice": list(dimension.values), "default": dimension.default}
    word = next(word for word, kind in _RANGES.items() if isinstance(dimension, kind))
    number = int if word == "int" else float
    return {word: [number(dimension.low), number(dimension.high)], "default": number(dimension.default)}


def _configure(entry: MethodEntry) -> Configured:
    method = load_method(entry.method)
    if entry.preset is not None and entry.preset not in method.presets:
        raise InputError(f"method {entry.name} has no preset {entry.preset!r}; {suggest(entry.preset, method.presets)}")
    params = {**(method.presets[entry.preset] if entry.preset else {}), **entry.params}
    settings = {name: Fixed(value) for name, value in asdict(method.features).items()}
    space = _override(method.space, params, f"method {entry.name}, `params`")
    features = _override(settings, entry.features, f"method {entry.name}, `features`")
    try:
        if ranged := [name for name, dimension in features.items() if not isinstance(dimension, Fixed)]:
            raise ValueError(f"{ranged[0]} takes one value; list the method once for each")
        representation = replace(method.features, **{name: d.default for name, d in features.items()})
    except ValueError as error:
        raise InputError(f"method {entry.name}, `features`: {error}") from error
    return Configured(entry.name, entry.method, method, space, representation)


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
    if len(words) != 1 or words[0] not in [*_RANGES, "choice"] or not isinstance(given[words[0]], list | tuple):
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
    return _RANGES[word](low, high, number(usual if default is None else default))


def _type(declared: Dimension) -> type:
    if isinstance(declared, Range):
        return int if isinstance(declared, Integer) else float
    return type(declared.default)


def _value(declared: Dimension, given: object) -> Value:
    if isinstance(declared, Choice) and isinstance(declared.default, str) and given not in declared.values:
        raise ValueError(f"{given!r} is unknown; {suggest(str(given), map(str, declared.values))}")
    kind = _type(declared)
    try:
        value: Value = TypeAdapter(FiniteFloat if kind is float else kind).validate_python(given)
    except ValidationError as error:
        raise ValueError(f"{error.errors()[0]['msg']} (it is {given!r})") from error
    if isinstance(declared, LogUniform | Integer) and float(value) <= 0 < declared.low:
        raise ValueError(f"it must be above 0 (it is {given!r})")
    return value
