"""The driver's CPU and memory for each trial, as a study grows, and as its workers do.

Each case is a whole `voxtune run` of searches of 10 trials that compute nothing. Its driver is sampled from the
first tenth of the trials to the last twentieth, which leaves out the start and the report.
"""

import argparse
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from common import VOXTUNE, machine, write_study
from voxtune.data.synthetic import write_corpus
from voxtune.folder.layout import Folder

FOLDS, BUDGETS, TRIALS, INNER_FOLDS = 5, [8, 12, 16, "all"], 10, 2
CASES = [(2_000, 2, 0.0), (20_000, 2, 0.0), (4_000, 48, 2.0)]  # trials, workers, and the seconds of a trial


def trials_done(out: Path) -> int:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{Folder(out).ledger}?mode=ro", uri=True)) as db:
        return db.execute("SELECT COALESCE(MAX(seq), 0) FROM trials").fetchone()[0]
    return 0


def measure(trials: int, workers: int, seconds: float, manifest: Path, scratch: Path) -> None:
    method = f"{Path(__file__).with_name('idle_method.py')}:Idle"
    study = write_study(
        scratch / "study.yaml",
        datasets={"synthetic": {"manifest": str(manifest), "synthetic": True}},
        protocol={"folds": FOLDS, "repeats": trials // (FOLDS * len(BUDGETS) * TRIALS), "budgets": BUDGETS},
        search={"trials": TRIALS, "inner_folds": INNER_FOLDS, "prune": False},
        methods=[{"method": method, "params": {"seconds": seconds / INNER_FOLDS}}],
        final_models=False,
    )
    out, samples, peak = scratch / f"{trials}-{workers}", [], 0
    command = [*VOXTUNE, "run", study, "--out", out, "--workers", str(workers)]
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, memory := driver.memory_info().rss)
            if trials / 10 <= (done := trials_done(out)) <= trials * 0.95:
                samples.append((done, sum(driver.cpu_times()[:2]), time.monotonic(), memory))
        time.sleep(0.25)
    if driver.returncode or trials_done(out) != trials:
        raise SystemExit(f"{command} failed")
    done, cpu, wall, _ = (last - first for first, last in zip(samples[0], samples[-1], strict=True))
    training_peak = max(sample[3] for sample in samples)
    print(f"{trials} trials of {seconds:g} s on {workers} workers: {done / wall:.0f} trials a second")
    print(f"  driver CPU     {1000 * cpu / done:.1f} ms a trial, with its share of its search's refit")
    print(f"  driver memory  {samples[0][3] / 1e6:.0f} MB at first, at most {training_peak / 1e6:.0f} MB in training")
    print(f"                 and {peak / 1e6:.0f} MB with the report", flush=True)
    if seconds:
        busy = done * seconds * (1 + 1 / (TRIALS * INNER_FOLDS)) / (wall * workers)
        print(f"  workers busy   {busy:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", nargs=3, type=float, metavar=("TRIALS", "WORKERS", "SECONDS"))
    case = parser.parse_args().case
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(VOXTUNE_CACHE=str(scratch / "cache"), MLFLOW_TRACKING_URI="")
        manifest = write_corpus(scratch / "corpus", speakers=40)
        for trials, workers, seconds in [case] if case else CASES:
            measure(int(trials), int(workers), seconds, manifest, scratch)


if __name__ == "__main__":
    main()
