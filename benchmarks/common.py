"""What the benchmarks share: timing whole processes, and a study's fits without voxtune's scheduler."""

import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.features.workers import Here
from voxtune.folder.records import Trial
from voxtune.pipeline.features import feature_tables
from voxtune.results.curves import spelt
from voxtune.results.intervals import Estimator
from voxtune.results.scored import Scored
from voxtune.search.jobs import Predict, Prepare, Training, Validate
from voxtune.search.search import Search
from voxtune.study.loading import load_study
from voxtune.study.plan import make_plan

VOXTUNE = [sys.executable, "-m", "voxtune"]
EXTRACT = [sys.executable, Path(__file__).with_name("extract.py")]


def machine() -> str:
    return f"{os.process_cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def timed(*command: object) -> float:
    """Wall seconds of a command, from its start to its exit."""
    started = time.perf_counter()
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}")
    return time.perf_counter() - started


def write_study(path: Path, **study: object) -> Path:
    path.write_text(yaml.safe_dump(study))
    return path


def estimate(results, rows: pd.DataFrame, metric: str, among=slice(None)):
    """Of one point's rows of `predictions` or `segments`, or of those `among` them."""
    n_labelled = results.cells.merge(rows[["dataset", "method", "budget"]][:1])["n_speakers"].mean()
    scored = Scored.of(rows, results.datasets[rows["dataset"].iloc[0]].classes).with_budget(n_labelled)
    return Estimator(scored[among], [1]).estimates([metric])[metric]


def paired_difference(results, first: pd.DataFrame, second: pd.DataFrame, metric: str) -> str:
    """Of two points that have the same speakers and cells, with its 95% interval."""
    return spelt(estimate(results, first, metric).minus(estimate(results, second, metric)).interval, "+")


def coin_flips(table: pd.DataFrame, scratch: Path, draws: int = 10) -> dict[str, Path]:
    """Copies of a manifest or table in which each speaker's label is a coin flip."""
    speaker, names = pd.factorize(table["speaker"])
    paths = {f"flip-{draw}": scratch / f"flip-{draw}.csv" for draw in range(draws)}
    for draw, path in enumerate(paths.values()):
        labels = np.random.default_rng(draw).choice(["heads", "tails"], len(names))
        table.assign(label=labels[speaker]).to_csv(path, index=False)
    return paths


class Fits:
    """The very jobs that voxtune runs for a study of one method, to be run by something else."""

    def __init__(self, study: Path) -> None:
        cache = Cache.of_user()
        plan = make_plan(load_study(study), cache)
        self.cells = plan.cells
        ((_, self.table),) = feature_tables(plan.cells, Extraction(cache))

    def of(self, cell) -> CellFits:
        draw, splits, method = cell.draw, cell.draw.dataset.splits, cell.configured.method
        table, prepared = Here(self.table), []
        if method.stage and method.stage.over != "labelled":
            over = method.stage.over
            stage = checked(Prepare(method, table, {}, cell.stage_seed(over), cell.stage_units(over)))
            prepared = [Here(stage.arrays)] * max(1, len(draw.inner))
        training = Training(splits.units[draw.labelled], splits.labels[draw.labelled], draw.inner, splits.units[:0])
        return CellFits(method, table, cell.seed, Here(training), prepared, splits.units[draw.fold.test])


@dataclass(frozen=True)
class CellFits:
    method: type
    table: Here
    seed: int
    training: Here
    prepared: list[Here]
    test: object

    def scores(self, params, bars) -> list[float]:
        return checked(Validate(self.method, self.table, params, self.seed, self.training, self.prepared, bars)).scores

    def score(self, params) -> float:
        return self.scores(params, [0.0] * len(self.training.value.inner))[-1]

    def predict(self, params):
        return checked(Predict(self.method, self.table, params, self.seed, self.training, self.prepared, self.test))


def searched(cell, fits: CellFits) -> Search:
    """The cell's search, run to its end."""
    draw = cell.draw
    search = Search(cell.configured.space, draw.dataset.study.search, cell.trials, len(draw.inner), cell.seed, [])
    while proposal := search.propose():
        scores = fits.scores(proposal.params, proposal.bars)
        state = "complete" if len(scores) == len(proposal.bars) else "pruned"
        search.record(Trial("", proposal.number, proposal.params, state, scores, 0.0, 0.0))
    return search


def checked(job):
    reply = job.run()
    if reply.error:
        raise RuntimeError(reply.error)
    return reply
