"""Finding methods by entry point, so that the platform knows none by name."""

import logging
from importlib.metadata import entry_points

from voxtune.errors import InputError, VoxtuneError, suggest
from voxtune.method.base import Method

GROUP = "voxtune.methods"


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
    points = entry_points(group=GROUP)
    if name not in points.names:
        raise InputError(f"there is no method {name!r}; {suggest(name, points.names)}")
    try:
        method = points[name].load()
    except Exception as error:
        raise VoxtuneError(f"method {name!r} ({points[name].value}) fails to import: {error!r}") from error
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise VoxtuneError(f"method {name!r} ({points[name].value}) is not a subclass of voxtune.method.Method")
    if missing := [part for part in ("features", "classifier") if not hasattr(method, part)]:
        raise VoxtuneError(f"method {name!r} ({points[name].value}) must declare `{missing[0]}`")
    return method
