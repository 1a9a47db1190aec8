"""The pictures of each method's ROC curve and calibration, with its most labels."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxtune.reporting.style import GREY, panels, style_of
from voxtune.results.analysis import Analysis
from voxtune.results.points import Evaluated, Point
from voxtune.results.probabilities import FALSE_POSITIVE_RATES, calibration, roc

_COLOUR, _ = style_of(0)


def roc_figure(analysis: Analysis, dataset: Evaluated) -> Figure:
    figure, drawn = _squares(analysis, dataset, "False positive rate", "Sensitivity")
    curves = {point.method: roc(dataset.scored[point.rows], dataset.focus) for point in dataset.fullest()}
    for axes, point in drawn:
        if dataset.facts.no_audio in curves.keys() - {point.method}:
            axes.plot(
                FALSE_POSITIVE_RATES, curves[str(dataset.facts.no_audio)], color=GREY, linestyle="--", linewidth=1
            )
        axes.plot(np.append(0, FALSE_POSITIVE_RATES), np.append(0, curves[point.method]), color=_COLOUR)
        axes.text(1, 0.03, f"AUC {point.scores['recording']['auc'].value:.2f}", size=8, ha="right")
    return figure


def calibration_figure(analysis: Analysis, dataset: Evaluated) -> Figure:
    figure, drawn = _squares(analysis, dataset, "Predicted probability", "Observed share")
    for axes, point in drawn:
        said, observed, error = calibration(dataset.scored[point.rows], dataset.focus)
        axes.plot(said, observed, color=_COLOUR, marker="o", markersize=3)
        axes.text(1, 0.03, f"error {error:.2f}", size=8, ha="right")
    return figure


def _squares(
    analysis: Analysis, dataset: Evaluated, across: str, up: str
) -> tuple[Figure, Iterator[tuple[Axes, Point]]]:
    points = dataset.fullest()
    figure, all_axes = panels([analysis.shown_at(dataset, point) for point in points], across, up, dataset.facts.note)
    for axes in all_axes:
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks([0, 0.5, 1], ["0", "0.5", "1"])
    return figure, zip(all_axes, points, strict=True)
