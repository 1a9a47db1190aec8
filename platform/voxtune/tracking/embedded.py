"""Keeping the embedded store whole when its folder moves."""

import sqlite3
from contextlib import closing

from voxtune.folder.layout import Folder

_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def follow_folder(folder: Folder) -> None:
    """Point the store's artifacts at where the folder is now. MLflow keeps absolute paths, and cannot change them."""
    new = folder.mlflow_artifacts.resolve().as_uri()
    with closing(sqlite3.connect(folder.mlflow_db, timeout=60)) as db, db:
        for (old,) in db.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall():
            if old != new and old.endswith(f"/{folder.mlflow_artifacts.name}"):
                for table, column in _LOCATIONS.items():
                    db.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column}, :old) = 1",
                        {"old": old, "new": new},
                    )
