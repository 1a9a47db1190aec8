"""The limit: a finished run's fits, replayed by two forked processes with no search, tracking or report.

Run by scheduler.py as: bare_pool.py STUDY FINISHED_RUN
"""

import json
import multiprocessing
import sys
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from common import Fits
from voxtune.folder.records import CellId

CELL = CellId._fields
fits = {}  # inherited by the forked workers


def replay(work):
    cell, params, expected = work
    if expected is None:
        fits[cell].predict(params)
    elif fits[cell].score(params) != expected:
        raise RuntimeError(f"{cell}: this is not the fit that voxtune made")


def main(study: Path, run: Path) -> None:
    all_fits = Fits(study)
    fits.update({tuple(cell.id): all_fits.of(cell) for cell in all_fits.cells})
    trials, refits = pd.read_parquet(run / "trials.parquet"), pd.read_parquet(run / "cells.parquet").assign(score=None)
    rows = [row for table in (trials, refits) for row in table[[*CELL, "params", "score"]].to_numpy().tolist()]
    threadpool_limits(1)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(replay, [(tuple(row[:5]), json.loads(row[5]), row[6]) for row in rows], chunksize=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
