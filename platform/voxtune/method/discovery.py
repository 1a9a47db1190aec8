"""Finding methods by entry point, so that the platform knows none by name."""

from importlib.metadata import entry_points

from voxtune.errors import InputError, VoxtuneError, suggest
from voxtune.method.base import Method

GROUP = "voxtune.methods"


def method_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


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
