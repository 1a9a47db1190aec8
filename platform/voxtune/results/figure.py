"""The picture: UAR against the number of labels, a panel for each dataset."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxtune.results.curves import shown_names
from voxtune.results.saved import DatasetFacts, Results

# Okabe and Ito's colours, with markers that also tell the curves apart in grey.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^DvP"
_COLUMNS = 2
NOTE_COLOUR = "#B00020"


def style_of(number: int) -> tuple[str, str]:
    """The colour and the marker of the nth curve or class."""
    return _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]


def draw_curves(results: Results, path: Path) -> None:
    uar = results.curves[(results.curves["metric"] == "uar") & (results.curves["level"] == "recording")]
    uar = uar.assign(method=shown_names(uar))
    names, methods = list(uar["dataset"].unique()), list(uar["method"].unique())
    columns = min(len(names), _COLUMNS)
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(7 * columns, 4.6 * rows), layout="constrained")
    unit = results.study["protocol"]["budget_unit"]
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, number)
        _panel(axes, uar[uar["dataset"] == name], methods, unit, results.datasets[name])
        axes.set_title(name, loc="left", fontweight="bold")
    figure.savefig(path, dpi=150, metadata={"Software": None})


def _panel(axes: Axes, points: pd.DataFrame, methods: list[str], unit: str, facts: DatasetFacts) -> None:
    count = f"n_{unit}"
    lines, names, alpha = [], [], min(0.14, 0.42 / len(methods))  # many bands would hide the curves
    for method, own in points.sort_values(count, kind="stable").groupby("method", sort=False):
        colour, marker = style_of(methods.index(str(method)))
        lines += axes.plot(own[count], own["value"], color=colour, marker=marker)
        axes.fill_between(own[count], own["low"], own["high"], color=colour, alpha=alpha, linewidth=0)
        axes.vlines(own[count], own["low"], own["high"], color=colour, alpha=0.35)  # a lone point has no band
        names.append(f"{method} (has failed cells)" if (own["status"] != "ok").any() else str(method))
    lines.append(axes.axhline(1 / len(facts.classes), color="0.45", linestyle=":"))
    ticks = points.groupby("budget")[count].mean()
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"all\n({n:.0f})" if budget == "all" else str(budget) for budget, n in ticks.items()])
    axes.set(xlabel=f"Labelled {unit}", ylabel="UAR per recording, with 95% interval")
    axes.minorticks_off()
    axes.grid(axis="y", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(lines, [*names, "chance"], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    if facts.note:
        axes.annotate(
            facts.note.replace("; ", "\n"),
            (0.01, 0.99),
            xycoords="axes fraction",
            color=NOTE_COLOUR,
            verticalalignment="top",
        )
