"""The tree of runs: a parent per dataset and method, under it a run per cell, under that a run per trial.

MLflow receives no audio, path or speaker. An error's text could hold any of them, so it gets the type alone.
"""

import functools
import threading

import pandas as pd

from voxtune.files import without_folders
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import CellId, Outcome, Reading, Trial
from voxtune.hashing import digest
from voxtune.method.handing import per_recording
from voxtune.results.intervals import Estimator
from voxtune.results.metrics import focus_of
from voxtune.results.saved import Results
from voxtune.results.scored import Scored
from voxtune.tracking.direct import EndedRun, Point
from voxtune.tracking.logged import log_model
from voxtune.tracking.orders import MethodOrder, Orders
from voxtune.tracking.pictures import log_pictures
from voxtune.tracking.runs import KIND, Run, Runs
from voxtune.tracking.summary import log_summary, note_tags

_RECIPE = "voxtune.recipe"
_POINT = "voxtune.point."


class Mirror:
    def __init__(self, runs: Runs, ledger: Ledger, folder: Folder, orders: Orders) -> None:
        self._runs, self._ledger, self._folder, self._orders = runs, ledger, folder, orders
        self._methods = {(order.dataset, order.method): order for order in orders.methods}
        self._cell_id = functools.cache(ledger.cell_id)
        self._last_trial = self._last_outcome = 0
        self._delete_stale()

    def open_parents(self) -> None:
        for order in self._methods.values():
            self._parent(order)

    def follow(self, stop: threading.Event | None = None) -> None:
        """Send what the ledger has gained. A cell ends only after all its trials."""
        outcomes = self._ledger.outcomes(self._last_outcome)
        for seq, trial in self._ledger.trials(self._last_trial):
            if stop is not None and stop.is_set():
                return
            self._send_trial(trial)
            self._last_trial = seq
        for seq, outcome in outcomes:
            if stop is not None and stop.is_set():
                return
            self._send_outcome(outcome)
            self._last_outcome = seq

    def finish(self) -> list[str]:
        """Send the rest, then the curves, models and summary. Returns what the user should be told."""
        results = Results(self._folder.root)
        curves = {key: own for key, own in results.curves.groupby(["dataset", "method"]) if key in self._methods}
        for key, own in curves.items():
            self._replace_if_redrawn(self._methods[key], own)
        self._last_outcome = 0  # the cells of a replaced parent need the new one
        self.follow()
        failed, messages = {failure.cell[:2] for failure in results.failures}, []
        with_model = set(results.models.query("status == 'ok'")[["dataset", "method"]].itertuples(index=False))
        for key, order in self._methods.items():
            parent = self._parent(order)
            if key in curves:
                self._draw(parent, order, curves[key])
            if key in with_model:
                messages += log_model(self._runs, parent, self._folder, order, self._orders)
                messages += log_pictures(self._runs, parent, self._folder, order, self._orders)
            self._runs.end(parent, "FAILED" if key in failed else "FINISHED")
        log_summary(self._runs, results)
        return messages

    def close_open_runs(self) -> None:
        self._runs.close_open()

    def _delete_stale(self) -> None:
        """What has left the study goes too: nothing checks it any more, and the ledger can send it again."""
        cells = self._ledger.cells().values()
        current = {self._cell_key(cell.uid, cell.id) for cell in cells if self._is_shown(cell.id)}
        recipes = {self._parent_key(order): order.recipe for order in self._methods.values()}

        def is_stale(key: str, run: Run) -> bool:
            if run.tags[KIND] in ("cell", "trial"):
                return key.partition("/")[0] not in current
            return run.tags.get(_RECIPE) != recipes.get(key)

        self._runs.delete(is_stale)

    def _is_shown(self, cell_id: CellId) -> bool:
        return cell_id[:2] in self._methods and cell_id[2:] in self._methods[cell_id[:2]].cells

    def _parent_key(self, order: MethodOrder) -> str:
        return f"method:{digest(order.dataset, order.method)}"

    def _cell_key(self, uid: str, cell_id: CellId) -> str:
        """A change of the positive class changes a cell's scores, though not its predictions."""
        return f"{uid}:{digest(self._orders.datasets[cell_id.dataset].model_dump())[:8]}"

    def _tags(self, kind: str, dataset: str, method: str) -> dict[str, str]:
        note = self._orders.datasets[dataset].note
        return {KIND: kind, "dataset": dataset, "method": method, **note_tags(note)}

    def _parent(self, order: MethodOrder) -> Run:
        tags = self._tags("method", order.dataset, order.method) | {_RECIPE: order.recipe}
        return self._runs.open(self._parent_key(order), f"{order.method} on {order.dataset}", tags)

    def _cell(self, uid: str, started: float) -> Run | None:
        """None for a final model's search, and for a cell that has left the study."""
        cell_id = self._cell_id(uid)
        if not self._is_shown(cell_id):
            return None
        place = {"budget": cell_id.budget, "repeat": str(cell_id.repeat), "fold": str(cell_id.fold)}
        name = ", ".join(f"{word} {value}" for word, value in place.items())
        tags, parent = self._tags("cell", *cell_id[:2]) | place, self._parent(self._methods[cell_id[:2]])
        return self._runs.open(self._cell_key(uid, cell_id), name, tags, parent, _ms(started))

    def _send_trial(self, trial: Trial) -> None:
        started = trial.ended - trial.seconds
        cell = self._cell(trial.uid, started)
        if cell is None or not self._orders.trial_runs:
            return
        cell_id = self._cell_id(trial.uid)
        run = EndedRun(
            name=f"trial {trial.number}",
            status="FAILED" if trial.error else "FINISHED",
            started_ms=_ms(started),
            ended_ms=_ms(trial.ended),
            tags=self._tags("trial", *cell_id[:2]) | {"state": trial.state} | _error_tags(trial.error),
            params=without_folders(trial.params),
            points=[("inner_uar", value, step) for step, value in enumerate(trial.scores)] + _points(trial.readings),
        )
        self._runs.add_ended(f"{self._cell_key(trial.uid, cell_id)}/{trial.number}", run, cell)

    def _send_outcome(self, outcome: Outcome) -> None:
        run = self._cell(outcome.uid, outcome.ended - outcome.seconds)
        if run is None or run.is_written:
            return
        points = _points(outcome.readings)
        if not outcome.error:
            dataset, saved = (
                self._orders.datasets[self._cell_id(outcome.uid).dataset],
                self._ledger.predictions(outcome.uid),
            )
            first, means = per_recording(saved.recording, saved.probabilities)
            scored = Scored.of_cell(saved.labels[first], means)
            estimates = Estimator(scored, focus_of(dataset.classes, dataset.positive)).estimates()
            points += [(f"test_{name}", estimate.value, 0) for name, estimate in estimates.items()]
        self._runs.log(run, without_folders(outcome.params), points, _error_tags(outcome.error))
        self._runs.end(run, "FAILED" if outcome.error else "FINISHED", _ms(outcome.ended))

    def _replace_if_redrawn(self, order: MethodOrder, curves: pd.DataFrame) -> None:
        """MLflow cannot take a logged value back, so a parent with an outdated point gives way to a new one."""
        now, own = _point_tags(curves), self._parent_key(order)

        def is_redrawn(key: str, run: Run) -> bool:
            return key == own and any(now.get(name) != was for name, was in run.tags.items() if name.startswith(_POINT))

        self._runs.delete(is_redrawn)

    def _draw(self, parent: Run, order: MethodOrder, curves: pd.DataFrame) -> None:
        tags = {name: value for name, value in _point_tags(curves).items() if value}
        if parent.is_written and tags.items() <= parent.tags.items():
            return
        points = []
        for row in curves.to_dict("records"):
            name = row["metric"] if row["level"] == "recording" else f"{row['level']}_{row['metric']}"
            step = round(row[f"n_{self._orders.budget_unit}"])
            points.append((name, row["value"], step))
            if name == "uar":
                points += [("uar_low", row["low"], step), ("uar_high", row["high"], step)]
        self._runs.log(parent, order.params, points)
        self._runs.tag(parent, tags)


def _point_tags(curves: pd.DataFrame) -> dict[str, str]:
    """A digest of each budget's figures; empty for a failed point, which logs none."""
    return {
        f"{_POINT}{budget}": digest(own[["value", "low", "high"]].to_numpy().round(9))
        if own["value"].notna().any()
        else ""
        for budget, own in curves.groupby("budget")
    }


def _points(readings: list[Reading]) -> list[Point]:
    return [(name if fold is None else f"fold{fold}/{name}", value, epoch) for fold, epoch, name, value in readings]


def _ms(unix_seconds: float) -> int:
    return round(1000 * unix_seconds)


def _error_tags(error: str) -> dict[str, str]:
    return {"error": error.partition(":")[0]} if error else {}
