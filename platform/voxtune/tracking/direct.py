"""Writing an ended run straight into the embedded store.

MLflow's client takes three calls and five transactions for a run, as much CPU as a small trial
itself. These are the rows that it would write, in one transaction.
"""

import sqlite3
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities import Experiment

Point = tuple[str, float, int]  # name, value, step


@dataclass(frozen=True)
class EndedRun:
    name: str
    status: str
    started_ms: int
    ended_ms: int
    tags: Mapping[str, str]
    params: Mapping[str, object]
    points: Sequence[Point]  # finite, in the order of their steps


class DirectStore:
    def __init__(self, database: Path, experiment: Experiment) -> None:
        self._db, self._experiment = sqlite3.connect(database, timeout=60), experiment

    def add(self, run: EndedRun) -> str:
        """Returns the new run's id."""
        run_id = uuid.uuid4().hex
        info = {
            "name": run.name,
            "status": run.status,
            "start_time": run.started_ms,
            "end_time": run.ended_ms,
            "experiment_id": self._experiment.experiment_id,
            "artifact_uri": f"{self._experiment.artifact_location}/{run_id}/artifacts",
            "lifecycle_stage": "active",
            "user_id": "unknown",
            "source_type": "UNKNOWN",
            **dict.fromkeys(["source_name", "entry_point_name", "source_version"], ""),
        }
        metrics = [
            {"key": name, "value": value, "step": step, "timestamp": run.started_ms, "is_nan": False}
            for name, value, step in run.points
        ]
        tables: dict[str, Sequence[Mapping[str, object]]] = {
            "runs": [info],
            "tags": [{"key": name, "value": text} for name, text in {**run.tags, "mlflow.runName": run.name}.items()],
            "params": [{"key": name, "value": str(value)} for name, value in run.params.items()],
            "metrics": metrics,
            "latest_metrics": list({row["key"]: row for row in metrics}.values()),
        }
        with self._db:
            for table, rows in tables.items():
                for row in rows:
                    statement = f"INSERT INTO {table} (run_uuid, {', '.join(row)}) VALUES (?{', ?' * len(row)})"
                    self._db.execute(statement, [run_id, *row.values()])
        return run_id
