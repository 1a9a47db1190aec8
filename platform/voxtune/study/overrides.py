"""Reading a study's entry for a method: its preset, search space and feature settings."""

import math
from dataclasses import replace

from voxtune.arrays import Arrays
from voxtune.errors import InputError, suggest
from voxtune.features.representation import FromColumns
from voxtune.features.views import Views, settings_of, with_settings
from voxtune.method.base import Method
from voxtune.method.discovery import (
    INPUTS,
    METHODS,
    Inputs,
    installed_methods,
    load_features,
    load_method,
    portable,
    short_name,
)
from voxtune.method.pretrained import read_weights
from voxtune.method.space import Choice, Fixed, Integer, Range, Space, defaults, searched
from voxtune.study.configured import OF_FEATURES, Configured
from voxtune.study.schema import MethodEntry, Study
from voxtune.study.spaces import overridden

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
    inputs = _inputs(entry, method)
    plain = load_features(method, inputs)
    settings = {name: Fixed(value) for name, value in settings_of(plain).items()}
    space = overridden(method.space, params, f"method {entry.name}, `params`")
    features = overridden(settings, entry.features, f"method {entry.name}, `features`")
    resources = method.resources if entry.gpus is None else replace(method.resources, gpus=entry.gpus)
    pretrained = _pretrained(entry, method)
    try:
        configured = Configured(
            name=entry.name,
            kind=entry.method,
            reference=portable(entry.method, METHODS),
            method=method,
            space={**space, **{OF_FEATURES + name: choice for name, choice in _choices(features).items()}},
            input=entry.input,
            inputs=_portable(inputs),
            plain=plain,
            features=with_settings(plain, defaults(features)),
            resources=resources,
            weights=entry.weights,
            pretrained=pretrained,
        )
        _check_used([name for name in features if features[name] != settings[name]], configured)
        return configured
    except ValueError as error:
        raise InputError(f"method {entry.name}, `features`: {error}") from error


def _inputs(entry: MethodEntry, method: type[Method]) -> Inputs | None:
    has_views = isinstance(method.features, Views)
    if entry.input is not None and not (method.any_vector or has_views):
        raise InputError(f"method {entry.name} takes only its own features; remove `input`")
    if entry.input is None or (isinstance(entry.input, str) and not has_views):
        return entry.input
    references = [entry.input] if isinstance(entry.input, str) else entry.input
    views = {short_name(reference): reference for reference in references}
    if len(views) < len(references):
        raise InputError(f"method {entry.name} has two inputs of one name; remove one")
    return views


def _portable(inputs: Inputs | None) -> Inputs | None:
    if inputs is None or isinstance(inputs, str):
        return inputs and portable(inputs, INPUTS)
    return {name: portable(reference, INPUTS) for name, reference in inputs.items()}


def _choices(features: Space) -> dict[str, Choice]:
    """Every combination is extracted before the search."""
    choices = {name: _as_choice(name, dimension) for name, dimension in searched(features).items()}
    count = math.prod(len(choice.values) for choice in choices.values())
    if count > _MOST_FEATURE_SETTINGS:
        raise ValueError(f"the choices make {count} combinations, and at most {_MOST_FEATURE_SETTINGS} are extracted")
    return choices


def _as_choice(name: str, dimension: Choice | Range) -> Choice:
    if isinstance(dimension, Choice):
        return dimension
    is_layer = isinstance(dimension, Integer) and name.rpartition(".")[2] == "layer"  # one pass gives them all
    if is_layer and dimension.high - dimension.low < _MOST_FEATURE_SETTINGS:
        return Choice(tuple(range(int(dimension.low), int(dimension.high) + 1)), int(dimension.default))
    raise ValueError(f"{name} takes one value or {{choice: [...]}}, since each value is extracted once")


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
