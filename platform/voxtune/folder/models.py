"""A final model on disk: the classifier's own files, and a card that says how to feed it."""

import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voxtune.arrays import Array, Floats, Ints
from voxtune.data import audio
from voxtune.data.corpus import sessions_of
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError
from voxtune.features.columns import TABLE, TableColumns
from voxtune.features.representation import FromAudio, FromColumns, Representation
from voxtune.features.table import FeatureTable
from voxtune.method import handing
from voxtune.method.discovery import load_input, load_method
from voxtune.protocol.units import WHOLE, SegmentGrid, Units

FORMAT = 1
DATA = "data/voxtune"  # where MLflow's own files point
_CARD = "model.json"
_CLASSIFIER = "classifier"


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
    input: str | None = None
    format: int = FORMAT

    @classmethod
    def read(cls, data: Path) -> "ModelCard":
        content = json.loads((data / _CARD).read_text())
        if content["format"] > FORMAT:
            raise InputError(f"{data} is a model of format {content['format']}; upgrade voxtune to open it")
        return cls(**content)


def write_model(folder: Path, card: ModelCard, files: Mapping[str, bytes]) -> None:
    """Replace whatever `folder` holds. `files` are the classifier's, by relative path."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / DATA).parent.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        data = Path(scratch, DATA)
        (data / _CLASSIFIER).mkdir(parents=True)
        for name, content in files.items():
            (data / _CLASSIFIER / name).parent.mkdir(parents=True, exist_ok=True)
            (data / _CLASSIFIER / name).write_bytes(content)
        (data / _CARD).write_text(json.dumps(asdict(card), indent=2))
        data.rename(folder / DATA)


class FinalModel:
    """Classifies new recordings exactly as the study's test recordings were."""

    def __init__(self, data: Path) -> None:
        self.card = ModelCard.read(data)
        method = load_method(self.card.method)
        self._features, self._per_session = _features_of(self.card, method.features), method.per_session
        self._classifier = method.classifier.load(data / _CLASSIFIER)

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`predicted` and `p_<class>` for each row: a `path` to audio, or the columns that the method reads."""
        rows = pd.DataFrame(rows)  # MLflow passes on a dict or a list as it is
        if rows.empty:
            raise InputError("there are no rows to classify")
        named = rows.rename(columns=lambda header: column_name(str(header)))
        if named.columns.has_duplicates:
            raise InputError(f"two columns are named {named.columns[named.columns.duplicated()][0]!r}; rename one")
        sessions = self._sessions(named)
        if isinstance(self._features, FromColumns):
            named = named.astype(object).fillna("")
            if reason := self._features.unavailable(named):
                raise InputError(f"this model cannot classify these rows: {reason}")
            probabilities = self._classify(list(self._features.encode(named)[:, None]), [0.0] * len(rows), sessions)
        elif "path" in named:
            probabilities = np.empty((len(rows), len(self.card.classes)))
            for own in pd.Series(sessions).groupby(sessions).indices.values():
                features, seconds = zip(*(self._extract(Path(path)) for path in named["path"].iloc[own]), strict=True)
                probabilities[own] = self._classify(features, seconds, sessions[own])
        else:
            raise InputError("this model takes audio: give a `path` column")
        classes = np.array(self.card.classes)
        table = pd.DataFrame(probabilities, index=rows.index, columns=[f"p_{name}" for name in classes])
        table.insert(0, "predicted", classes[probabilities.argmax(axis=1)])
        return table

    def _sessions(self, rows: pd.DataFrame) -> Ints:
        if not self._per_session:
            return np.arange(len(rows))
        keys = rows.reindex(columns=["speaker", "session"]).reset_index(drop=True).astype("str").fillna("").map(tidied)
        if (keys["speaker"] == "").any():
            raise InputError("this model classifies whole sessions: give each row a `speaker`, and a `session` if any")
        return sessions_of(keys)

    def _extract(self, path: Path) -> tuple[Array, float]:
        """A file's features, and its seconds."""
        assert isinstance(self._features, FromAudio)
        try:
            waveform = audio.decode(path.read_bytes())
            if waveform.rate_hz < self.card.band_rate_hz:
                raise InputError(
                    f"is sampled at {waveform.rate_hz} Hz; the model needs {self.card.band_rate_hz} or more"
                )
        except OSError as error:
            raise InputError(f"{path} cannot be read ({error.strerror})") from error
        except InputError as error:
            raise InputError(f"{path} {error}") from error
        features = self._features.extract(waveform.resampled(self.card.band_rate_hz))
        return features, len(waveform.samples) / waveform.rate_hz

    def _classify(self, features: Sequence[Array], seconds: Sequence[float], sessions: Ints) -> Floats:
        table = FeatureTable.of(self._features, features, np.array(seconds), SegmentGrid(**self.card.grid))
        index = np.arange(len(features))
        units = Units(index, np.full(len(index), WHOLE), index, index, sessions)
        samples = handing.as_unlabelled(table, units, self._per_session).inputs()
        probabilities = handing.predict(self._classifier, samples, len(self.card.classes))
        return handing.per_recording(samples.recording, probabilities)[1]


def _features_of(card: ModelCard, of_method: Representation) -> Representation:
    if card.input == TABLE:
        return TableColumns(tuple(card.features["names"]))
    return replace(of_method if card.input is None else load_input(card.input), **card.features)
