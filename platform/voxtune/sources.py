"""Python source that is not installed where it runs: a user's own file, on a worker or in a saved model."""

import functools
import importlib.metadata
import importlib.util
import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from itertools import islice
from pathlib import Path
from typing import Any

from voxtune import __version__
from voxtune.errors import VoxtuneError

OWN_PACKAGES = ("voxtune", "voxtune_trainables")
Files = Mapping[str, bytes]  # by their path below a folder of sys.path


class _Memory(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Comes last among the finders, so that an installed module is always preferred."""

    files: dict[str, bytes] = {}
    imported: set[str] = set()

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not (file := self.get_filename(fullname)):
            is_namespace = any(other.startswith(f"{fullname.replace('.', '/')}/") for other in self.files)
            return ModuleSpec(fullname, None, is_package=True) if is_namespace else None
        spec = ModuleSpec(fullname, self, origin=file, is_package=self.is_package(fullname))
        spec.has_location = True
        return spec

    def get_filename(self, fullname: str) -> str:
        return next((file for file in _files_of(fullname) if file in self.files), "")

    def get_data(self, path: str) -> bytes:
        self.imported.add(path)
        return self.files[path]


_memory = _Memory()


def own_folders() -> list[Path]:
    """Where this process has voxtune's packages."""
    return [Path(str(importlib.import_module(package).__file__)).parent for package in OWN_PACKAGES]


def own_files() -> dict[str, bytes]:
    """This very voxtune, as it would lie installed in a folder of sys.path."""
    entry_points = importlib.metadata.distribution("voxtune").read_text("entry_points.txt") or ""
    files = dist_info("voxtune", __version__, entry_points)
    for root in own_folders():
        files |= {f"{root.name}/{name}": content for name, content in files_in(root, (".py", ".jinja")).items()}
    return files


def dist_info(name: str, version: str, entry_points: str) -> dict[str, bytes]:
    """The files by which Python finds a distribution and its entry points."""
    texts = {"METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n", "entry_points.txt": entry_points}
    return {f"{name}-{version}.dist-info/{file}": text.encode() for file, text in texts.items()}


def files_in(folder: Path, suffixes: tuple[str, ...] = (".py",)) -> dict[str, bytes]:
    paths = (path for suffix in suffixes for path in folder.rglob(f"*{suffix}"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def provide(files: Files) -> None:
    """Make these modules importable in this process."""
    if changed := [file for file in files if file in _memory.imported and files[file] != _memory.files[file]]:
        raise VoxtuneError(f"this process has imported another version of {changed[0]}; use a new process")
    _memory.files.update(files)
    if files and _memory not in sys.meta_path:
        sys.meta_path.append(_memory)


@dataclass(frozen=True)
class Shipment:
    """Provides its files in whichever process unpickles it. What needs them must be pickled after it."""

    files: Files
    libraries: tuple[tuple[str, str], ...] = ()  # the versions that results are recorded under

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.files, self.libraries)

    def check(self) -> None:
        if others := _other_versions(self.libraries):
            raise VoxtuneError(f"the node {platform.node()} has {others}; install the driver's versions there")
        if file := _first_differing(tuple(self.files.items())):
            raise VoxtuneError(f"a node has another version of {file} installed; update or uninstall it there")


def _received(files: Files, libraries: tuple[tuple[str, str], ...]) -> Shipment:
    provide(files)
    return Shipment(files, libraries)


@functools.cache
def _other_versions(libraries: tuple[tuple[str, str], ...]) -> str:
    """A build for other hardware, such as `2.16.0+cpu`, is the same version."""
    return ", ".join(
        f"{name} {installed.version} and not {version}"
        for name, version in libraries
        for installed in islice(importlib.metadata.distributions(name=name), 1)
        if installed.version.partition("+")[0] != version.partition("+")[0]
    )


def differing(files: Files) -> str | None:
    """One of these provided files in whose place an import would find other source."""
    modules = {file: file.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for file in files}
    return next((file for file, module in modules.items() if source_of(module) != (file, files[file])), None)


@functools.cache
def _first_differing(files: tuple[tuple[str, bytes], ...]) -> str | None:
    return differing(dict(files))


def source_of(module: str) -> tuple[str, bytes] | None:
    """A module's file and its content, without running it."""
    # find_spec would import each parent, and `from a.b import c` may name a function, not a module.
    top = importlib.util.find_spec(module.partition(".")[0])
    if top is None:
        return None
    if top.loader is not _memory:
        for file in _files_of(module):
            _, _, inside = file.partition("/")
            paths = [Path(root, inside) for root in top.submodule_search_locations or []] if inside else []
            if not inside and not top.submodule_search_locations and str(top.origin).endswith(".py"):
                paths = [Path(str(top.origin))]
            if path := next(filter(Path.is_file, paths), None):
                return file, path.read_bytes()
    file = _memory.get_filename(module)
    return (file, _memory.files[file]) if file else None


def _files_of(module: str) -> list[str]:
    stem = module.replace(".", "/")
    return [f"{stem}/__init__.py", f"{stem}.py"]
