"""An output folder's tables, as DataFrames."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from voxtune.audit.findings import Audit
from voxtune.errors import InputError
from voxtune.files import Location
from voxtune.folder.layout import Folder
from voxtune.folder.records import CellId
from voxtune.protocol.settings import OVERLAP_NOTE

NO_AUDIO = "age and sex (no audio)"  # the baseline that a run adds; no method can have this name
SYNTHETIC_NOTE = "synthetic voices, not patients"


def note_on(study: Mapping[str, Any], source: str, split: str, shuffle: int) -> str:
    """What must be said wherever one of a study's datasets, or a control of it, is shown; empty if nothing."""
    datasets = study["datasets"]
    training = datasets[source].get("train_on")
    notes = {
        SYNTHETIC_NOTE: datasets[source]["synthetic"] or datasets[training or source]["synthetic"],
        OVERLAP_NOTE: split == "segment",
        f"trained on {training}": training,
        "matched cohort": study["protocol"].get("matched"),
        "labels shuffled by speaker": shuffle,
    }
    return "; ".join(note for note, holds in notes.items() if holds)


def read_curves(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(["dataset", "method", "budget", "note"], str)
    missing = {name: [""] for name in ("value", "low", "high", "no_audio", "n_matched")}
    return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=missing)


@dataclass(frozen=True)
class DatasetFacts:
    classes: list[str]
    positive: str | None
    note: str
    split: str
    source: str  # the study's dataset that it is, or is a control of
    shuffle: int  # which permutation of the labels it has; 0 for the true ones
    no_audio: str | None  # the method that sees only age and sex


@dataclass(frozen=True)
class Failure:
    cell: CellId
    error: str

    def __str__(self) -> str:
        return f"{self.cell}: {self.error.splitlines()[0]}"


def _table(name: str) -> cached_property[pd.DataFrame]:
    return cached_property(lambda results: results._read(name))


class Results:
    """What a run saved. Each table is read when it is first used."""

    predictions = _table("predictions")
    segments = _table("segments")
    splits = _table("splits")
    trials = _table("trials")
    epochs = _table("epochs")
    cells = _table("cells")
    models = _table("models")
    model_trials = _table("model_trials")
    recordings = _table("recordings")
    features = _table("features")
    subgroups = _table("subgroups")
    comparisons = _table("comparisons")
    efficiency = _table("efficiency")
    controls = _table("controls")

    def __init__(self, folder: Location) -> None:
        self.folder = Path(folder)
        self.files = Folder(self.folder)
        self.files.marker()
        self.files.refuse_nights()

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @cached_property
    def study(self) -> dict[str, Any]:
        """The resolved study, as in study.yaml."""
        return dict(yaml.load(self._existing(self.files.study).read_text(encoding="utf-8"), yaml.CSafeLoader))

    @cached_property
    def datasets(self) -> dict[str, DatasetFacts]:
        datasets = {}
        for name, own in self.study["provenance"]["datasets"].items():
            source, shuffle = own.get("control_of", name), own.get("shuffle", 0)
            split, positive = (
                own.get("split", self.study["protocol"]["split"]),
                self.study["datasets"][source].get("positive"),
            )
            note = note_on(self.study, source, split, shuffle)
            no_audio = own["no_audio"] if "no_audio" in own else self._demographics(name)
            datasets[name] = DatasetFacts(own["classes"], positive, note, split, source, shuffle, no_audio)
        return datasets

    def _demographics(self, dataset: str) -> str | None:
        """The baseline of a folder from before the audit, which does not name it."""
        cells = self.if_saved("cells")
        ran = set() if cells is None else set(cells.loc[cells["dataset"] == dataset, "method"])
        names = (entry["name"] for entry in self.study["methods"] if entry["method"] == "demographics")
        return next((name for name in names if name in ran), None)

    @property
    def notes(self) -> dict[str, str]:
        return {name: facts.note for name, facts in self.datasets.items()}

    @property
    def twins(self) -> dict[str, str | None]:
        """Each semi-supervised method's supervised twin; None if the study lacks it."""
        return dict(self.study["provenance"].get("twins", {}))

    @cached_property
    def audits(self) -> dict[str, Audit]:
        """By the study's datasets. Empty in a folder from before the audit."""
        saved = json.loads(self.files.audit.read_text(encoding="utf-8")) if self.files.audit.exists() else {}
        return {name: Audit.of(own) for name, own in saved.items()}

    @cached_property
    def summary(self) -> str:
        """The report's opening sentences."""
        return self._existing(self.files.summary).read_text(encoding="utf-8")

    @cached_property
    def per_session(self) -> list[str]:
        """The methods whose prediction for a recording has heard its whole session."""
        return list(self.study["provenance"].get("per_session", []))

    @cached_property
    def curves(self) -> pd.DataFrame:
        return read_curves(self._existing(self.files.curves))

    def if_saved(self, name: str) -> pd.DataFrame | None:
        """A table that not every folder has."""
        return self._read(name) if self.files.table(name).exists() else None

    @property
    def failures(self) -> list[Failure]:
        """The cells and final models that failed."""
        failed = [table[table["status"] == "failed"] for table in (self.cells, self.models)]
        rows = [row for table in failed for row in table[[*CellId._fields, "error"]].to_numpy().tolist()]
        return [Failure(CellId(*row[:-1]), row[-1]) for row in rows]

    def _read(self, name: str) -> pd.DataFrame:
        path = self._existing(self.files.table(name))
        try:
            return pd.read_parquet(path)
        except ValueError as error:
            raise InputError(f"{path} is damaged; running the study into that folder again rewrites it") from error

    def _existing(self, path: Path) -> Path:
        if not path.exists():
            raise InputError(
                f"{path} is not there yet; `voxtune report {self.folder}` writes what has finished, "
                "and running the study into that folder again does the rest"
            )
        return path
