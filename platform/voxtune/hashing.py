"""Digests of values and of source code, for cache keys, seeds and fingerprints."""

import ast
import functools
import hashlib
import importlib.metadata
import importlib.util
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_DISTRIBUTION_OF_IMPORT = {"sklearn": "scikit-learn"}
_name_of = functools.cache(str)  # spelling a dtype takes longer than hashing a table's row


def digest(*parts: object) -> str:
    """32 hex digits that identify bytes, arrays and JSON-like values, alike in every process."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{_name_of(part.dtype)}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
            hasher.update(b"%d:" % len(data))
            hasher.update(data)
    return hasher.hexdigest()[:32]


@dataclass(frozen=True)
class Code:
    """What some modules' behaviour depends on: their own source, and the libraries they import."""

    source: str
    libraries: dict[str, str]


@functools.cache
def code_of(*modules: str, within: tuple[str, ...]) -> Code:
    """Read `modules` and all that they import from the packages `within`, without running them."""
    sources: dict[str, str] = {}
    imported: set[str] = set()
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name in sources or (path := _source_file(name)) is None:
            continue
        text = path.read_bytes()
        sources[name] = digest(text)
        names = _imports(text, name if path.stem == "__init__" else name.rpartition(".")[0])
        waiting += [other for other in names if f"{other}.".startswith(tuple(f"{p}." for p in within))]
        imported |= {other.partition(".")[0] for other in names}
    libraries = {
        distribution.name.lower(): distribution.version
        for name in sorted(imported - sys.stdlib_module_names - {"voxtune", *within})
        for distribution in _distributions(name)
    }
    return Code(digest(sources), libraries)


def _distributions(package: str) -> list[importlib.metadata.Distribution]:
    """Those that provide a package. The general way reads every installed file list, so it comes last."""
    named = list(importlib.metadata.distributions(name=_DISTRIBUTION_OF_IMPORT.get(package, package)))
    return named or [
        *map(importlib.metadata.distribution, importlib.metadata.packages_distributions().get(package, []))
    ]


def _source_file(module: str) -> Path | None:
    # find_spec would import each parent, and `from a.b import c` may name a function, not a module.
    top, *rest = module.split(".")
    spec = importlib.util.find_spec(top)
    if spec is None:
        return None
    candidates = [Path(spec.origin)] if spec.origin and not rest else []
    for root in spec.submodule_search_locations or []:
        candidates += [Path(root, *rest, "__init__.py"), Path(root, *rest).with_suffix(".py")]
    return next((path for path in candidates if path.suffix == ".py" and path.is_file()), None)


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
