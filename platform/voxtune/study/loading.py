"""From a study file, a manifest, a table or a mapping to a checked Study."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voxtune.data.sheets import SUFFIXES, has_column, read_text
from voxtune.errors import InputError, some, suggest
from voxtune.method.discovery import split_file
from voxtune.protocol.settings import AUTO
from voxtune.study.schema import SECTIONS, MethodEntry, Study

Source = str | os.PathLike[str] | Mapping[str, Any]
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert. YAML would read `007` as 7 and `no` as false."""

    yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        # A key with nothing after it, as when its lines are commented out, takes its default.
        return {key: value for key, value in super().construct_mapping(node, deep).items() if value is not None}


def load_study(source: Source, manifest: str | os.PathLike[str] | None = None, methods: Sequence[str] = ()) -> Study:
    """Check a study, and make its paths absolute. `manifest` replaces that of its only dataset.

    `methods` are run in place of the study's. Each is the name of one of those, or any other method.
    """
    study = _read(source)
    if methods:
        own = {entry.name: entry.model_dump() for entry in study.methods or []}
        chosen = [own.get(name, name) for name in ([methods] if isinstance(methods, str) else methods)]
        study = _validate(study.model_dump(exclude_unset=True) | {"methods": chosen}, Path(), "--method")
    if manifest is None:
        return study
    if len(study.datasets) > 1:
        raise InputError(f"the study has {len(study.datasets)} datasets, so set each one's `manifest` in it")
    ((name, dataset),) = study.datasets.items()
    if dataset.table is not None:
        raise InputError("the study is of a table, which a manifest cannot replace; set `table` in it")
    return study.model_copy(update={"datasets": {name: dataset.at(Path(manifest).expanduser().absolute())}})


def _read(source: Source) -> Study:
    if isinstance(source, Mapping):
        return _validate({"name": "study", **source}, Path(), "the study")
    path = Path(source).expanduser()
    if path.suffix.lower() in (".yaml", ".yml"):
        return _validate({"name": _name_from(path.stem), **_read_yaml(path)}, path.parent, str(path))
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is neither a study (.yaml) nor a manifest or table ({', '.join(SUFFIXES)})")
    name = _name_from(path.absolute().parent.name if path.stem.lower() in ("manifest", "table") else path.stem)
    kind = "manifest" if has_column(path, "path") else "table"
    return _validate({"name": name, "datasets": {name: {kind: path}}, "protocol": {"budgets": AUTO}}, Path(), str(path))


def _name_from(stem: str) -> str:
    return re.sub(r"\W+", "-", stem)[:80].strip("-") or "study"


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(read_text(path), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}; fix the YAML there") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no study; the least is `datasets: {{NAME: {{manifest: FILE}}}}`")
    return content


def _validate(given: dict[str, Any], base: Path, where: str) -> Study:
    try:
        study = Study.model_validate(given)
    except ValidationError as error:
        raise InputError(some([f"{where}: {_explain(e)}" for e in error.errors()], 20, "\n")) from error
    datasets = {name: given.at((base / given.path.expanduser()).absolute()) for name, given in study.datasets.items()}
    methods = study.methods and [_with_paths(entry, base) for entry in study.methods]
    return study.model_copy(update={"datasets": datasets, "methods": methods})


def _with_paths(entry: MethodEntry, base: Path) -> MethodEntry:
    def of_file(reference: Any) -> Any:
        if isinstance(reference, list):
            return list(map(of_file, reference))
        return str((base / Path(reference).expanduser()).absolute()) if split_file(reference or "")[0] else reference

    def of_model(model: Any) -> Any:
        if isinstance(model, dict):  # a choice
            return {word: of_model(value) for word, value in model.items()}
        if isinstance(model, list | tuple):
            return list(map(of_model, model))
        return _located(str(model), base) if "/" in str(model) or (base / str(model)).is_dir() else model

    models = {key: of_model(value) for key, value in entry.features.items() if key.rpartition(".")[2] == "model"}
    paths = {"method": of_file(entry.method), "input": of_file(entry.input), "features": entry.features | models}
    return entry.model_copy(update=paths | {"weights": entry.weights and _located(entry.weights, base)})


def _located(weights: str, base: Path) -> str:
    """An absolute path, unless it reads as a hub's `owner/model` and no folder here has the owner's name."""
    is_on_hub = re.fullmatch(r"\w[\w.-]*/[\w.-]+", weights) and not (base / weights).parent.exists()
    return weights if is_on_hub else str((base / Path(weights).expanduser()).absolute())


def _explain(error: ErrorDetails) -> str:
    location = [str(part) for part in error["loc"]]
    key = ".".join(location)
    if error["type"] == "extra_forbidden":
        if location[0] == "methods" and location[1:]:
            keys = suggest(location[-1], SECTIONS["methods"].model_fields)
            return f"unknown key `{key}` (a method's own settings go under `params` or `features`); {keys}"
        homes = [name for name, section in SECTIONS.items() if location[-1] in section.model_fields]
        if homes:
            return f"unknown key `{key}`; `{location[-1]}` belongs under `{homes[0]}`"
        section = SECTIONS[location[0]] if location[1:] else Study
        return f"unknown key `{key}`; {suggest(location[-1], section.model_fields)}"
    if error["type"] == "missing":
        return f"`{key}` is missing; add it"
    if error["type"] in ("model_type", "dict_type"):
        return f"`{key}` needs `key: value` lines under it"
    message = error["msg"].removeprefix("Value error, ")
    given = f" (it is {error['input']!r})" if error["type"] != "value_error" and isinstance(error["input"], str) else ""
    return f"`{key}`: {message}{given}" if key else message
