"""Finding methods and their inputs, so that the platform knows none by name.

A reference is an entry point's name, `package.module:Class`, `package.module.Class` or `/folder/file.py:Class`.
"""

import functools
import logging
import pkgutil
import re
import sys
from collections.abc import Mapping
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any

from voxtune import sources
from voxtune.errors import InputError, VoxtuneError, suggest
from voxtune.features.representation import FromColumns, Representation, Segmented
from voxtune.features.views import Views, edits_of
from voxtune.hashing import digest
from voxtune.method.base import Method

METHODS = "voxtune.methods"
INPUTS = "voxtune.inputs"
_ADAPTERS = "voxtune.adapters"  # functions that make a method of another library's class, or give None
Inputs = str | Mapping[str, str]  # a reference, or one for each view's name


def method_names() -> list[str]:
    return sorted(_points(METHODS).names)


def installed_methods() -> dict[str, type[Method]]:
    """Every method that loads. One that does not is reported, and must not block the others."""
    methods = {}
    for name in method_names():
        try:
            methods[name] = load_method(name)
        except VoxtuneError as error:
            logging.getLogger("voxtune").warning("Left out: %s", error)
    return methods


def load_method(reference: str) -> type[Method]:
    found = _load(METHODS, "method", reference)
    method: type[Method] = found if issubclass(found, Method) else _adapted(found, reference)
    if missing := [part for part in ("features", "classifier") if not hasattr(method, part)]:
        raise _error(reference, "method", f"must declare `{missing[0]}`")
    return method


def load_input(reference: str) -> Representation:
    """A vector per recording, at its default settings."""
    found = _load(INPUTS, "input", reference)
    if not issubclass(found, Representation):
        raise _error(reference, "input", "is not a subclass of voxtune.method.Representation")
    if issubclass(found, Segmented):
        raise _error(reference, "input", "gives segments; an input must give one vector per recording")
    representation: Representation = found()
    return representation


def load_features(method: type[Method], inputs: Inputs | None) -> Representation:
    if inputs is None or isinstance(inputs, str):
        return method.features if inputs is None else load_input(inputs)
    views = tuple((name, load_input(reference)) for name, reference in inputs.items())
    if unheard := [name for name, view in views if isinstance(view, FromColumns | Views)]:
        raise InputError(f"the input {unheard[0]!r} cannot be one of several views; each is one vector from audio")
    return Views(views, edits_of(method.features))


def portable(reference: str, group: str) -> str:
    """The form in which another process finds it, given the source. A file is read now, into a module of its own."""
    points = _points(group)
    if reference in points.names:
        module, name = points[reference].module, points[reference].attr
        return reference if module.partition(".")[0] in sources.OWN_PACKAGES else f"{module}:{name}"
    file, name = split_file(reference)
    if not file:
        return reference
    if not name:
        raise InputError(f"say which class of {file} to use, as in {Path(file).name}:MyClass")
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read ({error.strerror}; paths are relative to the study file)") from error
    module = f"{re.sub(r'^[^a-zA-Z]|[^a-zA-Z0-9]', '_', Path(file).stem)}_{digest(content)[:12]}"
    sources.provide({f"{module}.py": content})
    return f"{module}:{name}"


def split_file(reference: str) -> tuple[str, str]:
    """The file and the class that a reference names; or empty texts."""
    parts = re.fullmatch(r"(.+\.py)(?::(\w*))?", reference)
    return (parts[1], parts[2] or "") if parts else ("", "")


def short_name(reference: str) -> str:
    """The class, or else the whole reference."""
    parts = re.search(r"(?::|\.(?=[A-Z]))(\w+)$", reference)
    return parts[1] if parts else Path(reference).name


def _points(group: str) -> EntryPoints:
    """Listing them reads every installed distribution, so it is done again only once a folder of sys.path changes."""
    return _listed(group, tuple((path, path.stat().st_mtime_ns) for path in map(Path, sys.path) if path.exists()))


@functools.lru_cache
def _listed(group: str, state_of_path: object) -> EntryPoints:
    return entry_points(group=group)


def _load(group: str, what: str, reference: str) -> Any:
    points = _points(group)
    is_named = reference in points.names
    if not is_named and not {":", "."} & {*reference}:
        raise InputError(f"there is no {what} {reference!r}; {suggest(reference, points.names)}")
    name = reference if is_named else portable(reference, group)
    try:
        loaded = points[name].load() if is_named else pkgutil.resolve_name(name)
    except Exception as error:
        alone = " (a file can import only what is installed)" * (name != reference and isinstance(error, ImportError))
        raise _error(reference, what, f"fails to import: {error!r}{alone}") from error
    if not isinstance(loaded, type):
        raise _error(reference, what, "is not a class")
    return loaded


def _adapted(found: type, reference: str) -> Any:
    for point in _points(_ADAPTERS):
        if method := point.load()(found):
            return method
    raise _error(reference, "method", "is neither a voxtune.method.Method nor a scikit-learn classifier")


def _error(reference: str, what: str, problem: str) -> VoxtuneError:
    """A broken installation is the environment's fault, and anything else the study's."""
    if points := _points(f"voxtune.{what}s").select(name=reference):
        return VoxtuneError(f"{what} {reference!r} ({points[reference].value}) {problem}")
    return InputError(f"{what} {reference!r} {problem}")
