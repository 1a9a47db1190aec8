"""The figures of docs/figures.md on the thesis, from the output folders of `studies/thesis/*/reduced.yaml`.

All scores are UAR per segment: the thesis scores segments, on classes of about equal size.
"""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import voxtune
from common import paired_difference
from voxtune.reporting.style import style_of
from voxtune.results.curves import uar_table

# Trinh 2021, tables 5.2 and 6.2: accuracy on SVD by labelled segments.
THESIS = {
    "cnn": {200: 0.862, 1000: 0.976},
    "vgg16": {200: 0.946, 1000: 1.0},
    "sgan-baseline": {200: 0.939, 1000: 1.0},
    "sgan": {200: 0.960, 1000: 1.0},
    "vae-baseline": {200: 0.910, 1000: 0.995},
    "vae": {200: 0.910, 1000: 0.998},
}
PANELS = [
    ["rf", "svm", "cnn", "vgg16", "."],
    ["sgan-baseline", "sgan", "sgan-no-pool", "sgan-matching", "."],
    ["vae-baseline", "vae", "vae-no-pool", "fixmatch", "mean-teacher"],
]
PAIRS = [
    ("cnn", "svm"),
    ("cnn", "rf"),
    ("sgan", "sgan-baseline"),
    ("sgan", "sgan-no-pool"),
    ("sgan-matching", "sgan-baseline"),
    ("vae", "vae-baseline"),
    ("vae", "vae-no-pool"),
    ("sgan", "vae"),
    ("fixmatch", "sgan-baseline"),
    ("mean-teacher", "sgan-baseline"),
]


def differences(results: voxtune.Results) -> pd.DataFrame:
    rows = {}
    points = dict(iter(results.segments.groupby(["method", "budget"])))
    for first, second in PAIRS:
        row = rows[f"{first} - {second}"] = {}
        for budget in map(str, results.study["protocol"]["budgets"]):
            row[budget] = paired_difference(results, points[first, budget], points[second, budget], "uar")
    return pd.DataFrame(rows).T


def own_fit(results: voxtune.Results) -> pd.DataFrame:
    """How well the nets fit their own training data, over the folds."""
    rows = results.epochs.query("repeat >= 0").groupby(["metric", "method", "budget", "fold"])["value"].last()
    shown = rows[["training_uar", "discriminator_loss", "pretraining_divergence"]]
    return shown.groupby(["metric", "method", "budget"]).agg(["mean", "min", "max"]).unstack().round(3)


def draw(runs: dict[str, voxtune.Results], path: Path) -> None:
    figure = Figure(figsize=(12, 6), layout="constrained")
    curves = pd.concat(results.curves for results in runs.values()).query("metric == 'uar' and level == 'segment'")
    panels = figure.subplot_mosaic(PANELS, sharex=True, sharey=True)
    for method, own in curves.groupby("method"):
        axes = panels[method]
        for number, (split, points) in enumerate(own.groupby("split")):
            budgets, (colour, marker) = points["budget"].astype(int), style_of(number)
            label = {"segment": "segments split at random (speakers overlap)", "speaker": "unseen speakers"}[split]
            axes.plot(budgets, points["value"], color=colour, marker=marker, label=label)
            axes.fill_between(budgets, points["low"], points["high"], color=colour, alpha=0.14, linewidth=0)
        if method in THESIS:
            axes.plot(*zip(*THESIS[method].items(), strict=True), "k^--", label="the thesis, at full size")
        axes.axhline(0.5, color="0.45", linestyle=":", label="chance")
        axes.set(title=method, xticks=list(budgets))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels["cnn"].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("Labelled segments")
    figure.supylabel("UAR per segment, with 95% interval")
    figure.savefig(path, dpi=100, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--figure", type=Path, help="draw the curves here")
    arguments = parser.parse_args()
    runs = {results.study["protocol"]["split"]: results for results in map(voxtune.load, arguments.folders)}
    for split, results in runs.items():
        (dataset,) = results.datasets
        tables = {
            "UAR": uar_table(results.curves, dataset, "segment"),
            "Paired differences": differences(results),
            "The last epoch": own_fit(results),
        }
        for title, table in tables.items():
            print(f"{title}, split by {split}", table.to_string(), sep="\n", end="\n\n")
    if arguments.figure:
        draw(runs, arguments.figure)


if __name__ == "__main__":
    main()
