"""A dataset's tables of paired differences, label needs and controls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxtune.reporting.blocks import NOT_REACHED, Score, Table
from voxtune.results.analysis import Analysis
from voxtune.results.controls import INFLATION, PERMUTATION
from voxtune.results.efficiency import AREA
from voxtune.results.intervals import LEVEL, Interval
from voxtune.results.points import Evaluated

_STARS = "Intervals are 95%, and uncorrected. A star marks p < 0.05 after Holm's correction over"


def differences(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    def table(name: str, title: str, rows: pd.DataFrame, family: str) -> Iterator[Table]:
        if len(rows):
            cells = _by_budget(rows, dataset, rows["p_holm"] < LEVEL)
            yield Table(name, f"{title}, by labelled {dataset.unit}", cells, f"{_STARS} {family}")

    against = analysis.table("comparisons", dataset, family="baseline")
    against = against.assign(method=against["method"].map(analysis.shown))
    yield from table("against-baseline", f"UAR less that of {dataset.baseline}", against, "this table.")
    if (best := dataset.best) is not None:
        pairs = analysis.against(dataset, best.method)
        pairs = pairs.assign(method=pairs["method"].map(analysis.shown))
        family = f"all pairs of methods, since {best.method} was picked for its score."
        yield from table("against-best", f"UAR less that of {best.method}", pairs, family)
    twins = analysis.table("comparisons", dataset, family="twin")
    twins = twins.assign(method=twins["method"] + " less " + twins["other"])
    yield from table("against-twin", "The gain in UAR over the supervised twin", twins, "this table.")


def label_needs(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    fewest, rows = min(dataset.labelled.values()), []

    def count(labels: float) -> str:
        return "no" if np.isnan(labels) else f"{labels:.0f}{' or fewer' * (labels == fewest)}"

    for method, own in analysis.table("efficiency", dataset).groupby("method", sort=False):
        area = Interval(*own[["area", "area_low", "area_high"]].iloc[0])
        row = {"method": analysis.shown(str(method)), "area": "" if np.isnan(area.value) else Score(area)}
        for target, is_best, labels, for_low in own[
            ["target", "is_baselines_best", "labels", "labels_for_low"]
        ].to_numpy():
            header = f"baseline's best, {target:.3f}" if is_best else f"UAR {target:g}"
            needs = NOT_REACHED if np.isnan(labels) else f"{count(labels)} ({count(for_low)})"
            row[header] = "" if is_best and method == dataset.baseline else needs
        rows.append(row)
    remark = (
        f"The area is the mean UAR over the logarithm of the labelled {dataset.unit}. A count is where the curve "
        "reaches the score and stays there, between its points; in brackets, where the lower end of its interval "
        "does."
    )
    if rows and len(dataset.labelled) > 1:
        yield Table(
            "labels-needed",
            f"The area under the curve, and the labelled {dataset.unit} that a score needs",
            pd.DataFrame(rows),
            remark,
        )


def controls(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    if len(shuffled := analysis.table("controls", dataset, control=PERMUTATION)):
        cells = {
            "method": shuffled["method"].map(analysis.shown),
            "budget": shuffled["budget"],
            "true labels": shuffled["uar"],
            "shuffled": [Score(Interval(*own)) for own in shuffled[list(Interval._fields)].to_numpy()],
            "permutations": shuffled["n"],
            "p": shuffled["p"],
        }
        remark = (
            "The whole search and fit is repeated for each permutation. Their mean should be near chance. "
            "p is the share of the runs, the true one included, that score as high as it."
        )
        yield Table("permutations", "UAR with the labels shuffled by speaker", pd.DataFrame(cells), remark)
    if len(inflated := analysis.table("controls", dataset, control=INFLATION)):
        title = f"What the segment split adds to the UAR per recording, by labelled {dataset.unit}"
        remark = (
            "Under that split speakers overlap between training and test, so this is what recognising them is worth."
        )
        yield Table("inflation", title, _by_budget(inflated, dataset, inflated["p"] < 0), remark)


def _by_budget(rows: pd.DataFrame, dataset: Evaluated, is_starred: pd.Series[bool]) -> pd.DataFrame:
    figures = zip(rows[list(Interval._fields)].to_numpy(), is_starred, strict=True)
    scores = rows.assign(score=np.array([Score(Interval(*own), True, "*" * star) for own, star in figures]))
    budgets = [budget for budget in [*dataset.labelled, AREA] if budget in set(rows["budget"])]
    cells = scores.pivot(index="method", columns="budget", values="score")
    return cells.reindex(index=rows["method"].unique(), columns=budgets).fillna("").reset_index()
