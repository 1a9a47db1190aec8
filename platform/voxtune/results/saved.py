"""An output folder's tables, as DataFrames."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from voxtune.errors import InputError
from voxtune.folder.layout import Folder
from voxtune.folder.records import CellId
from voxtune.protocol.settings import OVERLAP_NOTE

SYNTHETIC_NOTE = "synthetic voices, not patients"


def note_on(split: str, datasets: Mapping[str, Mapping[str, Any]], name: str) -> str:
    """What must be said wherever one of a study's datasets is shown; empty if nothing."""
    training = datasets[name].get("train_on")
    is_synthetic = datasets[name]["synthetic"] or datasets[training or name]["synthetic"]
    notes = {SYNTHETIC_NOTE: is_synthetic, OVERLAP_NOTE: split == "segment", f"trained on {training}": training}
    return "; ".join(note for note, holds in notes.items() if holds)


@dataclass(frozen=True)
class DatasetFacts:
    classes: list[str]
    positive: str | None
    note: str


@dataclass(frozen=True)
class Failure:
    cell: CellId
    error: str

    def __str__(self) -> str:
        return f"{self.cell}: {self.error.splitlines()[0]}"


class Results:
    """What a run saved. Each table is read when it is first used."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.files = Folder(self.folder)
        self.files.marker()

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @cached_property
    def study(self) -> dict[str, Any]:
        """The resolved study, as in study.yaml."""
        return dict(yaml.safe_load(self._existing(self.files.study).read_text(encoding="utf-8")))

    @cached_property
    def datasets(self) -> dict[str, DatasetFacts]:
        split, provenance = self.study["protocol"]["split"], self.study["provenance"]["datasets"]
        return {
            name: DatasetFacts(
                provenance[name]["classes"], given.get("positive"), note_on(split, self.study["datasets"], name)
            )
            for name, given in self.study["datasets"].items()
        }

    @cached_property
    def per_session(self) -> list[str]:
        """The methods whose prediction for a recording has heard its whole session."""
        return list(self.study["provenance"].get("per_session", []))

    @cached_property
    def curves(self) -> pd.DataFrame:
        text = dict.fromkeys(["dataset", "method", "budget", "note"], str)
        missing = {name: [""] for name in ("value", "low", "high")}
        path = self._existing(self.files.curves)
        return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=missing)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._read("predictions")

    @cached_property
    def segments(self) -> pd.DataFrame:
        return self._read("segments")

    @cached_property
    def splits(self) -> pd.DataFrame:
        return self._read("splits")

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self._read("trials")

    @cached_property
    def epochs(self) -> pd.DataFrame:
        return self._read("epochs")

    @cached_property
    def cells(self) -> pd.DataFrame:
        return self._read("cells")

    @cached_property
    def models(self) -> pd.DataFrame:
        return self._read("models")

    @cached_property
    def model_trials(self) -> pd.DataFrame:
        return self._read("model_trials")

    @property
    def failures(self) -> list[Failure]:
        """The cells and final models that failed."""
        failed = [table[table["status"] == "failed"] for table in (self.cells, self.models)]
        rows = [row for table in failed for row in table[[*CellId._fields, "error"]].to_numpy().tolist()]
        return [Failure(CellId(*row[:-1]), row[-1]) for row in rows]

    def _read(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self._existing(self.files.table(name)))

    def _existing(self, path: Path) -> Path:
        if not path.exists():
            raise InputError(f"{path} is not there yet; run the study into {self.folder} again to finish it")
        return path
