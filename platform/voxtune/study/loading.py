"""From a study's file or bundled name, a manifest, a table or a mapping to a checked Study."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voxtune.data.places import Place, absolute, typed
from voxtune.data.sheets import OTHER_WORKBOOKS, SUFFIXES, has_column
from voxtune.errors import InputError, some, suggest
from voxtune.method.discovery import split_file
from voxtune.protocol.settings import AUTO
from voxtune.study.bundled import STUDIES, bundled_studies
from voxtune.study.schema import SECTIONS, MethodEntry, Study
from voxtune.study.yaml_text import check_size, read_yaml

Source = str | os.PathLike[str] | Mapping[str, Any]
_YAML = (".yaml", ".yml")


def load_study(
    source: Source, manifest: str | os.PathLike[str] | None = None, methods: Sequence[str] = (), skip_bad: bool = False
) -> Study:
    """Check a study, and make its paths absolute. `manifest` replaces the one that its datasets read.

    `methods` are run in place of the study's. Each is the name of one of those, or any other method.
    """
    study = _read(source)
    if skip_bad:
        datasets = {name: given.model_copy(update={"skip_bad": True}) for name, given in study.datasets.items()}
        study = study.model_copy(update={"datasets": datasets})
    if methods:
        own = {entry.name: entry.model_dump() for entry in study.methods or []}
        chosen = [own.get(name, name) for name in ([methods] if isinstance(methods, str) else methods)]
        study = _validate(study.model_dump(exclude_unset=True) | {"methods": chosen}, Path(), "--method")
    if manifest is None:
        return study
    if len({dataset.manifest or dataset.table for dataset in study.datasets.values()}) > 1:
        raise InputError(f"the study has {len(study.datasets)} datasets, so set each one's `manifest` in it")
    if any(dataset.table is not None for dataset in study.datasets.values()):
        raise InputError("the study is of a table, which a manifest cannot replace; set `table` in it")
    place = absolute(typed(manifest))
    return study.model_copy(update={"datasets": {name: own.at(place) for name, own in study.datasets.items()}})


def study_file(source: str | os.PathLike[str]) -> Place | None:
    """The YAML file that it stands for. None for a manifest or a table."""
    path = typed(source)
    return path if path.suffix.lower() in _YAML else bundled_studies().get(os.fspath(source))


def _read(source: Source) -> Study:
    if isinstance(source, Mapping):
        check_size(source, "the study")
        return _validate({"name": "study", **source}, Path(), "the study")
    path = typed(source)
    if path.suffix.lower() in _YAML:
        if not isinstance(path, Path):
            raise InputError(f"{path}: a study file must be on this machine; its manifests and tables may be on S3")
        return _validate({"name": name_from(path.stem), **read_yaml(path)}, path.parent, str(path))
    if path.suffix.lower() not in SUFFIXES + OTHER_WORKBOOKS:
        if (name := os.fspath(source)) in (bundled := bundled_studies()):
            return _read_bundled(name, bundled[name])
        advice = "; to list a folder's recordings, use `voxtune import folder`" * (not path.suffix)
        advice += "; `voxtune templates` names the bundled studies" * (isinstance(path, Path) and not path.exists())
        raise InputError(f"{path} is neither a study (.yaml) nor a manifest or table ({', '.join(SUFFIXES)}){advice}")
    name = name_from(absolute(path).parent.name if path.stem.lower() in ("manifest", "table") else path.stem)
    dataset = {"manifest" if has_column(path, "path") else "table": str(path)}
    return _validate({"name": name, "datasets": {name: dataset}, "protocol": {"budgets": AUTO}}, Path(), str(path))


def _read_bundled(name: str, file: Path) -> Study:
    """As if it had been copied to the working folder, so that its data is in `studies/data` there."""
    given = read_yaml(file)
    for dataset in given["datasets"].values():
        for key in dataset.keys() & {"manifest", "table"}:
            dataset[key] = os.path.normpath((STUDIES / name).parent / dataset[key])
    return _validate({"name": name_from(name), **given}, Path(), name)


def name_from(stem: str) -> str:
    return re.sub(r"\W+", "-", stem)[:80].strip("-") or "study"


def _validate(given: dict[str, Any], base: Path, where: str) -> Study:
    try:
        study = Study.model_validate(given)
    except ValidationError as error:
        raise InputError(some([f"{where}: {_explain(e)}" for e in error.errors()], 20, "\n")) from error
    datasets = {name: own.at(absolute(typed(getattr(own, own.kind), base))) for name, own in study.datasets.items()}
    methods = study.methods and [_with_paths(entry, base) for entry in study.methods]
    return study.model_copy(update={"datasets": datasets, "methods": methods})


def _with_paths(entry: MethodEntry, base: Path) -> MethodEntry:
    def of_file(reference: Any) -> Any:
        if isinstance(reference, list):
            return list(map(of_file, reference))
        return str(absolute(typed(reference, base))) if split_file(reference or "")[0] else reference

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
    return weights if is_on_hub else str(absolute(typed(weights, base)))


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
