"""A dataset's points, each one method at one budget, with all their scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from voxtune.arrays import Ints
from voxtune.protocol.settings import ALL, Reporting
from voxtune.results.intervals import Estimate, Estimator, Interval
from voxtune.results.metrics import METRICS, focus_of
from voxtune.results.people import People
from voxtune.results.saved import NO_AUDIO, DatasetFacts, Results
from voxtune.results.scored import Scored, rows_by

COUNTS = ["n_speakers", "n_recordings", "n_segments"]
MATCHED = "auc_matched"
_POINT = ["method", "budget"]


@dataclass
class Point:
    method: str
    budget: str
    status: str  # ok, failed, or while the study runs partial or pending
    counts: dict[str, float]
    rows: Ints = field(default_factory=lambda: np.zeros(0, int))  # of its dataset's `scored`
    uar: Estimate | None = None  # per recording
    matched_auc: Estimate | None = None  # likewise
    scores: dict[str, dict[str, Interval]] = field(default_factory=dict)  # by level and metric
    n_matched: float = np.nan
    subgroups: list[dict[str, object]] = field(default_factory=list)


@dataclass(frozen=True)
class Evaluated:
    """One dataset. Its methods include the baseline that the run has added, if it has."""

    name: str
    facts: DatasetFacts
    scored: Scored
    points: dict[tuple[str, str], Point]
    unit: str
    baseline: str | None
    known: list[str]  # of age and sex

    @property
    def focus(self) -> list[int]:
        return focus_of(self.facts.classes, self.facts.positive)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for method, _ in self.points))

    @property
    def labelled(self) -> dict[str, float]:
        """The mean labelled count of each budget, from the smallest."""
        counts = {point.budget: point.counts[f"n_{self.unit}"] for point in self.points.values()}
        return dict(sorted(counts.items(), key=lambda item: budget_order(item[0])))

    @property
    def is_unfinished(self) -> bool:
        return any(point.status in ("partial", "pending") for point in self.points.values())

    def finished(self) -> Evaluated:
        """Without the points that lack some cells, which cannot be paired."""
        points = {key: own if own.status == "ok" else replace(own, uar=None) for key, own in self.points.items()}
        return replace(self, points=points)

    def uars(self, budget: str) -> dict[str, Estimate]:
        return {method: p.uar for (method, own), p in self.points.items() if own == budget and p.uar is not None}

    @property
    def best(self) -> Point | None:
        """The highest at the largest budget that has a score. The baseline without audio counts only if it is alone."""
        points = [point for point in self.fullest() if point.method != NO_AUDIO]
        points = [point for point in points if point.method != self.facts.no_audio] or points
        return max(points, key=lambda p: (budget_order(p.budget), p.scores["recording"]["uar"].value), default=None)

    def fullest(self) -> list[Point]:
        """Each method's scored point with the most labels."""
        scored = sorted((p for p in self.points.values() if p.uar is not None), key=lambda p: budget_order(p.budget))
        last = {point.method: point for point in scored}
        return [last[method] for method in self.methods if method in last]


def budget_order(budget: str) -> float:
    return np.inf if budget == ALL else int(budget)


def screening_metric(specificity: float) -> str:
    return f"sensitivity_at_{100 * specificity:g}"


def evaluate(results: Results, settings: Reporting) -> dict[str, Evaluated]:
    tables = [results.predictions, results.if_saved("baseline"), results.segments, results.if_saved("recordings")]
    places = [rows_by(table, "dataset") for table in tables]
    evaluated = {}
    for name, cells in results.cells.groupby("dataset", sort=False):
        predictions, added, segments, recordings = (
            table.take(own[name]) if table is not None and name in own else None
            for table, own in zip(tables, places, strict=True)
        )
        if added is not None:
            cells = pd.concat(
                [cells, cells.drop_duplicates(["budget", "repeat", "fold"]).assign(method=NO_AUDIO, status="ok")]
            )
        predictions = pd.concat([results.predictions[:0], predictions, added], ignore_index=True)
        facts, unit = results.datasets[str(name)], results.study["protocol"]["budget_unit"]
        # A permutation only has to show chance, for which the plain scores suffice.
        people = None if recordings is None or facts.shuffle else People(recordings)
        scored = Scored.of(predictions, facts.classes, recordings)
        points = _points(cells, predictions, scored, segments, _Scorer(facts, people, settings.specificity))
        baseline = settings.baseline or facts.no_audio
        evaluated[str(name)] = Evaluated(
            str(name), facts, scored, dict(points), unit, baseline, people.known if people else []
        )
    return evaluated


@dataclass(frozen=True)
class _Scorer:
    facts: DatasetFacts
    people: People | None
    specificity: float

    def add(self, point: Point, level: str, scored: Scored | None) -> None:
        if scored is None:
            point.scores[level] = dict.fromkeys([*METRICS, screening_metric(self.specificity)], Interval())
            return
        focus = focus_of(self.facts.classes, self.facts.positive)
        estimator = Estimator(scored, focus)
        estimates = estimator.estimates() | {
            screening_metric(self.specificity): estimator.sensitivity_at(self.specificity)
        }
        point.scores[level] = {name: own.bounded(-1.0 * (name == "mcc")) for name, own in estimates.items()}
        if level == "recording" and not np.isnan(estimates["uar"].value):
            point.uar = estimates["uar"]
        if self.people is not None and level == "recording":
            point.subgroups = list(self.people.subgroups(scored, focus))
        if self.people is not None and self.people.known and level != "segment":
            matched, point.n_matched = self.people.matched_auc(scored, focus)
            point.scores[level] |= {} if matched is None else {MATCHED: matched.bounded()}
            if level == "recording":
                point.matched_auc = matched


def _points(
    cells: pd.DataFrame, predictions: pd.DataFrame, scored: Scored, segments: pd.DataFrame | None, scorer: _Scorer
) -> Iterator[tuple[tuple[str, str], Point]]:
    rows_of = rows_by(predictions, _POINT)
    segments_of = rows_by(segments, _POINT)
    of_segments = scored if segments is None else Scored.of(segments, scorer.facts.classes)
    has_sessions = len(pd.unique(scored.session)) == len(
        pd.unique(scored.session * len(scorer.facts.classes) + scored.labels)
    )
    for (method, budget), own in cells.groupby(_POINT, sort=False):
        key, (status, repeats) = (str(method), str(budget)), _standing(own)
        point = Point(*key, status, {name: float(own[name].mean()) for name in COUNTS})
        if len(repeats):
            point.rows = _of_repeats(rows_of[key], scored, repeats)
        recordings = scored[point.rows].with_budget(point.counts["n_speakers"]) if len(point.rows) else None
        scorer.add(point, "recording", recordings)
        if has_sessions:
            scorer.add(point, "speaker", recordings and recordings.by_session())
        if key in segments_of:
            rows = _of_repeats(segments_of[key], of_segments, repeats)
            scorer.add(point, "segment", recordings and replace(of_segments[rows], overlap=recordings.overlap))
        yield key, point


def _standing(cells: pd.DataFrame) -> tuple[str, Ints]:
    """The point's status, and the repeats that count.

    With a failed cell none does: the folds that survived would be an unfair sample. Those that have merely
    finished first are a fair one, but one fold must not weigh as much as a whole repeat beside it.
    """
    repeat, is_done = cells["repeat"].to_numpy(), (cells["status"] == "ok").to_numpy()
    if (cells["status"] == "failed").any():
        return "failed", repeat[:0]
    whole = np.setdiff1d(repeat, repeat[~is_done])
    status = "ok" if is_done.all() else "partial" if is_done.any() else "pending"
    return status, whole if len(whole) else np.sort(repeat[is_done])[:1]


def _of_repeats(rows: Ints, scored: Scored, repeats: Ints) -> Ints:
    return rows[np.isin(scored.repeat[rows], repeats)]
