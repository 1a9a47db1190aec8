"""Every finished trial and cell, on disk the moment it ends. MLflow and the tables are derived from it."""

import json
import sqlite3
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from voxtune.arrays import Arrays
from voxtune.folder.records import CellId, Outcome, Predictions, Reading, StoredCell, Trial

_OF_CELL = "uid TEXT NOT NULL REFERENCES cells ON DELETE CASCADE ON UPDATE CASCADE"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS cells (uid TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, fingerprint TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS trials (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, {_OF_CELL}, number INTEGER, record TEXT, UNIQUE (uid, number));
CREATE TABLE IF NOT EXISTS outcomes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, {_OF_CELL} UNIQUE, record TEXT, predictions BLOB);
CREATE TABLE IF NOT EXISTS datasets (name TEXT PRIMARY KEY, row_digests TEXT);
"""


class Ledger:
    """One process writes. Others may read meanwhile, and follow it by `seq`."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60)
        # In WAL mode a commit survives a killed process without waiting for the disk.
        self._db.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; {_SCHEMA}"
        )

    def close(self) -> None:
        self._db.close()

    def cells(self) -> dict[CellId, StoredCell]:
        rows = self._db.execute("SELECT uid, id, fingerprint FROM cells")
        cells = [StoredCell(uid, CellId(*json.loads(cell_id)), json.loads(parts)) for uid, cell_id, parts in rows]
        return {cell.id: cell for cell in cells}

    def begin(self, cell_id: CellId, fingerprint: Mapping[str, str]) -> str:
        """The cell's uid, entering the cell if it is new."""
        key = json.dumps(cell_id)
        self._write("INSERT OR IGNORE INTO cells VALUES (?, ?, ?)", uuid.uuid4().hex, key, json.dumps(fingerprint))
        return self._uid(cell_id)

    def cell_id(self, uid: str) -> CellId:
        return CellId(*json.loads(self._db.execute("SELECT id FROM cells WHERE uid = ?", [uid]).fetchone()[0]))

    def drop(self, cell_ids: Iterable[CellId]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM cells WHERE id = ?", [[json.dumps(i)] for i in cell_ids])

    def reopen(self, cell_id: CellId) -> None:
        """Let an ended cell try again, keeping its trials up to the first that failed."""
        uid = self._uid(cell_id)
        # A trial with no scores failed, or stands for the single fit that is about to be repeated.
        failed = [trial.number for trial in self.trials_of(uid) if not trial.scores]
        with self._db:
            self._db.execute("DELETE FROM outcomes WHERE uid = ?", [uid])
            self._db.execute("DELETE FROM trials WHERE uid = ? AND number >= ?", [uid, min(failed, default=None)])
            self._db.execute("UPDATE cells SET uid = ? WHERE uid = ?", [uuid.uuid4().hex, uid])

    def add_trial(self, trial: Trial) -> None:
        with self._db:
            self._insert_trial(trial)

    def trials(self, after: int = 0) -> list[tuple[int, Trial]]:
        rows = self._db.execute("SELECT seq, uid, record FROM trials WHERE seq > ? ORDER BY seq", [after])
        return [(seq, Trial(uid, **_fields(record))) for seq, uid, record in rows]

    def trials_of(self, uid: str) -> list[Trial]:
        rows = self._db.execute("SELECT record FROM trials WHERE uid = ? ORDER BY number", [uid])
        return [Trial(uid, **_fields(record)) for (record,) in rows]

    def trial_counts(self) -> dict[CellId, int]:
        rows = self._db.execute("SELECT id, COUNT(*) FROM trials JOIN cells USING (uid) GROUP BY uid")
        return {CellId(*json.loads(cell_id)): count for cell_id, count in rows}

    def finish(self, outcome: Outcome, arrays: Arrays, only_trial: Trial | None) -> None:
        """End a cell, with its predictions or its final model's views.

        One without a search gives the trial that stands for its single fit.
        """
        blob = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
        with self._db:
            if only_trial is not None:
                self._insert_trial(only_trial)
            self._db.execute("INSERT INTO outcomes VALUES (NULL, ?, ?, ?)", [outcome.uid, _record(outcome), blob])

    def outcomes(self, after: int = 0) -> list[tuple[int, Outcome]]:
        rows = self._db.execute("SELECT seq, uid, record FROM outcomes WHERE seq > ? ORDER BY seq", [after])
        return [(seq, Outcome(uid, **_fields(record))) for seq, uid, record in rows]

    def outcome(self, uid: str) -> Outcome:
        (record,) = self._db.execute("SELECT record FROM outcomes WHERE uid = ?", [uid]).fetchone()
        return Outcome(uid, **_fields(record))

    def arrays(self, uid: str) -> Arrays:
        (blob,) = self._db.execute("SELECT predictions FROM outcomes WHERE uid = ?", [uid]).fetchone()
        return safetensors.numpy.load(blob) if blob else {}

    def predictions(self, uid: str) -> Predictions:
        return Predictions(**self.arrays(uid))

    def rows(self, dataset: str) -> dict[str, str]:
        found = self._db.execute("SELECT row_digests FROM datasets WHERE name = ?", [dataset]).fetchone()
        return json.loads(found[0]) if found else {}

    def set_rows(self, dataset: str, row_digests: Mapping[str, str]) -> None:
        self._write("INSERT OR REPLACE INTO datasets VALUES (?, ?)", dataset, json.dumps(row_digests))

    def _uid(self, cell_id: CellId) -> str:
        return str(self._db.execute("SELECT uid FROM cells WHERE id = ?", [json.dumps(cell_id)]).fetchone()[0])

    def _insert_trial(self, trial: Trial) -> None:
        self._db.execute("INSERT INTO trials VALUES (NULL, ?, ?, ?)", [trial.uid, trial.number, _record(trial)])

    def _write(self, statement: str, *values: object) -> None:
        with self._db:
            self._db.execute(statement, values)


def _record(record: Trial | Outcome) -> str:
    return json.dumps({name: value for name, value in vars(record).items() if name != "uid"})


def _fields(record: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(record)
    return fields | {"readings": [Reading(*reading) for reading in fields.get("readings", [])]}
