"""What MLflow calls to load a final model. Every saved model names this module."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from voxtune.errors import InputError
from voxtune.folder.final import FinalModel

ANY_RATE = "any_rate"


class RefusedError(MlflowException, InputError):
    """MLflow's server passes only its own errors' messages on to a client."""


class Served:
    def __init__(self, model: FinalModel) -> None:
        self._model = model

    def predict(self, rows: Any, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        table = pd.DataFrame(rows)
        # MLflow takes a dict of lists of text for one row.
        if len(table) == 1 and (lists := [name for name, cell in table.iloc[0].items() if isinstance(cell, list)]):
            table = table.explode(lists, ignore_index=True)
        if "audio" in table:
            table = table.assign(audio=table["audio"].astype(object).map(_decoded))
        try:
            return self._model.predict(table, any_rate=bool(params and params.get(ANY_RATE)))
        except InputError as error:
            raise RefusedError(str(error), BAD_REQUEST) from error


def _decoded(audio: Any) -> Any:
    """MLflow's server undoes base64 in only some of its request formats. No audio file is itself valid base64."""
    try:
        return base64.b64decode(audio, validate=True)
    except ValueError, TypeError:
        return audio


def _load_pyfunc(data_path: str) -> Served:
    return Served(FinalModel(Path(data_path)))
