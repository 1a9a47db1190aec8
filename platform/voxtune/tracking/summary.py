"""The study's summary run: its curves, report and predictions, naming no file or speaker."""

import hmac
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from voxtune.hashing import digest
from voxtune.results.report import render_report
from voxtune.results.saved import Results
from voxtune.tracking.runs import Runs

_IDENTIFYING = ("item", "speaker", "session")


def note_tags(note: str) -> dict[str, str]:
    """MLflow shows `mlflow.note.content` as the run's description."""
    return {"mlflow.note.content": note} if note else {}


def log_summary(runs: Runs, results: Results) -> None:
    files, report = results.files, render_report(results, with_errors=False)
    key = f"summary:{digest(files.table('predictions').read_bytes(), report)}"
    runs.delete(lambda other, _: other.startswith("summary:") and other != key)
    note = "; ".join(sorted({facts.note for facts in results.datasets.values() if facts.note}))
    run = runs.open(key, "summary", {"voxtune.kind": "summary", **note_tags(note)})
    if run.is_written:
        return
    with tempfile.TemporaryDirectory() as scratch:
        for path in (files.curves, files.figure):
            shutil.copy(path, scratch)
        Path(scratch, files.report.name).write_text(report, encoding="utf-8")
        hashed = _pseudonymised(results.predictions, files.marker().secret)
        hashed.to_parquet(Path(scratch, files.table("predictions").name), index=False)
        runs.client.log_artifacts(run.id, scratch)
    runs.end(run, "FINISHED")


def _pseudonymised(predictions: pd.DataFrame, secret: str) -> pd.DataFrame:
    """Keyed, because a plain hash of a short id is undone by trying them all. The key stays in the folder."""
    table = predictions.copy()
    for column in _IDENTIFYING:
        names = table[column].unique()
        hashes = [hmac.new(secret.encode(), f"{column}:{name}".encode(), "sha256").hexdigest()[:24] for name in names]
        table[column] = table[column].map(dict(zip(names, hashes, strict=True)))
    # The order of the rows would give the order of the paths away.
    return table.sort_values(["dataset", "method", "budget", "repeat", "fold", "item"], ignore_index=True)
