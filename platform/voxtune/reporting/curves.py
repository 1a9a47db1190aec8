"""The pictures of UAR against the number of labels."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from voxtune.arrays import Floats
from voxtune.reporting.style import GREY, NOTE_COLOUR, panels, style_of
from voxtune.results.analysis import Analysis
from voxtune.results.points import Evaluated

MOST_BANDS = 5  # more would hide the curves
_COLUMNS = 2
_MARKS = {"failed": " (has failed cells)", "partial": " (unfinished)", "pending": " (unfinished)"}


def curves_figure(analysis: Analysis, datasets: Sequence[Evaluated]) -> Figure:
    """A panel for each dataset, with all its methods. A method looks the same in every figure of a study."""
    columns = min(len(datasets), _COLUMNS)
    rows, most = -(-len(datasets) // columns), max(len(dataset.methods) for dataset in datasets)
    figure = Figure(figsize=(8.4 * columns, max(4.6, 1 + 0.24 * most) * rows), layout="constrained")
    for number, dataset in enumerate(datasets, 1):
        _overlaid(figure.add_subplot(rows, columns, number), analysis, dataset)
    return figure


def each_curve_figure(analysis: Analysis, dataset: Evaluated) -> Figure:
    """A panel for each method, with its interval, over the baseline without audio."""
    methods = [method for method in dataset.methods if method != dataset.facts.no_audio]
    titles = [_label(analysis, dataset, method) for method in methods]
    figure, all_axes = panels(titles, f"Labelled {dataset.unit}", "UAR, with 95% interval", dataset.facts.note)
    bounds = np.hstack(
        [_curve(dataset, method)[2:].ravel() for method in dataset.methods] + [[1 / len(dataset.facts.classes)]]
    )
    for axes, method in zip(all_axes, methods, strict=True):
        if dataset.facts.no_audio is not None:
            axes.plot(*_curve(dataset, dataset.facts.no_audio)[:2], color=GREY, linestyle="--", linewidth=1)
        _draw(axes, analysis, dataset, method, band=0.2).set_markersize(4)
        _frame(axes, dataset, 3)
        axes.set_ylim(float(np.nanmin(bounds)) - 0.01, float(np.nanmax(bounds)) + 0.01)
    return figure


def _overlaid(axes: Axes, analysis: Analysis, dataset: Evaluated) -> None:
    last = {point.method: point.scores["recording"]["uar"].value for point in dataset.fullest()}
    methods = sorted(dataset.methods, key=lambda method: -last.get(method, 0))  # as the curves end
    band = 0.12 * (len(methods) <= MOST_BANDS)
    lines = [_draw(axes, analysis, dataset, method, band) for method in methods]
    labels = [textwrap.fill(_label(analysis, dataset, method), 32) for method in methods]
    axes.legend(
        [*lines, _frame(axes, dataset, 12)], [*labels, "chance"], loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    axes.set(xlabel=f"Labelled {dataset.unit}", ylabel="UAR per recording" + ", with 95% interval" * bool(band))
    axes.set_title(dataset.name, loc="left", fontweight="bold")
    axes.grid(axis="y", color="0.9")
    axes.text(0.01, 0.99, dataset.facts.note.replace("; ", "\n"), transform=axes.transAxes, color=NOTE_COLOUR, va="top")


def _draw(axes: Axes, analysis: Analysis, dataset: Evaluated, method: str, band: float) -> Line2D:
    labelled, value, low, high = _curve(dataset, method)
    others = list(dict.fromkeys(m for own in analysis.datasets for m in own.methods if m != own.facts.no_audio))
    is_baseline = method == dataset.facts.no_audio
    colour, marker = (GREY, "x") if is_baseline else style_of(others.index(method))
    if band:
        axes.fill_between(labelled, low, high, color=colour, alpha=band, linewidth=0)
        axes.vlines(labelled, low, high, color=colour, alpha=0.35)  # a lone point has no band
    face = "white" if not is_baseline and others.index(method) // 7 % 2 else colour  # the colours come round again
    (line,) = axes.plot(
        labelled, value, "--" if is_baseline else "-", color=colour, marker=marker, markerfacecolor=face
    )
    return line


def _frame(axes: Axes, dataset: Evaluated, most_ticks: int) -> Line2D:
    """Gives the line of chance."""
    ticks, counts = list(dataset.labelled.items()), list(dataset.labelled.values())
    ticks = [ticks[place] for place in np.linspace(0, len(ticks) - 1, min(len(ticks), most_ticks)).astype(int)]
    axes.set_xscale("log")
    axes.set_xticks([n for _, n in ticks], [f"all\n({n:.0f})" if budget == "all" else budget for budget, n in ticks])
    axes.set_xlim(min(counts) / 1.2, max(counts) * 1.2)
    axes.minorticks_off()
    return axes.axhline(1 / len(dataset.facts.classes), color=GREY, linestyle=":", linewidth=1)


def _curve(dataset: Evaluated, method: str) -> Floats:
    """(4, points): the labelled count, and the UAR with its bounds. A point without a score leaves a gap."""
    points = [(n, dataset.points.get((method, budget))) for budget, n in dataset.labelled.items()]
    return np.array([(n, *point.scores["recording"]["uar"]) for n, point in points if point]).T


def _label(analysis: Analysis, dataset: Evaluated, method: str) -> str:
    states = {point.status for point in dataset.points.values() if point.method == method}
    return analysis.shown(method) + next((mark for status, mark in _MARKS.items() if status in states), "")
