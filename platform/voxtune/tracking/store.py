"""Opening the study's experiment, on a server or in the folder's embedded store."""

import os

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from voxtune.errors import VoxtuneError
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.tracking.direct import DirectStore
from voxtune.tracking.embedded import follow_folder
from voxtune.tracking.orders import EMBEDDED_URI, Orders
from voxtune.tracking.runs import Runs

# MLflow's own mark for model training, as opposed to tracing language models.
_KIND = {"mlflow.experimentKind": "custom_model_development"}


def open_runs(folder: Folder, orders: Orders) -> Runs:
    artifacts = None
    if orders.uri is None:
        os.chdir(folder.root)
        if not folder.mlflow_db.exists():
            # The schema takes seconds to migrate, and MLflow cannot open a half-made one.
            with replacing(folder.mlflow_db) as path:
                MlflowClient(f"sqlite:///{path.name}").search_experiments()
        follow_folder(folder)
        artifacts = folder.mlflow_artifacts.resolve().as_uri()
    client = MlflowClient(orders.uri or EMBEDDED_URI)
    experiment = client.get_experiment_by_name(orders.experiment)
    if experiment is None:
        try:
            client.create_experiment(orders.experiment, artifacts, _KIND)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another folder of the same study was first
                raise
        experiment = client.get_experiment_by_name(orders.experiment)
        assert experiment is not None
    if experiment.lifecycle_stage != "active":
        raise VoxtuneError(f"the experiment {orders.experiment!r} is deleted; restore it, or rename the study")
    direct = DirectStore(folder.mlflow_db, experiment) if orders.uri is None else None
    return Runs(client, experiment.experiment_id, folder.marker().id, direct)
