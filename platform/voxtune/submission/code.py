"""The source that the driver needs, by its path in a parcel."""

import importlib.metadata
import importlib.util
import sys
from pathlib import Path

from voxtune.method.discovery import INPUTS, METHODS
from voxtune.sources import Files, dist_info, own_files
from voxtune.study.code import foreign_files
from voxtune.study.overrides import configure_methods
from voxtune.study.schema import Study


def own_code() -> Files:
    """This very voxtune, so that the head runs what was tried here."""
    return _below("lib", own_files())


def users_packages(study: Study) -> Files:
    """The modules behind its methods and inputs, each package in a folder of its own. This checks the methods too."""
    entries = study.methods and [entry.model_copy(update={"weights": None}) for entry in study.methods]  # on the head
    files: dict[str, bytes] = {}
    for configured in configure_methods(study.model_copy(update={"methods": entries})):
        for file, source in foreign_files(configured).items():
            package = file.partition("/")[0].removesuffix(".py")
            if _is_installed(package):
                files[f"packages/{package}/{file}"] = source
    for package in {file.split("/")[1] for file in files}:
        files |= _below(f"packages/{package}", dist_info(f"sent_{package}", "0", _entry_points(package, files)))
    return files


def _is_installed(package: str) -> bool:
    """Not the module that is made of a study's own file, which travels beside the study."""
    spec = sys.modules[package].__spec__ if package in sys.modules else importlib.util.find_spec(package)
    return spec is not None and (spec.origin is None or Path(spec.origin).is_absolute())


def _entry_points(package: str, files: Files) -> str:
    lines = []
    for group in (METHODS, INPUTS):
        lines.append(f"[{group}]\n")
        for point in importlib.metadata.entry_points(group=group):
            stem = f"packages/{package}/{point.module.replace('.', '/')}"
            if f"{stem}.py" in files or f"{stem}/__init__.py" in files:
                lines.append(f"{point.name} = {point.value}\n")
    return "".join(lines)


def _below(folder: str, files: Files) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}
