"""Tonight's points of the trend, and its picture."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from voxtune.nights.night import Night
from voxtune.reporting.blocks import Picture
from voxtune.reporting.style import GREY, house_style, saved_as, style_of
from voxtune.results.points import budget_order
from voxtune.tracking.trend import Series, Trend

_WORK, _WALL = "work_seconds", "wall_seconds"


def extend_trend(trend: Trend, night: Night, number: int) -> None:
    """A failed point leaves a gap, and so does its method's time, which would look like a gain."""
    for study, scores in night.study_scores.items():
        trend.add(Series(study), number, night.started, {_WALL: night.study_seconds[study]})
        for series, own in _by_method(study, scores):
            values = {f"uar_{budget}": uar for budget, uar in own[["budget", "uar"]].dropna().to_numpy()}
            if own["uar"].notna().all():
                values[_WORK] = own["seconds"].sum()
            trend.add(series, number, night.started, values)


@house_style()
def trend_picture(trend: Trend, study: str, scores: pd.DataFrame, baseline: int | None) -> Picture:
    """`baseline` is that night's number."""
    methods = list(_by_method(study, scores))
    figure = Figure(figsize=(10, max(3.4, 1 + 0.4 * len(methods))), layout="constrained")
    score, work = figure.subplots(1, 2, sharex=True)
    lines, labels = [], []
    for place, (series, own) in enumerate(methods):
        budget, (colour, marker) = max(own["budget"], key=budget_order), style_of(place)
        for axes, key in ((score, f"uar_{budget}"), (work, _WORK)):
            points = pd.Series(dict(trend.history(series, key)), dtype=float)
            (line,) = axes.plot(points.index, points, color=colour, marker=marker, markersize=4)
        lines.append(line)
        labels.append(textwrap.fill(f"{series.method} on {series.dataset}, at {budget}", 32))
    for axes, title in ((score, "UAR per recording"), (work, "Seconds of work, over all budgets")):
        axes.set(xlabel="Night", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if baseline is not None:
            axes.axvline(baseline, color=GREY, linestyle=":", linewidth=1)
    work.set_ylim(bottom=0)
    figure.legend(lines, labels, loc="outside right upper", frameon=False)
    remark = "Each method with its most labels." + " The dotted line is the baseline." * (baseline is not None)
    return Picture("trend", "The trend", saved_as(figure, "png"), remark)


def _by_method(study: str, scores: pd.DataFrame) -> Iterator[tuple[Series, pd.DataFrame]]:
    for (dataset, method), own in scores.groupby(["dataset", "method"], sort=False):
        yield Series(study, str(dataset), str(method)), own
