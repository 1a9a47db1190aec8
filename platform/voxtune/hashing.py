"""Digests of values and of source code, for cache keys, seeds and fingerprints."""

import ast
import functools
import hashlib
import importlib.metadata
import importlib.util
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxtune.arrays import Floats
from voxtune.sources import OWN_PACKAGES, source_of

_DISTRIBUTION_OF_IMPORT = {"sklearn": "scikit-learn", "parselmouth": "praat-parselmouth", "yaml": "pyyaml"}
_name_of = functools.cache(str)  # spelling a dtype takes longer than hashing a table's row
_as_json = json.JSONEncoder(sort_keys=True).encode


@dataclass(frozen=True)
class InBlocks:
    """A float32 vector that is too long to hold. It has the digest of the whole."""

    length: int
    blocks: Iterable[Floats]


def digest(*parts: object) -> str:
    """32 hex digits that identify bytes, arrays and JSON-like values, alike in every process."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{_name_of(part.dtype)}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, InBlocks):
            hasher.update(f"float32{(part.length,)}".encode())
            for block in part.blocks:
                hasher.update(np.ascontiguousarray(block, np.float32).data)
        else:
            data = part if isinstance(part, bytes) else _as_json(part).encode()
            hasher.update(b"%d:" % len(data))
            hasher.update(data)
    return hasher.hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Code:
    """What some modules' behaviour depends on: their own source, and the libraries they import."""

    source: str
    libraries: dict[str, str]


@functools.cache
def code_of(*modules: str, within: tuple[str, ...]) -> Code:
    """Read `modules` and all that they import from the packages `within`, without running them."""
    files, imported = files_of(*modules, within=within)
    return Code(digest({file: digest(text) for file, text in files.items()}), versions_of(imported - {*within}))


def files_of(*modules: str, within: tuple[str, ...], parents: bool = False) -> tuple[dict[str, bytes], set[str]]:
    """The source files that those modules need from the packages `within`, and every package that these import.

    With `parents` they are enough to import them: each package above a module is among them too.
    """
    files: dict[str, bytes] = {}
    imported: set[str] = set()
    seen, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        waiting += [name.rpartition(".")[0]] * (parents and "." in name)
        if (found := source_of(name)) is None:
            continue
        file, files[file] = found
        names = _imports(files[file], name if file.endswith("/__init__.py") else name.rpartition(".")[0])
        waiting += [other for other in names if f"{other}.".startswith(tuple(f"{p}." for p in within))]
        imported |= {other.partition(".")[0] for other in names}
    return files, imported


def versions_of(packages: set[str]) -> dict[str, str]:
    """By distribution, without the standard library and voxtune."""
    others = sorted(packages - sys.stdlib_module_names - {*OWN_PACKAGES})
    return {found.name.lower(): found.version for name in others for found in _distributions(name)}


def _distributions(package: str) -> list[importlib.metadata.Distribution]:
    """Those that provide a package. The general way reads every installed file list, so it comes last."""
    named = list(importlib.metadata.distributions(name=_DISTRIBUTION_OF_IMPORT.get(package, package)))
    return named or [
        *map(importlib.metadata.distribution, importlib.metadata.packages_distributions().get(package, []))
    ]


def _imports(source: bytes, package: str) -> set[str]:
    names: set[str] = set()
    waiting: list[ast.AST] = [ast.parse(source)]
    while waiting:
        node = waiting.pop()
        if not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
            waiting += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return names
