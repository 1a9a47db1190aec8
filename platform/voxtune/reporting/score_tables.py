"""A dataset's tables of scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxtune.data.people import MATCHED_YEARS
from voxtune.reporting.blocks import WITHHELD, Score, Table
from voxtune.results.analysis import Analysis
from voxtune.results.intervals import Interval
from voxtune.results.people import LEAST_IN_SUBGROUP, LEAST_MATCHED
from voxtune.results.points import MATCHED, Evaluated, Point, screening_metric
from voxtune.results.probabilities import confusions


def by_budget(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    for level in ("recording", "speaker", "segment"):
        cells = _curve_cells(analysis, dataset, level, "uar")
        if len(cells) and (level != "speaker" or not cells.equals(_curve_cells(analysis, dataset, "recording", "uar"))):
            yield Table(f"uar-per-{level}", f"UAR per {level}, by labelled {dataset.unit}", cells)
    if dataset.known and (points := dataset.fullest()):
        remark = (
            f"It counts only pairs of recordings from different classes {matched_by(dataset)}. It rests on the "
            f"{points[0].n_matched:.0f} speakers who have such a partner, and is withheld where a class has fewer than "
            f"{LEAST_MATCHED}. Chance is 0.5, and the row without audio shows what the pairs still give away."
        )
        cells = _curve_cells(analysis, dataset, "recording", MATCHED)
        yield Table("matched-auc", f"Matched AUC, by labelled {dataset.unit}", cells, remark)


def matched_by(dataset: Evaluated) -> str:
    words = {"sex": "of the same sex", "age": f"within {MATCHED_YEARS} years of age"}
    return " and ".join(text for name, text in words.items() if name in dataset.known)


def all_metrics(analysis: Analysis, dataset: Evaluated) -> Table:
    specificity = analysis.settings.specificity
    names = {"accuracy": "accuracy", "auc": "AUC", "sensitivity": "sensitivity", "specificity": "specificity"}
    names |= {"f1": "F1", "mcc": "MCC", screening_metric(specificity): f"sensitivity at {100 * specificity:g}%"}
    rows = [
        {"method": analysis.shown_at(dataset, point)}
        | {title: _cell(point, "recording", m) for m, title in names.items()}
        for point in dataset.fullest()
    ]
    positive = (
        f"The positive class is {dataset.facts.positive!r}"
        if dataset.facts.positive
        else "Each class is set against the rest"
    )
    remark = (
        f"{positive}. The last column is read off the ROC curve at that specificity, so its threshold was found on the "
        "test speakers."
    )
    return Table("metrics", "Other metrics per recording, with the most labels", pd.DataFrame(rows), remark)


def subgroup_tables(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    fullest = {(point.method, point.budget): analysis.shown_at(dataset, point) for point in dataset.fullest()}
    for by, own in analysis.table("subgroups", dataset, metric="uar").groupby("by", sort=False):
        own = own[[key in fullest for key in zip(own["method"], own["budget"], strict=True)]]
        headers = {
            group: f"{group} (n={n})" for group, n in own.groupby("group", sort=False)["n_speakers"].max().items()
        }
        rows: dict[str, dict[str, object]] = {name: {"method": name} for name in fullest.values()}
        for method, budget, group, *figures in own[["method", "budget", "group", *Interval._fields]].to_numpy():
            rows[fullest[method, budget]][headers[group]] = (
                WITHHELD if np.isnan(figures[0]) else Score(Interval(*figures))
            )
        remark = f"n counts speakers. A score needs {LEAST_IN_SUBGROUP} of each class."
        yield Table(
            f"uar-by-{by}", f"UAR per recording by {by}, with the most labels", pd.DataFrame(rows.values()), remark
        )


def confusion_table(analysis: Analysis, dataset: Evaluated) -> Table:
    classes, rows = dataset.facts.classes, []
    for point in dataset.fullest():
        for true, counts in zip(classes, confusions(dataset.scored[point.rows]), strict=True):
            called = {f"called {c}": f"{n:.0f} ({n / counts.sum():.0%})" for c, n in zip(classes, counts, strict=True)}
            rows.append({"method": analysis.shown_at(dataset, point), "true class": true} | called)
    remark = "Recordings in one repeat, as a mean over the repeats, and their share of the true class."
    return Table("confusions", "Confusion matrices, with the most labels", pd.DataFrame(rows), remark)


def _curve_cells(analysis: Analysis, dataset: Evaluated, level: str, metric: str) -> pd.DataFrame:
    methods = dict.fromkeys(point.method for point in dataset.points.values() if level in point.scores)
    return pd.DataFrame(
        {"method": analysis.shown(method)}
        | {b: _cell(dataset.points.get((method, b)), level, metric) for b in dataset.labelled}
        for method in methods
    )


def _cell(point: Point | None, level: str, metric: str) -> Score | str:
    if point is None:
        return "skipped"
    if point.uar is None:
        return point.status
    found = point.scores[level].get(metric)
    return WITHHELD if found is None else Score(found, mark=" so far" * (point.status == "partial"))
