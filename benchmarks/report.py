"""How long `voxtune report` takes over many predictions. They are made up, and go through a real plan and ledger."""

import argparse
import resource
import tempfile
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from common import VOXTUNE, machine, timed
from voxtune.data.cache import Cache
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import Outcome, Predictions, Trial
from voxtune.pipeline.finishing import finish_folder
from voxtune.pipeline.preparation import prepare_folder
from voxtune.study.loading import load_study
from voxtune.study.plan import make_plan

METHODS, BUDGETS, TASKS, TRIALS = 15, [10, 20, 40, 80, 160, "all"], 4, 12


def write_folder(root: Path, n_speakers: int, repeats: int) -> None:
    rng, speaker = np.random.default_rng(0), np.repeat(np.arange(n_speakers), TASKS)
    label, age, sex = rng.integers(2, size=n_speakers), rng.uniform(18, 80, n_speakers), rng.choice([*"mf"], n_speakers)
    table = pd.DataFrame({"speaker": speaker, "label": label[speaker], "age": (age + 8 * label).round()[speaker]})
    table = table.assign(sex=sex[speaker], task=table.index % TASKS)
    table.join(pd.DataFrame(rng.normal(size=(len(table), 20))).add_prefix("f")).to_csv(root / "table.csv", index=False)
    study = {
        "datasets": {"voices": {"table": root / "table.csv"}},
        "protocol": {"repeats": repeats, "budgets": BUDGETS},
        "methods": [{"method": "logistic", "name": f"method-{number}"} for number in range(METHODS)],
        "final_models": False,
    }
    plan, folder = make_plan(load_study(study), Cache.of_user()), Folder(root / "out")
    with folder.claimed(), closing(Ledger(folder.ledger)) as ledger:
        prepare_folder(plan, folder, ledger, False, "out")
        for cell in plan.cells:
            uid, test = ledger.begin(cell.id, cell.fingerprint), cell.draw.fold.test
            for number in range(TRIALS):
                params = {"c_scale": rng.lognormal(), "scaling": str(rng.choice(["ranks", "standard"]))}
                ledger.add_trial(Trial(uid, number, params, "complete", [rng.uniform(0.6, 0.8)], 1.0, 0.0))
            labels = cell.draw.dataset.corpus.labels[test]
            shares = expit(rng.normal(labels - 0.5))
            saved = Predictions(test, np.full(len(test), -1), labels, np.column_stack([1 - shares, shares]))
            ledger.finish(Outcome(uid, {}, 1.0, 0.0), vars(saved), None)
        finish_folder(plan, folder, ledger, Cache.of_user())


def measure(root: Path) -> None:
    seconds = timed(*VOXTUNE, "report", root / "out")
    print(f"{seconds:.1f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["926x3", "9260x3", "926x30"], metavar="SPEAKERSxREPEATS")
    print(machine())
    for shape in parser.parse_args().shapes:
        n_speakers, repeats = map(int, shape.split("x"))
        count = n_speakers * TASKS * repeats * METHODS * len(BUDGETS)
        print(f"{count:,} predictions, of {n_speakers} speakers in {repeats} repeats:", end=" ", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            # Each in a process of its own, whose memory counts for nothing else.
            for step, arguments in ((write_folder, (n_speakers, repeats)), (measure, ())):
                process = get_context("spawn").Process(target=step, args=(Path(scratch), *arguments))
                process.start()
                process.join()


if __name__ == "__main__":
    main()
