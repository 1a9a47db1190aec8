"""The figures of docs/figures.md on `ddslem`, from the output folders of `studies/ddslem/*.yaml`."""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import voxtune
from common import paired_difference
from voxtune.reporting.style import style_of

PAIRS = [
    *(("ddslem", other) for other in ("control-1", "control-2", "control-3", "control-4", "rbf-svm")),
    ("dbn-svm-transfer", "dbn-svm"),
    ("autoencoder-svm-transfer", "autoencoder-svm"),
    ("session-logistic", "rbf-svm"),
]


def scores(results: voxtune.Results) -> pd.DataFrame:
    rows = results.curves.query("metric in ['accuracy', 'sensitivity', 'specificity', 'uar']")
    text = [f"{row.value:.3f} ({row.low:.2f}-{row.high:.2f})" for row in rows.itertuples()]
    return rows.assign(text=text).pivot(index=["dataset", "level", "budget", "method"], columns="metric", values="text")


def differences(results: voxtune.Results) -> pd.Series:
    """Of accuracy per row."""
    found = {}
    for (dataset, budget), table in results.predictions.groupby(["dataset", "budget"]):
        points = dict(iter(table.groupby("method")))
        for first, second in (pair for pair in PAIRS if points.keys() >= set(pair)):
            found[dataset, budget, f"{first} - {second}"] = paired_difference(
                results, points[first], points[second], "accuracy"
            )
    return pd.Series(found, dtype=str)


def draw(results: voxtune.Results, path: Path) -> None:
    points = results.curves.query("metric == 'accuracy' and level == 'recording'")
    parts = points["method"].str.rpartition("-")
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for number, (kind, own) in enumerate(points.assign(n=parts[2].astype(int)).groupby(parts[0])):
        (colour, marker), label = style_of(number), {"ddslem": "ddslem", "svm": "one SVM, original features"}[kind]
        axes.plot(own["n"], own["value"], color=colour, marker=marker, label=label)
        axes.fill_between(own["n"], own["low"], own["high"], color=colour, alpha=0.14, linewidth=0)
    axes.axhline(0.984, color="k", linestyle="--", label="the paper's mean")
    axes.axhline(2 / 3, color="0.45", linestyle=":", label="always the larger class")
    axes.set(xlabel="Selected features", ylabel="Accuracy per row on LSVT, with 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--figure", type=Path, help="draw figure 4 here, from its folder")
    arguments = parser.parse_args()
    for results in map(voxtune.load, arguments.folders):
        print(results.study["name"], scores(results).to_string(), differences(results).to_string(), sep="\n\n")
        if arguments.figure and results.study["name"] == "ddslem-figure-4":
            draw(results, arguments.figure)


if __name__ == "__main__":
    main()
