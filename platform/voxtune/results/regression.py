"""Whether a new run scores below an earlier one, on the speakers that both have tested."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxtune.errors import InputError, some
from voxtune.results.efficiency import AREA, area
from voxtune.results.intervals import LEVEL, Estimate, Estimator, Interval, holm
from voxtune.results.metrics import focus_of
from voxtune.results.pairing import Paired, paired
from voxtune.results.points import budget_order
from voxtune.results.scored import Scored, rows_by
from voxtune.results.side import Side

REGRESSION, UNSCORED = "regression", "no new score"
_POINT = ["method", "budget"]
_COLUMNS = ["dataset", *_POINT, "baseline", "new", "difference", "low", "high", "p", "n_speakers"]


def compare_sides(old: Side, new: Side, tolerance: float) -> pd.DataFrame:
    """A row for each point that both have, and for each curve's area. `attrs["notes"]` says what is left out."""
    notes: list[str] = []
    rows, least_ps = [], []
    for dataset in paired(old, new, notes):
        same_cells, n_speakers = dataset.has_same_cells, dataset.predictions["speaker"].nunique()
        for method, budget, before, after in _estimates(dataset, old.unit, notes):
            gap = after and after.minus(before, same_cells)
            figures = (after.value, *gap.interval, gap.p()) if after and gap else (np.nan, *Interval(), np.nan)
            rows.append((dataset.name, method, budget, before.value, *figures, n_speakers))
            least_ps.append(gap.least_p if gap else 0)
    if not rows:
        raise InputError("\n".join(["the runs share no method and budget that the baseline has a score for", *notes]))
    table = _judged(pd.DataFrame(rows, columns=_COLUMNS), tolerance)
    is_undecidable = (table["difference"] < -tolerance) & (np.array(least_ps) / 2 * len(table) >= LEVEL)
    if is_undecidable.any() and REGRESSION not in set(table["verdict"]):
        worst = table[is_undecidable].nsmallest(1, "difference").iloc[0]
        raise InputError(
            f"{worst['dataset']}: {worst['method']} at {worst['budget']} goes from {worst['baseline']:.3f} to "
            f"{worst['new']:.3f}, but on {worst['n_speakers']} speakers no drop could be significant among "
            f"{len(table)} tests. Test more speakers, or compare fewer methods and budgets."
        )
    table.attrs["notes"] = notes
    return table


def _estimates(dataset: Paired, unit: str, notes: list[str]) -> Iterator[tuple[str, str, Estimate, Estimate | None]]:
    was, now = (own.query("level == 'recording' and metric == 'uar'").set_index(_POINT) for own in dataset.curves)
    if lone := [f"{method} at {budget}" for method, budget in was.index.symmetric_difference(now.index)]:
        notes.append(f"{dataset.name}: in one run only, and not compared: {some(lone)}.")
    classes, rows = dataset.facts.classes, rows_by(dataset.predictions, ["side", *_POINT])
    scored, focus = Scored.of(dataset.predictions, classes), focus_of(classes, dataset.facts.positive)
    uars = {
        key: Estimator(scored[own].with_budget(points["n_speakers"][key[1:]]), focus).estimates(["uar"])["uar"]
        for key, own in rows.items()
        if (points := (was, now)[key[0]])["status"].get(key[1:]) == "ok"
    }
    for method, points in was[was.index.isin(now.index)].reset_index().groupby("method", sort=False):
        curve = []
        for budget, count in sorted(points[["budget", f"n_{unit}"]].to_numpy(), key=lambda own: budget_order(own[0])):
            before, after = (uars.get((side, method, budget)) for side in (0, 1))
            if before is None:
                notes.append(f"{dataset.name}: the baseline has no score for {method} at {budget}.")
                continue
            yield str(method), budget, before, after
            curve += [(before, after, count)] if after else []
        befores, afters, counts = zip(*curve, strict=True) if curve else ((), (), ())
        if under := area(befores, counts):
            yield str(method), AREA, under, area(afters, counts)


def _judged(table: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """Only a drop raises an alarm, so each direction is tested by itself, over all the rows."""
    for name, sign in (("p_drop", -1), ("p_gain", 1)):
        one_sided = np.where(np.sign(table["difference"]) == sign, table["p"] / 2, 1 - table["p"] / 2)
        table[name] = holm(np.nan_to_num(one_sided, nan=1))
    is_large = table["difference"].abs() > tolerance
    verdicts = {
        UNSCORED: table["new"].isna(),
        REGRESSION: is_large & (table["p_drop"] < LEVEL),
        "better": is_large & (table["p_gain"] < LEVEL),
    }
    return table.drop(columns="p").assign(verdict=np.select(list(verdicts.values()), list(verdicts), ""))
