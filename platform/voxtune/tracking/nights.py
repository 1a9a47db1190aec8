"""A suite's nights in MLflow: a run for each, the pin of the baseline, and the runs of their studies."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mlflow.entities import Metric, Run, RunTag

from voxtune.errors import VoxtuneError
from voxtune.results.side import Side
from voxtune.tracking.fetching import side_in
from voxtune.tracking.lease import NIGHT, is_open, leased
from voxtune.tracking.runs import FOLDER, KIND
from voxtune.tracking.suite import SuiteStore, mlflow_errors

_PIN = "voxtune.baseline"  # of the experiment, so that it outlives the run that it names
_NUMBER, _COMPLETE, _TIDIED = "voxtune.number", "voxtune.complete", "voxtune.tidied"
_STUDY = "voxtune.study."  # then a folder's id; the value is the experiment's id and the study's name
_COMMIT = "mlflow.source.git.commit"


@dataclass(frozen=True)
class StudyRuns:
    """Where the runs of one study of one night are."""

    experiment_id: str
    folder_id: str


@dataclass(frozen=True)
class NightRecord:
    run_id: str
    name: str
    number: int
    is_deleted: bool
    is_running: bool
    is_complete: bool  # every cell of every study has a score
    baseline: str  # that it was compared with
    tidied: str
    studies: dict[str, StudyRuns]

    @classmethod
    def of(cls, run: Run) -> Self:
        tags = run.data.tags
        studies = {
            value.partition(" ")[2]: StudyRuns(value.partition(" ")[0], key.removeprefix(_STUDY))
            for key, value in tags.items()
            if key.startswith(_STUDY)
        }
        return cls(
            run_id=run.info.run_id,
            name=tags[NIGHT],  # a run's own name can be edited
            number=int(tags[_NUMBER]),
            is_deleted=run.info.lifecycle_stage != "active",
            is_running=run.info.status == "RUNNING",
            is_complete=_COMPLETE in tags,
            baseline=tags.get("baseline", ""),
            tidied=tags.get(_TIDIED, ""),
            studies=studies,
        )


class Nights:
    def __init__(self, store: SuiteStore) -> None:
        self.store, self._client = store, store.client

    @mlflow_errors("listing the nights")
    def all(self) -> list[NightRecord]:
        """Oldest first, with those in MLflow's bin."""
        return sorted(map(NightRecord.of, self.store.of_kind(NIGHT, with_deleted=True)), key=lambda own: own.number)

    @mlflow_errors("reading the baseline")
    def pinned(self) -> str:
        return str(self._client.get_experiment(self.store.nights_id).tags.get(_PIN, ""))

    @mlflow_errors("pinning the baseline")
    def pin(self, name: str) -> None:
        self._client.set_experiment_tag(self.store.nights_id, _PIN, name)

    def begun(self, name: str, number: int, commit: str, holder: str) -> AbstractContextManager[str]:
        """The id of the night's run, while no other night may start."""
        return leased(self.store, name, holder, {NIGHT: name, _NUMBER: str(number), _COMMIT: commit})

    @mlflow_errors("starting a study")
    def add_study(self, run_id: str, study: str, experiment: str, folder_id: str) -> StudyRuns:
        """Before it runs, so that its runs can be found however the night ends."""
        runs = StudyRuns(self.store.experiment(experiment), folder_id)
        self._client.set_tag(run_id, _STUDY + folder_id, f"{runs.experiment_id} {study}")
        return runs

    @mlflow_errors("naming a study's runs")
    def label(self, runs: StudyRuns, night: str, commit: str) -> None:
        """Every night's runs have the same names."""
        for kind in ("method", "summary"):
            for run in self._of_study(runs, f"tags.`{KIND}` = '{kind}'"):
                self._client.log_batch(run.info.run_id, tags=[RunTag(NIGHT, night), RunTag(_COMMIT, commit)])

    @mlflow_errors("fetching the baseline's results")
    def side(self, night: NightRecord, study: str) -> Side:
        summaries = self._of_study(night.studies[study], f"tags.`{KIND}` = 'summary'")
        if not summaries:
            raise VoxtuneError(f"MLflow has lost the summary run of {study} in {night.name}; restore it, or --pin")
        return side_in(self._client, summaries[0].info.run_id)

    @mlflow_errors("ending the night")
    def check_held(self, run_id: str) -> None:
        if not is_open(self.store, run_id):
            raise VoxtuneError("this night's run was closed or deleted meanwhile, so another may have taken its place")

    @mlflow_errors("publishing the night")
    def publish(self, run_id: str, files: Path) -> None:
        self._client.log_artifacts(run_id, str(files))

    @mlflow_errors("ending the night")
    def end(self, run_id: str, status: int, seconds: float, is_complete: bool, tags: Mapping[str, str]) -> None:
        when = self._client.get_run(run_id).info.start_time
        self._client.log_batch(
            run_id,
            metrics=[Metric("exit_status", status, when, 0), Metric("wall_seconds", seconds, when, 0)],
            tags=[RunTag(*own) for own in {**tags, **({_COMPLETE: "true"} if is_complete else {})}.items()],
        )
        self._client.set_terminated(run_id, "FAILED" if status else "FINISHED")

    @mlflow_errors("tidying an earlier night")
    def tidy(self, night: NightRecord, prune: bool) -> int:
        """Close what an ended night has left open, and on request bin its trial runs. Gives their number."""
        wanted, pruned = "pruned" if prune else "closed", 0
        if night.tidied in ("pruned", wanted):
            return 0
        for runs in night.studies.values():
            for run in self._of_study(runs, "attributes.status = 'RUNNING'"):
                self._client.set_terminated(run.info.run_id, "KILLED")
            for run in self._of_study(runs, f"tags.`{KIND}` = 'trial'") if prune else []:
                self._client.delete_run(run.info.run_id)
                pruned += 1
        if not night.is_deleted:  # a run in the bin takes no tag
            self._client.set_tag(night.run_id, _TIDIED, wanted)
        return pruned

    def _of_study(self, runs: StudyRuns, where: str) -> list[Run]:
        return self.store.runs(runs.experiment_id, f"tags.`{FOLDER}` = '{runs.folder_id}' AND {where}")
