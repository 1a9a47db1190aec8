"""voxtune's scheduler beside the stock Ray Tune recipe (short trials) and a bare process pool (long trials).

Each side is a whole process on two workers, timed from start to exit, with features cached.
Pruning and final models are off, so that both sides make the same number of fits.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from common import VOXTUNE, Fits, machine, timed, write_study
from voxtune.data.synthetic import write_corpus

HERE = Path(__file__).parent
FOLDS, TRIALS = 5, 10
CASES = {
    "short": {"searches": 100, "method": "acoustic-svm", "budget": 40},
    "long": {"searches": 40, "method": {"method": "rf", "params": {"trees": {"int": [20, 26]}}}, "budget": "all"},
}


def compare(case: str, searches: int, manifest: Path, scratch: Path) -> None:
    study = write_study(
        scratch / f"{case}.yaml",
        datasets={"synthetic": {"manifest": str(manifest), "synthetic": True}},
        protocol={"folds": FOLDS, "repeats": searches // FOLDS, "budgets": [CASES[case]["budget"]]},
        search={"trials": TRIALS, "prune": False},
        methods=[CASES[case]["method"]],
        final_models=False,
    )
    Fits(study)  # fills the feature cache
    out = scratch / case
    ours = timed(*VOXTUNE, "run", study, "--out", out, "--workers", 2)
    trials = pd.read_parquet(out / "trials.parquet")
    print(f"{case}: {len(trials) // TRIALS} searches of {TRIALS} trials, {trials['seconds'].mean():.3f} s a trial")
    print(f"  voxtune       {ours:7.1f} s", flush=True)
    if case == "short":
        theirs = timed(sys.executable, HERE / "stock_recipe.py", study, scratch / "stock")
        print(f"  stock recipe  {theirs:7.1f} s   voxtune is {theirs / ours:.1f} times faster")
    else:
        theirs = timed(sys.executable, HERE / "bare_pool.py", study, out)
        print(f"  bare pool     {theirs:7.1f} s   voxtune reaches {theirs / ours:.0%} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES)
    parser.add_argument("--searches", type=int, help=f"a multiple of {FOLDS}")
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(VOXTUNE_CACHE=str(scratch / "cache"), MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_TRACKING_URI="")
        manifest = write_corpus(scratch / "corpus")
        for case in [arguments.only] if arguments.only else CASES:
            compare(case, arguments.searches or CASES[case]["searches"], manifest, scratch)


if __name__ == "__main__":
    main()
