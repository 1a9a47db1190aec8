"""Where things lie in an output folder, its format version and its lock."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from voxtune.errors import InputError, in_use
from voxtune.files import replacing

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
TABLES = ("predictions", "segments", "splits", "trials", "epochs", "cells", "models", "model_trials")
# In a folder of their own, since a user's data may have such a name.
ANALYSIS_TABLES = ("recordings", "baseline", "features", "subgroups", "comparisons", "efficiency", "controls")
LOSSES, FEATURES, SPECTROGRAMS = "losses.png", "features.png", "spectrograms.png"


@dataclass(frozen=True)
class Marker:
    format: int
    id: str  # tags this folder's runs in MLflow
    secret: str  # keys the hashes that stand for speakers there


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.marker_file = root / "voxtune.json"
        self.study = root / "study.yaml"
        self.curves = root / "curves.csv"
        self.figure = root / "curves.png"
        self.report = root / "report.html"
        self.report_files = root / "report-files"
        self.summary = self.report_files / "summary.txt"
        self.analysis = root / "analysis"
        self.audit = self.analysis / "audit.json"
        self.models = root / "models"
        self.all_pictures = root / "model-pictures"
        self.mlflow_db = root / "mlflow.db"
        self.mlflow_artifacts = root / "mlflow-artifacts"
        self.state = root / "state"
        self.ledger = self.state / "ledger.db"
        self.planned = self.state / "planned"  # what the tables need of the plan, until the run has finished
        self.nameless_report = self.state / "report-for-mlflow.html"
        self.stages = self.state / "stages"
        self.checkpoints = self.state / "checkpoints"
        self.orders = self.state / "tracking.json"  # what MLflow is to hold, without its address
        self.collected = self.state / "collected.json"  # what the last `collect` brought
        self.suite = self.state / "suite.json"  # only in a root of nights
        self.tracking_log = self.state / "tracking.log"
        self.ui_log = self.state / "ui.log"

    def __str__(self) -> str:
        return str(self.root)

    def table(self, name: str) -> Path:
        return (self.analysis if name in ANALYSIS_TABLES else self.root) / f"{name}.parquet"

    def write_table(self, name: str, table: pd.DataFrame, notes: Mapping[str, str]) -> None:
        """With each dataset's note beside its rows, if any has one."""
        with replacing(self.table(name)) as path:
            noted = table.assign(note=table["dataset"].map(notes)) if any(notes.values()) else table
            noted.to_parquet(path, index=False)

    def model(self, dataset: str, method: str) -> Path:
        return self.models / dataset / method

    def pictures(self, dataset: str, method: str) -> Path:
        return self.all_pictures / dataset / method

    def shelved_model(self, dataset: str, method: str) -> Path:
        return self.state / "unused-models" / dataset / method

    @property
    def derived(self) -> list[Path]:
        """The files that every run writes anew from the ledger."""
        return [*map(self.table, TABLES + ANALYSIS_TABLES), self.audit, self.curves, self.figure, self.report]

    def marker(self) -> Marker:
        """Refuses a folder that is not voxtune's, or is a later release's."""
        try:
            content = json.loads(self.marker_file.read_text())
            if content["format"] > FORMAT:
                raise InputError(f"{self.root} has format {content['format']}; upgrade voxtune to open it")
            return Marker(**content)
        except (FileNotFoundError, NotADirectoryError) as error:
            if self.root.parts[:1] == ("s3:",):
                raise InputError("a run on S3 opens from a copy; make one with `voxtune collect`") from error
            raise InputError(f"{self.root} is not an output folder of voxtune: it has no voxtune.json") from error
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.marker_file} is damaged; restore it, or choose another --out") from error

    def refuse_nights(self) -> None:
        if self.suite.exists():
            raise InputError(f"{self.root} holds nights, each with its runs in NIGHT/studies/; choose another folder")

    def check_writable(self) -> None:
        """Refuse to write over files that no run of voxtune made."""
        if self.marker_file.exists():
            self.marker()
        elif files := [path for path in (self.root, *self.root.parents) if path.is_file()]:
            raise InputError(f"{files[0]} is a file; choose a folder")
        else:
            for path in [
                self.study,
                self.models,
                self.all_pictures,
                self.report_files,
                self.mlflow_db,
                self.state,
                *self.derived,
            ]:
                if path.exists():
                    raise InputError(f"{path} is not from a voxtune run and would be replaced; choose another --out")

    def publishing(self) -> FileLock:
        """Held while the derived files are written, since `report` may do that beside a run."""
        self.state.mkdir(exist_ok=True)
        return FileLock(self.state / "publishing.lock")

    @contextmanager
    def claimed(self, busy: str = "") -> Iterator[None]:
        """Create the folder if need be, and keep other processes out of it. `busy` is what they are told."""
        self.check_writable()
        with alone_in(self.root, busy or in_use(self.root)):
            if not self.marker_file.exists():
                with replacing(self.marker_file) as path:
                    path.write_text(json.dumps(asdict(Marker(FORMAT, secrets.token_hex(16), secrets.token_hex(32)))))
            self.state.mkdir(exist_ok=True)
            yield


@contextmanager
def alone_in(folder: Path, busy: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout as error:
        raise InputError(busy) from error
    with lock:
        yield
