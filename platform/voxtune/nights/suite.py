"""The studies of a suite, as a night runs them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voxtune.errors import InputError, VoxtuneError, refuse
from voxtune.files import Location
from voxtune.study.loading import load_study, name_from
from voxtune.study.schema import Study

_LONGEST_STUDY_NAME = 80


@dataclass(frozen=True)
class Suite:
    folder: Path  # of its first file
    studies: dict[str, Study | VoxtuneError]  # by name; one that cannot be read must not stop the others


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w-]{0,29}", name):
        raise InputError(f"the suite's name is {name!r}; use up to 30 letters, digits, `_` and `-`")


def load_suite(name: str, given: Sequence[Location], models: bool) -> Suite:
    """`given` are study files, or folders of them."""
    files = [file for own in given for file in _files(Path(own).expanduser())]
    if not files:
        raise InputError("name the suite's study files, or a folder of them")
    studies = [_loaded(name, file, models) for file in files]
    if not any(isinstance(study, Study) for _, study in studies):
        refuse([str(error) for _, error in studies])
    counts = Counter(own.casefold() for own, _ in studies)
    if repeated := [own for own, _ in studies if counts[own.casefold()] > 1]:
        raise InputError(f"two studies of the suite are named {repeated[0]!r}; give one another `name`")
    return Suite(files[0].parent, dict(studies))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(own for own in path.glob("[!.]*") if own.suffix.lower() in (".yaml", ".yml"))
    if not found:
        raise InputError(f"{path} holds no study (.yaml)")
    return found


def _loaded(suite: str, file: Path, models: bool) -> tuple[str, Study | VoxtuneError]:
    """Under a name of its own, which keeps the nights out of the experiment of the study's ordinary runs."""
    try:
        study = load_study(file)
    except VoxtuneError as error:
        return name_from(file.stem), error
    if len(renamed := f"{suite}.{study.name}") > _LONGEST_STUDY_NAME:
        return study.name, InputError(f"{file}: {renamed!r} is over {_LONGEST_STUDY_NAME} characters; shorten `name`")
    tracking = study.tracking.model_copy(update={"register_models": False})
    return study.name, study.model_copy(
        update={"name": renamed} | ({} if models else {"final_models": False, "tracking": tracking})
    )
