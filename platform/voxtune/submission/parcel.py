"""A study, its code and voxtune as one zip that Python runs, since `ray submit` uploads one file.

The arguments are inside it too: `ray submit` would hand them to a shell unquoted.
"""

import json
import os
import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from voxtune.data.places import absolute, typed
from voxtune.hashing import digest
from voxtune.method.discovery import split_file
from voxtune.study.loading import Source, study_file
from voxtune.study.schema import Study
from voxtune.study.yaml_text import read_yaml
from voxtune.submission import unpack
from voxtune.submission.code import own_code, users_packages
from voxtune.submission.dataless import is_data, load_without_data
from voxtune.submission.terms import BASE

_STUDY = "study/study.yaml"


def write_parcel(
    into: Path, source: Source, manifest: str | None, methods: Sequence[str], options: Sequence[str]
) -> Path:
    """`options` are further arguments of `voxtune run`. The same input unpacks to the same folder on the head."""
    study = load_without_data(source, manifest, methods)
    files = {**own_code(), **users_packages(study)}
    content = _with_own_files(study, files)
    if isinstance(source, Mapping) or not is_data(source):
        written = source if isinstance(source, Mapping) else read_yaml(Path(str(study_file(source))))
        files[_STUDY] = _study_text(content, [written, manifest]).encode()
    folder = f"parcels/{digest({name: digest(data) for name, data in files.items()})[:12]}"
    if isinstance(source, Mapping) or _STUDY in files:
        arguments = [f"{folder}/{_STUDY}"]
    else:
        references = [entry["method"] for entry in content["methods"] or []]
        arguments = [_for_head(os.fspath(source)), *[f"--manifest={_for_head(manifest or '')}"] * bool(manifest)]
        arguments += [f"--method={f'{folder}/study/' * bool(split_file(own)[0])}{own}" for own in references]
    order = {"base": BASE, "folder": folder, "python": sys.version_info[:2], "arguments": [*arguments, *options]}
    files |= {"__main__.py": Path(unpack.__file__).read_bytes(), unpack.ORDER: json.dumps(order).encode()}
    path = into / f"voxtune-{digest(order)[:12]}.pyz"
    path.touch(mode=0o600)  # rsync keeps the mode
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in sorted(files.items()):
            archive.writestr(name, data)
    return path


def _with_own_files(study: Study, files: dict[str, bytes]) -> dict[str, Any]:
    """The study's keys, naming the copies of its Python files that this adds to `files`."""

    def moved(reference: Any) -> Any:
        if isinstance(reference, list):
            return list(map(moved, reference))
        file, name = split_file(reference or "")
        if not file:
            return reference
        source = Path(file).read_bytes()
        copy = f"{digest(source)[:12]}/{Path(file).name}"  # its name is in the cells' fingerprints, and its folder not
        files[f"study/{copy}"] = source
        return f"{copy}:{name}"

    content = study.model_dump(mode="json", exclude_unset=True, exclude={"provenance"})
    for entry in content["methods"] or []:
        entry.update(method=moved(entry["method"]), input=moved(entry["input"]))
    return content


def _study_text(content: dict[str, Any], written: object) -> str:
    """A path that was written with `~` gets it back, to mean the head's home."""
    homes = {str(typed(text)): text for text in _texts(written) if text.startswith("~")}
    # In a file, a key that is null takes its default.
    for dataset in content["datasets"].values():
        if dataset.get("unlabelled", {}) is None:
            dataset["unlabelled"] = "none"
    for entry in content["methods"] or []:
        entry.update({key: _replaced(entry[key], {None: "None"}) for key in ("params", "features") if key in entry})
    return yaml.safe_dump(_replaced(content, homes), sort_keys=False, allow_unicode=True)


def _replaced(value: Any, replacements: Mapping[Any, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(inner, replacements) for key, inner in value.items()}
    if isinstance(value, list):
        return [_replaced(inner, replacements) for inner in value]
    return replacements.get(value, value)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(inner)


def _for_head(path: str) -> str:
    return path if path.startswith("~") else str(absolute(typed(path)))
