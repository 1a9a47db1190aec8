"""A final model's pictures: its losses, its features, and what it generates or reconstructs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from voxtune.arrays import Arrays
from voxtune.folder.layout import FEATURES, LOSSES, SPECTROGRAMS
from voxtune.folder.records import Reading
from voxtune.reporting.style import NOTE_COLOUR, style_of


def draw_pictures(
    readings: Sequence[Reading], views: Arrays, classes: Sequence[str], title: str, note: str
) -> Iterator[tuple[str, Figure]]:
    """Each picture that there is something for, with its file's name."""
    from_the_start = {reading.metric for reading in readings if reading.epoch == 0}
    losses = [reading for reading in readings if reading.metric in from_the_start]
    figures = {
        LOSSES: _losses(losses) if losses else None,
        FEATURES: _features(views, classes) if "projection" in views else None,
        SPECTROGRAMS: _spectrograms(views) if "imitated" in views else None,
    }
    for name, figure in figures.items():
        if figure is not None:
            figure.suptitle(title, fontweight="bold")
            if note:
                figure.supxlabel(note.replace("; ", "\n"), color=NOTE_COLOUR, fontsize="small")
            yield name, figure


def _losses(readings: Sequence[Reading]) -> Figure:
    curves = defaultdict(list)
    for reading in readings:
        curves[reading.metric].append((reading.epoch, reading.value))
    figure = Figure(figsize=(1.5 + 3.2 * len(curves), 3.2), layout="constrained")
    for axes, (name, points) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
        axes.plot(*np.transpose(points), color=style_of(0)[0], marker=".")
        axes.set_title(name.replace("_", " "), fontsize="medium")
        axes.set_xlabel("Epoch")
        axes.locator_params(axis="x", integer=True)
    return figure


def _features(views: Arrays, classes: Sequence[str]) -> Figure:
    figure = Figure(figsize=(6.5, 5), layout="constrained")
    axes, dots = figure.subplots(), []
    for label in range(len(classes)):
        colour, marker = style_of(label)
        points = views["projection"][views["labels"] == label]
        dots.append(axes.scatter(points[:, 0], points[:, 1], s=12, color=colour, marker=marker, alpha=0.6))
    axes.legend(dots, classes)
    axes.set_title("Learnt features of the labelled samples: new speakers separate less well", fontsize="medium")
    axes.set(xlabel="First principal component", ylabel="Second principal component")
    return figure


def _spectrograms(views: Arrays) -> Figure:
    rows = {"Real": views["real"] / 255, "From the model": views["imitated"]}
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for row, (name, images) in zip(figure.subplots(2, len(views["real"]), squeeze=False), rows.items(), strict=True):
        for axes, image in zip(row, images, strict=True):
            axes.imshow(image.T, origin="lower", aspect="auto", cmap="magma", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(name)
    return figure
