"""Trying a tracking URI and its login once. This writes nothing."""

import os
from unittest import mock

import sqlalchemy
from mlflow import MlflowClient

from voxtune.tracking.orders import Notice, Probe, reason_of
from voxtune.tracking.store import check_active


def tried(probe: Probe) -> Notice:
    try:
        with mock.patch.dict(os.environ, probe.settings):
            if probe.uri.startswith(("postgresql", "mysql", "mssql")):  # MLflow would try for minutes
                sqlalchemy.create_engine(probe.uri).connect().close()
            client = MlflowClient(probe.uri)
            client.search_experiments(max_results=1)
            if probe.experiment and (experiment := client.get_experiment_by_name(probe.experiment)):
                check_active(experiment)
    except Exception as error:
        return Notice(error=reason_of(error))
    return Notice(ready=True)
