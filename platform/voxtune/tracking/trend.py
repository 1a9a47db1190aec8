"""The trend of score and run time: a run for each method and study, with a point at step = the night's number.

Users' names go into tags and never into a metric's key, which MLflow limits to a few signs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mlflow.entities import Metric

from voxtune.tracking.runs import KIND
from voxtune.tracking.suite import SuiteStore, mlflow_errors

_TREND = "trend"
_OWNER = ("study", "dataset", "method")


@dataclass(frozen=True)
class Series:
    """A study's own figures have no dataset and method."""

    study: str
    dataset: str = ""
    method: str = ""

    @property
    def name(self) -> str:
        return f"{self.study}: {self.method} on {self.dataset}" if self.method else self.study


class Trend:
    @mlflow_errors("reading the trend")
    def __init__(self, store: SuiteStore) -> None:
        self._store = store
        self._runs = {
            Series(*(run.data.tags.get(name, "") for name in _OWNER)): run.info.run_id for run in store.of_kind(_TREND)
        }

    @mlflow_errors("extending the trend")
    def add(self, series: Series, number: int, started: float, values: Mapping[str, float]) -> None:
        client = self._store.client
        if series not in self._runs:
            tags = {KIND: _TREND} | {name: text for name in _OWNER if (text := getattr(series, name))}
            self._runs[series] = client.create_run(self._store.nights_id, tags=tags, run_name=series.name).info.run_id
        points = [Metric(key, value, round(1000 * started), number) for key, value in values.items()]
        try:
            client.log_batch(self._runs[series], points)
        finally:
            client.set_terminated(self._runs[series], "FINISHED")

    @mlflow_errors("reading the trend")
    def history(self, series: Series, key: str) -> Sequence[tuple[int, float]]:
        """Each night's number and value, in order."""
        points = self._store.client.get_metric_history(self._runs[series], key) if series in self._runs else []
        return sorted((point.step, point.value) for point in points)
