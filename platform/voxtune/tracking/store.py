"""Opening the study's experiment, on a server or in the folder's embedded store."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from voxtune.data.cache import Cache
from voxtune.errors import VoxtuneError
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.hashing import digest
from voxtune.tracking.direct import DirectStore
from voxtune.tracking.embedded import follow_folder
from voxtune.tracking.orders import EMBEDDED_URI, Orders
from voxtune.tracking.runs import Runs

# MLflow's own mark for model training, as opposed to tracing language models.
_KIND = {"mlflow.experimentKind": "custom_model_development"}


def open_runs(folder: Folder, orders: Orders) -> Runs:
    artifacts = None
    if orders.uri is None:
        artifacts = prepare_embedded(folder)
        os.chdir(folder.root)
    client = MlflowClient(orders.uri or EMBEDDED_URI)
    experiment = open_experiment(client, orders.experiment, artifacts)
    direct = DirectStore(folder.mlflow_db, experiment) if orders.uri is None else None
    return Runs(client, experiment.experiment_id, folder.marker().id, direct)


def prepare_embedded(folder: Folder) -> str:
    """Create the folder's store if it is new. Gives the place of its artifacts."""
    if not folder.mlflow_db.exists():
        with replacing(folder.mlflow_db) as path:  # MLflow cannot open a half-made one
            path.write_bytes(_empty_store(Cache.of_user()))
    follow_folder(folder)
    return folder.mlflow_artifacts.resolve().as_uri()


def _empty_store(cache: Cache) -> bytes:
    """MLflow takes seconds to migrate a new database to its schema, so the result is kept."""
    if entry := cache.get(key := digest("empty MLflow store", mlflow.__version__)):
        return entry["database"].tobytes()
    with TemporaryDirectory(prefix="voxtune-") as scratch:
        MlflowClient(embedded_uri(path := Path(scratch, "mlflow.db"))).search_experiments()
        with closing(sqlite3.connect(path)) as db:
            # The default experiment holds this process's folder, and MLflow makes it again.
            db.executescript("DELETE FROM experiments; VACUUM")
            database = db.serialize()
    cache.put(key, {"database": np.frombuffer(database, np.uint8)})
    return database


def embedded_uri(database: Path) -> str:
    return f"sqlite:///{str(database.resolve()).replace('%', '%25').replace('?', '%3F')}"


def open_experiment(client: MlflowClient, name: str, artifacts: str | None) -> Experiment:
    """It is created if it is new."""
    found: Experiment | None = client.get_experiment_by_name(name)
    if found is None:
        try:
            client.create_experiment(name, artifacts, _KIND)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another folder of the same study was first
                raise
        found = client.get_experiment_by_name(name)
        assert found is not None
    check_active(found)
    return found


def check_active(experiment: Experiment) -> None:
    if experiment.lifecycle_stage != "active":
        raise VoxtuneError(f"the experiment {experiment.name!r} is deleted; restore it, or choose another name")
