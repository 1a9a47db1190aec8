"""Whether the intervals and tests keep their promises, over many corpora drawn from one known population.

Every corpus gets voxtune's own folds and budgets, and every cell a real fit. A speaker has one to five recordings,
which share most of their variance. Patients are older, and the features hear age. There are three sets of features:
A and B are equally good, and C is worse. The truth is the mean score of the fitted models on further speakers.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from common import checked, machine
from voxtune.data.people import MATCHED_YEARS
from voxtune.data.selection import Wanted
from voxtune.data.table import load_table
from voxtune.features.columns import TableColumns
from voxtune.features.table import FeatureTable
from voxtune.features.workers import Here
from voxtune.method.discovery import load_method
from voxtune.method.space import defaults
from voxtune.protocol.units import WHOLE, Units
from voxtune.results.intervals import LEVEL, Estimator, holm
from voxtune.results.regression import REGRESSION, compare_sides
from voxtune.results.saved import DatasetFacts
from voxtune.results.scored import Scored
from voxtune.results.side import Side
from voxtune.search.jobs import Predict, Prepare, Training
from voxtune.study.cells import Draw
from voxtune.study.controls import with_controls
from voxtune.study.loading import load_study

BUDGETS, CLASSES, WIDTH, FURTHER_SPEAKERS = ["10", "40", "all"], ["healthy", "ill"], 10, 500
STRENGTHS = {"A": 0.8, "B": 0.8, "C": 0.4}
# Each entry's method, features and seed of the protocol.
ENTRIES = {
    "A": ("logistic", "A", 0),
    "B": ("logistic", "B", 0),
    "C": ("logistic", "C", 0),
    "A, SVM": ("rbf-svm", "A", 0),
    "B, new folds": ("logistic", "B", 1),
}
COMPARED = ["B", "B, new folds", "C"]


def population(n: int, share_ill: float, rng: np.random.Generator) -> pd.DataFrame:
    is_ill = np.arange(n) < round(n * share_ill)
    age, severity = (rng.normal(45, 12, n) + 8 * is_ill).clip(18, 90).round(), rng.normal(is_ill * 1.0, 0.4)
    speaker = np.repeat(np.arange(n), rng.integers(1, 6, n))
    columns = {"speaker": speaker, "label": np.array(CLASSES)[is_ill[speaker].astype(int)], "age": age[speaker]}
    for name, strength in STRENGTHS.items():
        voice = rng.normal(size=(n, WIDTH))
        voice[:, :4] += strength * severity[:, None]
        voice[:, 4] += (age - 45) / 20
        recorded = voice[speaker] + rng.normal(0, 0.5, (len(speaker), WIDTH))
        columns |= {f"{name}{column}": values for column, values in enumerate(recorded.T)}
    return pd.DataFrame(columns)


def predictions(path: Path, further: pd.DataFrame, entry: str, seed: int) -> tuple[pd.DataFrame, dict]:
    """The entry's out-of-fold predictions, and by budget those of its first cell's model for the further speakers."""
    name, view, protocol_seed = ENTRIES[entry]
    study = load_study({"datasets": {"d": {"table": path}}, "protocol": {"seed": 2 * seed + protocol_seed}})
    corpus = load_table(path, Wanted())
    (dataset,), method = with_controls("d", study, corpus), load_method(name)
    names, units, params = [f"{view}{column}" for column in range(WIDTH)], dataset.splits.units, defaults(method.space)
    values = np.vstack([corpus.table.values[:, list(map(corpus.table.names.index, names))], further[names]])
    table = Here(
        FeatureTable.of(
            TableColumns(tuple(names)), enumerate(values[:, None]), np.zeros(len(values)), study.protocol.grid
        )
    )
    places = len(units) + np.arange(len(further))
    others = Units(places, np.full(len(places), WHOLE), *[places] * 4)
    parts, on_others = [], {}
    for fold in dataset.splits.folds:
        stage = [Here(checked(Prepare(method, table, params, 0, units[fold.pool])).arrays)]
        for budget in BUDGETS:
            draw = Draw(dataset, fold, budget)
            training = Here(Training(units[draw.labelled], dataset.splits.labels[draw.labelled], [], units[:0]))
            job = partial(
                Predict, method, table, params, draw.seed(), training, stage, imbalance=dataset.imbalance(budget)
            )
            shares = checked(job(units[fold.test])).arrays["probabilities"]
            parts.append(
                (fold.test, *(np.full(len(shares), own) for own in (budget, fold.repeat, fold.number)), *shares.T)
            )
            if budget not in on_others:
                on_others[budget] = checked(job(others)).arrays["probabilities"]
    rows, *columns = map(np.concatenate, zip(*parts, strict=True))
    found = dict(zip(["budget", "repeat", "fold", "p_healthy", "p_ill"], columns, strict=True))
    about = corpus.scored[["item", "speaker", "label", "age"]].take(rows).reset_index(drop=True)
    return about.assign(dataset="d", method="m", session="", **found), on_others


def estimates(scored: Scored, age: np.ndarray) -> dict:
    estimator = Estimator(scored, [1])
    more = {
        "matched AUC": estimator.matched_auc(age, MATCHED_YEARS),
        "sensitivity at 90%": estimator.sensitivity_at(0.9),
    }
    return estimator.estimates(["uar", "auc"]) | more


def labelled_counts(n_speakers: int) -> dict[str, float]:
    return {"10": 10, "40": 40, "all": 0.8 * n_speakers}


def side_of(rows: pd.DataFrame) -> Side:
    curves = pd.DataFrame({"dataset": "d", "method": "m", "budget": BUDGETS, "level": "recording", "metric": "uar"})
    curves = curves.assign(status="ok", n_speakers=list(labelled_counts(rows["speaker"].nunique()).values()))
    speakers = rows[["dataset", "speaker"]].drop_duplicates().assign(recordings=lambda own: own["speaker"], labels="")
    return Side(rows, curves, speakers, {"d": DatasetFacts(CLASSES, "ill", "", "speaker", "d", 0, None)}, "speakers")


def one_corpus(n_speakers: int, share_ill: float, seed: int) -> tuple[list[dict], list[dict]]:
    """Its intervals, and the outcomes of its tests; with three repeats, and with the first alone."""
    rng = np.random.default_rng([n_speakers, seed])
    corpus, further = population(n_speakers, share_ill, rng), population(FURTHER_SPEAKERS, share_ill, rng)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        corpus.to_csv(path := Path(scratch, "table.csv"), index=False)
        fitted = {entry: predictions(path, further, entry, seed) for entry in ENTRIES}
    intervals, tests, labels = [], [], (further["label"] == "ill").to_numpy(int)
    truths = {
        (entry, budget): estimates(Scored.of_cell(labels, shares), further["age"].to_numpy())
        for entry, (_, on_others) in fitted.items()
        for budget, shares in on_others.items()
    }
    for repeats in (3, 1):
        tables, uars = {entry: rows[rows["repeat"] < repeats] for entry, (rows, _) in fitted.items()}, {}
        for (entry, budget), truth in truths.items():
            rows = tables[entry][tables[entry]["budget"] == budget]
            scored = Scored.of(rows, CLASSES).with_budget(labelled_counts(n_speakers)[budget])
            found = estimates(scored, rows["age"].to_numpy(float))
            about, uars[entry, budget] = {"repeats": repeats, "entry": entry, "budget": budget}, found["uar"]
            intervals += [about | {"metric": m, "truth": truth[m].value} | found[m].bounded()._asdict() for m in found]
        for other in ("B", "C"):
            ps = [uars["A", budget].minus(uars[other, budget]).p() for budget in BUDGETS]
            alarms = dict(zip(BUDGETS, np.less(ps, LEVEL), strict=True)) | {"any": holm(ps).min() < LEVEL}
            tests.append({"repeats": repeats, "test": f"paired, A against {other}"} | alarms)
        for other in COMPARED:
            verdicts = compare_sides(side_of(tables["A"]), side_of(tables[other]), 0.02).set_index("budget")["verdict"]
            alarms = (verdicts == REGRESSION)[BUDGETS].to_dict() | {"any": (verdicts == REGRESSION).any()}
            tests.append({"repeats": repeats, "test": f"compare, A to {other}"} | alarms)
    return intervals, tests


def simulate(n_speakers: int, share_ill: float, corpora: int, each=map) -> dict[str, pd.DataFrame]:
    found = zip(*each(partial(one_corpus, n_speakers, share_ill), range(corpora)), strict=True)
    intervals, tests = (pd.DataFrame(row for rows in part for row in rows) for part in found)
    truth = intervals.groupby(["entry", "metric", "budget"])["truth"].transform("mean")
    intervals = intervals.assign(
        covers=truth.between(intervals["low"], intervals["high"]), bias=intervals["value"] - truth
    )
    shown = intervals[intervals["entry"].isin(["A", "A, SVM"])]
    return {
        "true UAR": intervals.query("metric == 'uar'").pivot_table("truth", "entry", "budget"),
        "bias": shown.query("repeats == 3").pivot_table("bias", ["metric", "entry"], "budget"),
        "coverage": shown.pivot_table("covers", ["repeats", "metric", "entry"], "budget"),
        "alarms": tests.groupby(["repeats", "test"]).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=500)
    corpora = parser.parse_args().corpora
    print(machine())
    with ProcessPoolExecutor() as pool:
        for n_speakers, share_ill in ((60, 0.5), (200, 0.3)):
            for title, table in simulate(n_speakers, share_ill, corpora, pool.map).items():
                text = table.to_string(float_format="%.3f")
                print(f"\n{n_speakers} speakers, {share_ill:.0%} ill: {title}\n{text}", flush=True)


if __name__ == "__main__":
    main()
