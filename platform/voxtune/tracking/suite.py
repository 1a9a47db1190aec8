"""A suite's experiments, on a server or in the store that all nights of a root share."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType

from voxtune.errors import InputError, VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.tracking.orders import reason_of
from voxtune.tracking.runs import KIND, all_runs
from voxtune.tracking.store import embedded_uri, open_experiment, prepare_embedded


@contextmanager
def mlflow_errors(doing: str) -> Iterator[None]:
    """MLflow's clients for the server, the database and the artifacts each raise their own kinds."""
    try:
        yield
    except VoxtuneError:
        raise
    except Exception as error:
        raise VoxtuneError(f"MLflow failed while {doing}: {reason_of(error)}") from error


class SuiteStore:
    def __init__(self, name: str, uri: str | None, root: Folder, may_be_new: bool = True) -> None:
        """With no `uri`, the store is the root's own."""
        self.name = name
        with mlflow_errors("connecting"):
            self._artifacts = None if uri else prepare_embedded(root)
            self.uri = uri or embedded_uri(root.mlflow_db)
            self.client = MlflowClient(self.uri)
            experiment = f"{name} (nights)"  # no study's name has brackets
            if not may_be_new and self.client.get_experiment_by_name(experiment) is None:
                raise InputError(f"MLflow has no suite {name!r}; give the --name that its nights ran with")
            self.nights_id = self.experiment(experiment)

    def experiment(self, name: str) -> str:
        """Its id. It is created if it is new."""
        return str(open_experiment(self.client, name, self._artifacts).experiment_id)

    def runs(self, experiment_id: str, where: str, with_deleted: bool = False) -> list[Run]:
        """`where` must hold no user's text, which MLflow's filters cannot quote."""
        return list(all_runs(self.client, experiment_id, where, ViewType.ALL if with_deleted else ViewType.ACTIVE_ONLY))

    def of_kind(self, kind: str, with_deleted: bool = False) -> list[Run]:
        """Runs of the suite's own experiment, oldest first."""
        return self.runs(self.nights_id, f"tags.`{KIND}` = '{kind}'", with_deleted)[::-1]
