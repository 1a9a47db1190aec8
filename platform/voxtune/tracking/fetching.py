"""What MLflow holds, by its URI: a logged or registered model's files, or a study's results."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from unittest import mock

from voxtune.errors import InputError, VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.results.side import FILES, Side
from voxtune.tracking.embedded import follow_folder
from voxtune.tracking.orders import mlflow_environment, reason_of, resolve_uri, without_passwords

if TYPE_CHECKING:
    from mlflow import MlflowClient

_UNKNOWN = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@contextmanager
def fetched(model_uri: str, tracking_uri: str | None) -> Iterator[Path]:
    """A temporary copy of the model's folder."""
    uri = resolve_uri(tracking_uri)
    with TemporaryDirectory(prefix="voxtune-") as scratch:
        with _asking_for(model_uri, uri):
            from mlflow.artifacts import download_artifacts

            folder = download_artifacts(model_uri, dst_path=scratch, tracking_uri=uri, registry_uri=uri)
        yield Path(folder)


def fetched_side(run_id: str, tracking_uri: str | None) -> Side:
    """The results in a study's summary run; or from a method's run, those of that method and dataset alone."""
    uri = resolve_uri(tracking_uri)
    with _asking_for(f"runs:/{run_id}", uri):
        from mlflow import MlflowClient

        from voxtune.tracking.runs import FOLDER

        client = MlflowClient(uri)
        run = client.get_run(run_id)
        tags, summaries = run.data.tags, [run]
        if tags.get("voxtune.kind") not in ("summary", "method"):
            raise InputError(f"the run {run_id} is neither a study's `summary` run nor a method's; give one of those")
        if tags["voxtune.kind"] == "method":
            found = client.search_runs([run.info.experiment_id], "tags.`voxtune.kind` = 'summary'", max_results=50_000)
            summaries = [
                own for own in found if own.data.tags[FOLDER] == tags[FOLDER] and run.info.lifecycle_stage == "active"
            ]
        if not summaries or not {*FILES} <= {file.path for file in client.list_artifacts(summaries[0].info.run_id)}:
            raise InputError(
                f"MLflow lacks the results that a comparison of the run {run_id} needs; compare its folder"
            )
        side = side_in(client, summaries[0].info.run_id)
    if tags["voxtune.kind"] == "summary":
        return side
    return replace(
        side, curves=side.curves[(side.curves[["dataset", "method"]] == [tags["dataset"], tags["method"]]).all(axis=1)]
    )


def side_in(client: MlflowClient, summary_id: str) -> Side:
    with TemporaryDirectory(prefix="voxtune-") as scratch:
        for name in FILES:
            client.download_artifacts(summary_id, name, scratch)
        return Side.read(Path(scratch))


def mlflow_settings(**more: str) -> AbstractContextManager[object]:
    """A context for using MLflow in this process. Import it inside, since it starts its telemetry when imported."""
    quiet = {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "0", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "1"}
    return mock.patch.dict(os.environ, mlflow_environment() | quiet | more)


@contextmanager
def _asking_for(what: str, uri: str | None) -> Iterator[None]:
    if what.startswith(("models:", "runs:")):
        _check_store(what, uri)
    with mlflow_settings(MLFLOW_TRACKING_URI=uri or ""):
        try:
            yield
        except VoxtuneError:
            raise
        except Exception as error:
            kind = InputError if getattr(error, "error_code", "") in _UNKNOWN else VoxtuneError
            raise kind(f"MLflow did not give {without_passwords(what)}: {reason_of(error)}") from error


def _check_store(what: str, uri: str | None) -> None:
    """MLflow would create an empty store where it finds none."""
    if uri is None:
        raise InputError(f"say which store holds {what}: --tracking-uri http://HOST or sqlite:///RUN/mlflow.db")
    if uri.startswith("sqlite:///"):
        if not (database := Path(uri.removeprefix("sqlite:///"))).is_file():
            raise InputError(f"{database} does not exist; check --tracking-uri")
        if (folder := Folder(database.parent)).marker_file.exists() and database == folder.mlflow_db:
            follow_folder(folder)
