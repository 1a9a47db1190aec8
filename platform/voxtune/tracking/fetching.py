"""A logged or registered model's files, by its MLflow URI."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from voxtune.errors import InputError, VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.tracking.embedded import follow_folder
from voxtune.tracking.orders import mlflow_environment, resolve_uri, without_passwords

_UNKNOWN = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@contextmanager
def fetched(model_uri: str, tracking_uri: str | None) -> Iterator[Path]:
    """A temporary copy of the model's folder."""
    uri = resolve_uri(tracking_uri)
    if model_uri.startswith(("models:", "runs:")):
        _check_store(model_uri, uri)
    variables = mlflow_environment() | {"MLFLOW_TRACKING_URI": uri or "", "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "0"}
    with TemporaryDirectory(prefix="voxtune-") as scratch:
        with mock.patch.dict(os.environ, variables):
            from mlflow.artifacts import download_artifacts

            try:
                folder = download_artifacts(model_uri, dst_path=scratch, tracking_uri=uri, registry_uri=uri)
            except Exception as error:
                kind = InputError if getattr(error, "error_code", "") in _UNKNOWN else VoxtuneError
                raise kind(without_passwords(f"MLflow did not give {model_uri}: {str(error)[:400]}")) from error
        yield Path(folder)


def _check_store(model_uri: str, uri: str | None) -> None:
    """MLflow would create an empty store where it finds none."""
    if uri is None:
        raise InputError(f"say which store holds {model_uri}: --tracking-uri http://HOST or sqlite:///RUN/mlflow.db")
    if uri.startswith("sqlite:///"):
        if not (database := Path(uri.removeprefix("sqlite:///"))).is_file():
            raise InputError(f"{database} does not exist; check --tracking-uri")
        if (folder := Folder(database.parent)).marker_file.exists() and database == folder.mlflow_db:
            follow_folder(folder)
