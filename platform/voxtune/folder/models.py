"""A final model on disk: the classifier's files, its encoders, its user's code, and a card on how to feed it."""

import importlib.metadata
import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import save_file

from voxtune import sources
from voxtune.arrays import Arrays
from voxtune.errors import InputError, VoxtuneError
from voxtune.features.columns import TABLE, TableColumns
from voxtune.features.representation import Representation
from voxtune.features.views import with_settings
from voxtune.files import replacing
from voxtune.method.base import Classifier, Method
from voxtune.method.discovery import Inputs, load_features, load_method

FORMAT = 1
DATA = "data/voxtune"  # where MLflow's own files point
CARD = "model.json"
CLASSIFIER = "classifier"
_CODE = "code"


@dataclass(frozen=True)
class ModelCard:
    method: str
    params: dict[str, Any]
    features: dict[str, Any]
    classes: list[str]
    band_rate_hz: int
    grid: dict[str, float]
    keeps_training_rows: bool
    libraries: dict[str, str]
    note: str
    input: Inputs | None = None
    reads: list[str] = field(default_factory=list)  # the columns that it takes in place of audio
    coding: str = ""  # how they were spelt in training
    per_session: bool = False
    positive: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the study's names for its file's headers
    channel: int | None = None
    trim_silence: bool = False  # a card without it is of a model that learnt from whole recordings
    format: int = FORMAT

    @classmethod
    def read(cls, data: Path) -> ModelCard:
        try:
            content = json.loads((data / CARD).read_text())
            if content["format"] > FORMAT:
                raise InputError(f"{data} is a model of format {content['format']}; upgrade voxtune to open it")
            return cls(**content)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{data / CARD} is damaged; copy the model again") from error

    def write(self, data: Path) -> None:
        with replacing(data / CARD) as path:
            path.write_text(json.dumps(asdict(self), indent=2))


def write_model(
    folder: Path, card: ModelCard, files: Mapping[str, bytes], encoders: Mapping[int, Arrays], code: sources.Files
) -> None:
    """Replace whatever `folder` holds. `files` are the classifier's, by relative path."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / DATA).parent.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        data = Path(scratch, DATA)
        (data / CLASSIFIER).mkdir(parents=True)
        for part, contents in ((CLASSIFIER, files), (_CODE, code)):
            for name, content in contents.items():
                (data / part / name).parent.mkdir(parents=True, exist_ok=True)
                (data / part / name).write_bytes(content)
        for place, weights in encoders.items():
            save_file(dict(weights), encoder_file(data, place))
        card.write(data)
        data.rename(folder / DATA)


def encoder_file(data: Path, place: int) -> Path:
    return data / f"encoder-{place}.safetensors"


def method_and_features(data: Path, card: ModelCard) -> tuple[type[Method], Representation]:
    """This runs the user's own source, if the model holds any that is not installed."""
    sources.provide(files := sources.files_in(data / _CODE))
    if file := sources.differing(files):
        raise VoxtuneError(
            f"the model was trained with another version of {file} than the one that is installed. "
            f"To use the model's own copy, put its folder {DATA}/{_CODE} first on PYTHONPATH."
        )
    method = load_method(card.method)
    if card.input == TABLE:
        return method, TableColumns(tuple(card.features["names"]))
    return method, with_settings(load_features(method, card.input), card.features)


def classifier_of(data: Path, card: ModelCard, method: type[Method]) -> Classifier:
    """A classifier that stores a library's own objects may open only with that library's version."""
    try:
        return method.classifier.load(data / CLASSIFIER)
    except OSError, SafetensorError:  # a damaged copy, whatever the versions
        raise
    except Exception as error:
        changed = [
            f"{name} {version} (here {installed.version})"
            for name, version in card.libraries.items()
            for installed in importlib.metadata.distributions(name=name)
            if installed.version != version
        ]
        if not changed:
            raise
        raise VoxtuneError(
            f"the model does not open with the installed libraries ({type(error).__name__}: {error}). "
            f"It was trained with {', '.join(changed)}. Install its requirements.txt in an environment of its own, "
            "or train it again with `voxtune run --refresh`."
        ) from error
