"""How fast `ddslem` is on a table such as Sakar's: a whole study, and a search with and without shared stages.

The two sides of the search run the same jobs on one thread, and must give the same scores.
The other side fits the autoencoder again in every trial and inner fold.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

from threadpoolctl import threadpool_limits

from common import VOXTUNE, Fits, checked, machine, searched, timed, write_study
from voxtune.method.space import defaults
from voxtune.search.jobs import Prepare

FOLDS = 3


def search_and_refit(all_fits, cell, shared: bool) -> tuple[float, list[list[float]]]:
    fits = all_fits.of(cell)
    units, labels = fits.training.value.labelled, fits.training.value.labels
    params = {name: defaults(cell.configured.space)[name] for name in fits.method.stage.params}

    def prepare(seen):
        job = Prepare(fits.method, fits.table, params, cell.stage_seed("labelled"), units[seen], labels[seen])
        return checked(job).arrays

    def stage(seen):
        return SimpleNamespace(get=cache(partial(prepare, seen)) if shared else partial(prepare, seen))

    started = time.perf_counter()
    search = searched(cell, replace(fits, prepared=[stage(~held) for held in cell.draw.inner]))
    replace(fits, prepared=[stage(slice(None))]).predict(search.winner(cell.draw.counts["speakers"]))
    return time.perf_counter() - started, [trial.scores for trial in search.trials.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    datasets = {"table": {"table": str(parser.parse_args().table.resolve())}}
    protocol = {"folds": "loso", "repeats": 1, "budgets": ["all"]}
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        study = partial(write_study, Path(name, "study.yaml"), datasets=datasets, protocol=protocol)
        published = study(methods=[{"method": "ddslem", "preset": "published"}])
        seconds = timed(*VOXTUNE, "run", published, "--out", Path(name, "out"), "--workers", 2, "--tracking-uri", "")
        print(f"The published setting on every fold, with its final model: {seconds:.1f} s")
        for prune in (True, False):
            all_fits = Fits(study(methods=["ddslem"], search={"trials": 12, "prune": prune}))
            ours = theirs = 0.0
            for cell in all_fits.cells[:FOLDS]:
                with threadpool_limits(1):
                    (own, scores), (other, expected) = (search_and_refit(all_fits, cell, s) for s in (True, False))
                assert scores == expected
                ours, theirs = ours + own / FOLDS, theirs + other / FOLDS
            print(
                f"12 trials and the refit, prune={prune}, mean of {FOLDS} folds: shared {ours:.1f} s, "
                f"refitting every stage {theirs:.1f} s, {theirs / ours:.1f} times faster"
            )


if __name__ == "__main__":
    main()
