"""The aggregator: every metric against the number of labels, overall and by subgroup."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from voxtune.results.intervals import Interval
from voxtune.results.points import Evaluated, budget_order
from voxtune.results.saved import NO_AUDIO


def compute_curves(datasets: Iterable[Evaluated], per_session: list[str]) -> pd.DataFrame:
    rows = []
    for dataset in datasets:
        for point in (point for point in dataset.points.values() if point.method != NO_AUDIO):
            about = {
                "dataset": dataset.name,
                "method": point.method,
                "budget": point.budget,
                "split": dataset.facts.split,
            }
            after = {"status": point.status, **point.counts, "note": dataset.facts.note}
            after |= {"per_session": point.method in per_session, "n_matched": point.n_matched}
            beside = dataset.points.get((dataset.facts.no_audio or "", point.budget))
            for level, scores in point.scores.items():
                no_audio = beside.scores.get(level, {}) if beside else {}
                rows += [
                    about
                    | {"level": level, "metric": metric}
                    | interval._asdict()
                    | after
                    | {"no_audio": no_audio.get(metric, Interval()).value}
                    for metric, interval in scores.items()
                ]
    return pd.DataFrame(rows)


def compute_subgroups(datasets: Iterable[Evaluated]) -> pd.DataFrame:
    rows = [
        {"dataset": dataset.name, "method": point.method, "budget": point.budget} | row
        for dataset in datasets
        for point in dataset.points.values()
        for row in point.subgroups
    ]
    return pd.DataFrame(
        rows, columns=["dataset", "method", "budget", "by", "group", "metric", *Interval._fields, "n_speakers"]
    )


def shown_name(method: str, per_session: bool) -> str:
    """Marked if it has the advantage of a whole session."""
    return f"{method} (whole session)" if per_session else method


def spelt(interval: Interval, sign: str = "") -> str:
    """Such as `0.681 ±0.04`, with the longer side of the interval."""
    half = max(interval.high - interval.value, interval.value - interval.low)
    return f"{interval.value:{sign}.3f} ±{half:.{2 + bool(sign)}f}"


def uar_table(curves: pd.DataFrame, dataset: str, level: str) -> pd.DataFrame:
    """Methods by budgets, as text. Empty where the level does not exist."""
    rows = curves[(curves["dataset"] == dataset) & (curves["level"] == level) & (curves["metric"] == "uar")]
    text = [
        status if np.isnan(figures[0]) else spelt(Interval(*figures)) + " so far" * (status == "partial")
        for status, *figures in rows[["status", *Interval._fields]].to_numpy()
    ]
    rows = rows.assign(method=list(map(shown_name, rows["method"], rows["per_session"], strict=True)), text=text)
    table = rows.pivot(index="method", columns="budget", values="text")
    return table.reindex(index=rows["method"].unique(), columns=sorted(table.columns, key=budget_order)).fillna(
        "skipped"
    )
