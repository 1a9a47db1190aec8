"""The study's summary run: its curves, report and predictions, naming no file or speaker."""

import hmac
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from voxtune.folder.records import CellId
from voxtune.hashing import digest
from voxtune.results.saved import Results
from voxtune.results.side import Side
from voxtune.tracking.runs import KIND, Runs

_IDENTIFYING = ["item", "speaker", "session"]


def note_tags(note: str) -> dict[str, str]:
    """MLflow shows `mlflow.note.content` as the run's description."""
    return {"mlflow.note.content": note} if note else {}


def log_summary(runs: Runs, results: Results) -> None:
    files = results.files
    key = f"summary:{digest(files.table('predictions').read_bytes(), files.nameless_report.read_bytes())}"
    runs.delete(lambda other, _: other.startswith("summary:") and other != key)
    note = "; ".join(sorted({facts.note for facts in results.datasets.values() if facts.note}))
    run = runs.open(key, "summary", {KIND: "summary", **note_tags(note)})
    if run.is_written:
        return
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(files.figure, scratch)
        shutil.copy(files.nameless_report, Path(scratch, files.report.name))
        side, secret = Side.of(results).nameless(), files.marker().secret
        # The order of the rows would give the order of the paths and speakers away.
        predictions = _pseudonymised(side.predictions, secret, [*CellId._fields, "item"])
        speakers = _pseudonymised(side.speakers, secret, ["dataset", "speaker"])
        replace(side, predictions=predictions, speakers=speakers).write(Path(scratch))
        runs.client.log_artifacts(run.id, scratch)
    runs.end(run, "FINISHED")


def _pseudonymised(named: pd.DataFrame, secret: str, order: list[str]) -> pd.DataFrame:
    """Keyed, because a plain hash of a short id is undone by trying them all. The key stays in the folder."""
    table = named.copy()
    for column in table.columns.intersection(_IDENTIFYING):
        names = table[column].unique()
        hashes = [hmac.new(secret.encode(), f"{column}:{name}".encode(), "sha256").hexdigest()[:24] for name in names]
        table[column] = table[column].map(dict(zip(names, hashes, strict=True)))
    return table.sort_values(order, ignore_index=True)
