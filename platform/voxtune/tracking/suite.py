"""A suite's experiments, on a server or in the store that all nights of a root share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run, ViewType
from mlflow.exceptions import MlflowException

from voxtune.errors import InputError, VoxtuneError
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.tracking.embedded import follow_folder
from voxtune.tracking.orders import without_passwords

KIND = "voxtune.kind"
_TRAINING = {"mlflow.experimentKind": "custom_model_development"}


@contextmanager
def mlflow_errors(doing: str) -> Iterator[None]:
    """MLflow's clients for the server, the database and the artifacts each raise their own kinds."""
    try:
        yield
    except VoxtuneError:
        raise
    except Exception as error:
        summary = re.split(r"\n| with exception ", without_passwords(str(error)))[0]
        raise VoxtuneError(f"MLflow failed while {doing}: {summary[:400] or type(error).__name__}") from error


class SuiteStore:
    def __init__(self, name: str, uri: str | None, root: Folder, may_be_new: bool = True) -> None:
        """With no `uri`, the store is the root's own."""
        self.name, self._artifacts = name, None
        with mlflow_errors("connecting"):
            if uri is None:
                if not root.mlflow_db.exists():
                    with replacing(root.mlflow_db) as path:  # MLflow cannot open a half-made schema
                        MlflowClient(_uri_of(path)).search_experiments()
                follow_folder(root)
                self._artifacts = root.mlflow_artifacts.resolve().as_uri()
            self.uri = uri or _uri_of(root.mlflow_db)
            self.client = MlflowClient(self.uri)
            experiment = f"{name} (nights)"  # no study's name has brackets
            if not may_be_new and self.client.get_experiment_by_name(experiment) is None:
                raise InputError(f"MLflow has no suite {name!r}; give the --name that its nights ran with")
            self.nights_id = self.experiment(experiment)

    def experiment(self, name: str) -> str:
        """Its id. It is created if it is new."""
        found: Experiment | None = self.client.get_experiment_by_name(name)
        if found is None:
            try:
                return self.client.create_experiment(name, self._artifacts, _TRAINING)
            except MlflowException:
                if (found := self.client.get_experiment_by_name(name)) is None:  # or else another machine was first
                    raise
        if found.lifecycle_stage != "active":
            raise VoxtuneError(f"the experiment {name!r} is deleted; restore it, or give the suite another --name")
        return str(found.experiment_id)

    def runs(self, experiment_id: str, where: str, with_deleted: bool = False) -> list[Run]:
        """`where` must hold no user's text, which MLflow's filters cannot quote."""
        found, token, view = list[Run](), None, ViewType.ALL if with_deleted else ViewType.ACTIVE_ONLY
        while True:
            page = self.client.search_runs([experiment_id], where, view, page_token=token)
            found += page
            if not (token := page.token):
                return found

    def of_kind(self, kind: str, with_deleted: bool = False) -> list[Run]:
        """Runs of the suite's own experiment, oldest first."""
        return self.runs(self.nights_id, f"tags.`{KIND}` = '{kind}'", with_deleted)[::-1]


def _uri_of(database: Path) -> str:
    return f"sqlite:///{str(database.resolve()).replace('%', '%25').replace('?', '%3F')}"
