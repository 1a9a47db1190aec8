"""A 12-trial search and refit of `svm` on 1,000 segments, beside the same candidates in plain SVC.

Both run on one thread. voxtune's time includes its distance matrix, its suggestions, and the
three calibration fits that it adds to every fit; no trial is pruned.
"""

import os
import tempfile
import time
from pathlib import Path

from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from common import Fits, machine, searched, write_study
from voxtune.data.synthetic import write_corpus
from voxtune.method.handing import as_labelled, as_unlabelled


def ours(all_fits, cell):
    fits = all_fits.of(cell)
    search = searched(cell, fits)
    winner = search.winner(cell.draw.counts["speakers"])
    fits.predict(winner)
    return [trial.params for trial in search.trials.values()], winner


def plain(all_fits, cell, candidates, winner):
    draw, splits = cell.draw, cell.draw.dataset.splits
    labelled = as_labelled(all_fits.table, splits.units[draw.labelled], splits.labels[draw.labelled])
    test = as_unlabelled(all_fits.table, splits.units[draw.fold.test])
    x, x_test = (samples.values().reshape(len(samples), -1) / 255 for samples in (labelled, test))

    def fit(params, rows):
        svm = SVC(kernel=params["kernel"], C=params["c"], gamma=params["gamma"], class_weight="balanced")
        return svm.fit(x[rows], labelled.labels[rows])

    for params in candidates:
        for held in draw.inner:
            fit(params, ~held).predict(x[held])
    fit(winner, slice(None)).predict(x_test)


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        scratch = Path(name)
        os.environ["VOXTUNE_CACHE"] = str(scratch / "cache")
        study = write_study(
            scratch / "study.yaml",
            datasets={"synthetic": {"manifest": str(write_corpus(scratch / "corpus")), "synthetic": True}},
            protocol={"repeats": 1, "budgets": [1000], "budget_unit": "segments"},
            search={"trials": 12, "prune": False},
            methods=["svm"],
        )
        all_fits = Fits(study)
        started = time.perf_counter()
        candidates, winner = ours(all_fits, all_fits.cells[0])
        middle = time.perf_counter()
        plain(all_fits, all_fits.cells[0], candidates, winner)
        ours_seconds, plain_seconds = middle - started, time.perf_counter() - middle
    print(f"  voxtune    {ours_seconds:6.1f} s")
    print(f"  plain SVC  {plain_seconds:6.1f} s   voxtune is {plain_seconds / ours_seconds:.0f} times faster")


if __name__ == "__main__":
    main()
