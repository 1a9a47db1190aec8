"""The aggregator: every metric against the number of labels, from saved predictions alone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxtune.results.intervals import Scored, estimate
from voxtune.results.metrics import METRICS, focus_of
from voxtune.results.saved import DatasetFacts, Results

POINT = ["dataset", "method", "budget"]
COUNTS = ["n_speakers", "n_recordings", "n_segments"]


def compute_curves(results: Results) -> pd.DataFrame:
    """A point with a failed cell is left empty: the folds that survived would be an unfair sample."""
    recordings = dict(iter(results.predictions.groupby(POINT)))
    segments = dict(iter(results.segments.groupby(POINT)))
    labels_of_sessions = results.predictions.groupby(["dataset", "speaker", "session"])["label"].nunique()
    mixed_sessions = set(labels_of_sessions[labels_of_sessions > 1].index.get_level_values("dataset"))
    rows = []
    for point, cells in results.cells.groupby(POINT, sort=False):
        facts, failed = results.datasets[str(point[0])], (cells["status"] == "failed").any()
        about = dict(zip(POINT, point, strict=True)) | {"split": results.study["protocol"]["split"]}
        after = {"status": "failed" if failed else "ok", **cells[COUNTS].mean().to_dict(), "note": facts.note}
        after["per_session"] = point[1] in results.per_session
        levels = {"recording": recordings.get(point)}
        if point[0] not in mixed_sessions:
            levels["speaker"] = recordings.get(point)
        if point in segments:
            levels["segment"] = segments[point]
        for level, table in levels.items():
            rows += [about | estimated | after for estimated in _estimates(None if failed else table, level, facts)]
    return pd.DataFrame(rows)


def _estimates(table: pd.DataFrame | None, level: str, facts: DatasetFacts) -> Iterator[dict[str, object]]:
    figures = np.full((3, len(METRICS)), np.nan)
    if table is not None:
        figures[:] = estimate(scored_rows(table, level, facts.classes), focus_of(facts.classes, facts.positive))
    for metric, (value, low, high) in zip(METRICS, figures.T, strict=True):
        yield {"level": level, "metric": metric, "value": value, "low": low, "high": high}


def scored_rows(table: pd.DataFrame, level: str, classes: list[str]) -> Scored:
    """One point's rows of `predictions` or `segments`, as the level counts them."""
    columns = [f"p_{name}" for name in classes]
    weights = np.ones(len(table))
    if level == "speaker":
        sessions = table.groupby(["repeat", "fold", "speaker", "session"], as_index=False)
        table = sessions.agg({"label": "first", **dict.fromkeys(columns, "mean")})
        weights = 1 / table.groupby(["repeat", "speaker"])["label"].transform("size").to_numpy()
    return Scored(
        labels=pd.Index(classes).get_indexer(pd.Index(table["label"])),
        probabilities=table[columns].to_numpy(),
        weights=weights,
        speaker=pd.factorize(table["speaker"], sort=True)[0],
        repeat=table["repeat"].to_numpy(),
        fold=table["fold"].to_numpy(),
    )


def shown_names(curves: pd.DataFrame) -> "pd.Series[str]":
    """Each row's method, marked if it has the advantage of a whole session."""
    return curves["method"].mask(curves["per_session"], curves["method"] + " (whole session)")


def uar_table(curves: pd.DataFrame, dataset: str, level: str) -> pd.DataFrame:
    """Methods by budgets, as text such as `0.68 ±0.04`. Empty where the level does not exist."""
    rows = curves[(curves["dataset"] == dataset) & (curves["level"] == level) & (curves["metric"] == "uar")]
    rows = rows.assign(method=shown_names(rows))
    half = np.maximum(rows["high"] - rows["value"], rows["value"] - rows["low"])
    text = [
        f"{value:.3f} ±{spread:.2f}" if status == "ok" else status
        for value, spread, status in zip(rows["value"], half, rows["status"], strict=True)
    ]
    budgets = sorted(set(rows["budget"]), key=lambda budget: int(budget) if budget.isdecimal() else np.inf)
    table = rows.assign(text=text).pivot(index="method", columns="budget", values="text")
    return table.reindex(index=rows["method"].unique(), columns=budgets).fillna("skipped")
