"""One output folder's runs in MLflow, each written once however often it is asked for.

A run carries a key, and counts as written when it has ended. So MLflow itself is the record of
what has been sent, and a crash between two calls cannot make a duplicate.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from mlflow import MlflowClient, entities
from mlflow.entities import Metric, Param, RunTag, ViewType
from mlflow.exceptions import MlflowException

from voxtune.tracking.direct import DirectStore, EndedRun, Point

MODEL_LINK = "model"
REGISTERED = "voxtune_registered"  # a logged model's tag
FOLDER, KIND = "voxtune.folder", "voxtune.kind"
_KEY = "voxtune.key"
_PARENT = "mlflow.parentRunId"


@dataclass
class Run:
    id: str
    status: str
    started_ms: int
    tags: dict[str, str]

    @property
    def is_written(self) -> bool:
        return self.status in ("FINISHED", "FAILED")


def all_runs(
    client: MlflowClient, experiment_id: str, where: str, view: int = ViewType.ACTIVE_ONLY
) -> Iterator[entities.Run]:
    """MLflow gives them a page at a time."""
    token = None
    while True:
        yield from (page := client.search_runs([experiment_id], where, view, page_token=token))
        if not (token := page.token):
            return


class Runs:
    def __init__(self, client: MlflowClient, experiment_id: str, folder_id: str, direct: DirectStore | None) -> None:
        self.client, self.experiment_id, self.folder_id, self._direct = client, experiment_id, folder_id, direct
        self._known: dict[str, Run] = {}
        stored = all_runs(client, experiment_id, f"tags.`{FOLDER}` = '{folder_id}'")
        found = [Run(run.info.run_id, run.info.status, run.info.start_time, run.data.tags) for run in stored]
        for run in sorted(found, key=lambda run: not run.is_written):
            if self._known.setdefault(run.tags[_KEY], run) is not run:
                client.delete_run(run.id)  # a retried request made it twice

    def open(
        self, key: str, name: str, tags: Mapping[str, str], parent: Run | None = None, started_ms: int | None = None
    ) -> Run:
        """The run with this key, created if it is new, and under `parent` either way."""
        run = self._known.get(key)
        if run is None:
            tags = self._placed(key, tags, parent)
            info = self.client.create_run(self.experiment_id, started_ms, tags, name).info
            run = self._known[key] = Run(info.run_id, info.status, info.start_time, tags)
        elif parent is not None and run.tags.get(_PARENT) != parent.id:
            self.tag(run, {_PARENT: parent.id})
        return run

    def add_ended(self, key: str, ended: EndedRun, parent: Run) -> None:
        """Write a whole run, unless it is written."""
        if self._direct is not None and key not in self._known:
            tags = self._placed(key, ended.tags, parent)
            self._known[key] = Run(self._direct.add(replace(ended, tags=tags)), ended.status, ended.started_ms, tags)
        run = self.open(key, ended.name, ended.tags, parent, ended.started_ms)
        if not run.is_written:
            self.log(run, ended.params, ended.points)
            self.end(run, ended.status, ended.ended_ms)

    def log(
        self,
        run: Run,
        params: Mapping[str, object],
        points: Iterable[Point],
        tags: Mapping[str, str] = {},
    ) -> None:
        """With the run's own start as the points' time, MLflow drops repeats."""
        self.client.log_batch(
            run.id,
            metrics=[
                Metric(name, float(value), run.started_ms, step) for name, value, step in points if value == value
            ],
            params=[Param(name, str(value)) for name, value in params.items()],
            tags=[RunTag(name, value) for name, value in tags.items()],
        )
        run.tags.update(tags)

    def tag(self, run: Run, tags: Mapping[str, str]) -> None:
        if changed := {name: value for name, value in tags.items() if run.tags.get(name) != value}:
            self.log(run, {}, [], changed)

    def end(self, run: Run, status: str, ended_ms: int | None = None) -> None:
        if run.status != status:
            self.client.set_terminated(run.id, status, ended_ms)
            run.status = status

    def delete(self, unwanted: Callable[[str, Run], bool]) -> None:
        """Soft-delete: the runs stay in MLflow's bin. A model goes with the run that links it, unless registered."""
        for key in [key for key, run in self._known.items() if unwanted(key, run)]:
            if model_id := self._known[key].tags.get(MODEL_LINK, "").partition("models:/")[2]:
                with suppress(MlflowException):  # a user or an interrupted run has deleted it
                    if REGISTERED not in self.client.get_logged_model(model_id).tags:
                        self.client.delete_logged_model(model_id)
            if self._known[key].status == "RUNNING":  # its head was lost
                self.end(self._known[key], "KILLED")
            self.client.delete_run(self._known.pop(key).id)

    def close_open(self) -> None:
        for run in self._known.values():
            if run.status == "RUNNING":
                self.end(run, "KILLED")

    def _placed(self, key: str, tags: Mapping[str, str], parent: Run | None) -> dict[str, str]:
        return {**tags, FOLDER: self.folder_id, _KEY: key, **({_PARENT: parent.id} if parent else {})}
