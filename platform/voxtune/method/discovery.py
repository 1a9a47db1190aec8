"""Finding methods and their inputs by entry point, so that the platform knows none by name."""

import logging
from importlib.metadata import entry_points
from typing import Any

from voxtune.errors import InputError, VoxtuneError, suggest
from voxtune.features.representation import Representation, Segmented
from voxtune.method.base import Method

GROUP = "voxtune.methods"
INPUTS = "voxtune.inputs"


def method_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def installed_methods() -> dict[str, type[Method]]:
    """Every method that loads. One that does not is reported, and must not block the others."""
    methods = {}
    for name in method_names():
        try:
            methods[name] = load_method(name)
        except VoxtuneError as error:
            logging.getLogger("voxtune").warning("Left out: %s", error)
    return methods


def load_method(name: str) -> type[Method]:
    method: type[Method] = _load(GROUP, "method", name, Method)
    if missing := [part for part in ("features", "classifier") if not hasattr(method, part)]:
        raise VoxtuneError(f"method {name!r} ({method.__module__}) must declare `{missing[0]}`")
    return method


def load_input(name: str) -> Representation:
    """A vector per recording, at its default settings."""
    representation: Representation = _load(INPUTS, "input", name, Representation)()
    if isinstance(representation, Segmented):
        raise VoxtuneError(f"input {name!r} gives segments; an input must give one vector per recording")
    return representation


def _load(group: str, what: str, name: str, base: type) -> Any:
    points = entry_points(group=group)
    if name not in points.names:
        raise InputError(f"there is no {what} {name!r}; {suggest(name, points.names)}")
    try:
        loaded = points[name].load()
    except Exception as error:
        raise VoxtuneError(f"{what} {name!r} ({points[name].value}) fails to import: {error!r}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, base)):
        raise VoxtuneError(
            f"{what} {name!r} ({points[name].value}) is not a subclass of voxtune.method.{base.__name__}"
        )
    return loaded
