"""One side of a comparison between runs: as much of a run as MLflow holds too."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from voxtune.hashing import digest
from voxtune.results.saved import DatasetFacts, Results, read_curves

FILES = _PREDICTIONS, _CURVES, _SPEAKERS, _ABOUT = "predictions.parquet", "curves.csv", "speakers.parquet", "about.json"
_KEYS = ["recordings", "labels"]


@dataclass(frozen=True)
class Side:
    """`speakers` has a row for each `dataset` and `speaker`, with digests of their `recordings` and their `labels`."""

    predictions: pd.DataFrame
    curves: pd.DataFrame
    speakers: pd.DataFrame
    datasets: dict[str, DatasetFacts]
    unit: str
    is_nameless: bool = False

    @classmethod
    def of(cls, results: Results, by_name: bool = False) -> Self:
        """`by_name` is for a folder with no record of its recordings. The hash of its whole data stands in."""
        if by_name:
            rows = results.predictions[["dataset", "speaker"]].drop_duplicates()
            hashes = {name: own["hash"] for name, own in results.study["provenance"]["datasets"].items()}
            rows = rows.assign(content=rows["dataset"].map(hashes) + rows["speaker"], label="")
        else:
            rows = results.recordings.sort_values(["content", "label"])
        grouped = rows.assign(recordings=rows["content"], labels=rows["content"] + rows["label"]).groupby(
            ["dataset", "speaker"]
        )
        speakers = grouped[_KEYS].sum().map(digest).reset_index()
        return cls(
            results.predictions, results.curves, speakers, results.datasets, results.study["protocol"]["budget_unit"]
        )

    def only(self, dataset: str) -> Self:
        predictions, curves, speakers = (
            own[own["dataset"] == dataset] for own in (self.predictions, self.curves, self.speakers)
        )
        return replace(self, predictions=predictions, curves=curves, speakers=speakers)

    def nameless(self) -> Self:
        """Its digests keyed by the whole dataset, so that holding one patient's recordings does not find their row."""
        if self.is_nameless:
            return self
        key = self.speakers.groupby("dataset")["recordings"].transform(lambda own: digest(sorted(own)))
        keyed = {name: (key + self.speakers[name]).map(digest) for name in _KEYS}
        return replace(self, speakers=self.speakers.assign(**keyed), is_nameless=True)

    def write(self, folder: Path) -> None:
        self.predictions.to_parquet(folder / _PREDICTIONS, index=False)
        self.curves.to_csv(folder / _CURVES, index=False)
        self.speakers.to_parquet(folder / _SPEAKERS, index=False)
        about = {"budget_unit": self.unit, "datasets": {name: asdict(facts) for name, facts in self.datasets.items()}}
        (folder / _ABOUT).write_text(json.dumps(about))

    @classmethod
    def read(cls, folder: Path) -> Self:
        about = json.loads((folder / _ABOUT).read_text())
        datasets = {name: DatasetFacts(**facts) for name, facts in about["datasets"].items()}
        predictions, speakers = (pd.read_parquet(folder / name) for name in (_PREDICTIONS, _SPEAKERS))
        return cls(predictions, read_curves(folder / _CURVES), speakers, datasets, about["budget_unit"], True)
