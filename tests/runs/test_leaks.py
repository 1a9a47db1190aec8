"""One study of three corpora that differ only in the test speakers of fold 0."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from support.commands import voxtune
from support.in_process import run_in_process
from support.studies import EVERY_KIND, copy_corpus, on_small_encoders, small_study, tiny_net, write_study
from support.tables import SHARED
from voxtune import Results

METHODS = [*EVERY_KIND, *(tiny_net(name, epochs=1) for name in ("sgan", "vae", "fixmatch", "mean-teacher"))]
CHANGED = "audio/synthetic-001-0.wav"
SVD = SHARED / "svd-103" / "manifest.csv"


def with_folds(table):
    return table.assign(fold=table.index // 16)


def with_other_labels(table):
    table = with_folds(table)
    return table.assign(label=table["label"].mask(table["fold"] == 0, "dysphonic").mask(table.index < 2, "healthy"))


def with_another_age(table):
    return with_folds(table).assign(age=table["age"].mask(table["path"] == CHANGED, "120"), session=table.index)


@pytest.fixture(scope="module")
def results(manifest, encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaks")
    edits = {"original": with_folds, "relabelled": with_other_labels, "rerecorded": with_another_age}
    datasets = {name: {"manifest": str(copy_corpus(manifest, folder / name, edit))} for name, edit in edits.items()}
    soundfile.write(folder / "rerecorded" / CHANGED, np.random.default_rng(0).uniform(-1, 1, 30_000), 16_000)
    methods = METHODS + [entry for entry in on_small_encoders(encoders) if entry["method"] != "auto-session"]
    study = small_study(manifest, methods, 3, {"folds": "given"}, datasets=datasets, final_models=False)
    path = write_study(folder / "study.yaml", study | {"tracking": {"trial_runs": False}})
    voxtune("run", path, "--out", folder / "o", timeout=3000)  # on a slow machine, other tests leave it little
    return Results(folder / "o")


def probabilities(results, dataset, fold=0):
    rows = results.predictions.query("dataset == @dataset and fold == @fold")
    return rows.set_index(["method", "budget", "item"])["p_healthy"]


def test_changing_the_test_folds_labels_changes_none_of_its_predictions(results):
    original, relabelled = (probabilities(results, name) for name in ("original", "relabelled"))
    assert len(original) == (len(METHODS) + 5) * 2 * 16
    pd.testing.assert_series_equal(original, relabelled, check_exact=True)
    is_changed = probabilities(results, "original", 1) != probabilities(results, "relabelled", 1)
    assert is_changed.groupby("method").any().all(), "where those speakers train, the labels must matter"


def test_changing_one_test_recording_changes_no_other_prediction_of_its_fold(results):
    is_changed = probabilities(results, "original") != probabilities(results, "rerecorded")
    assert set(is_changed[is_changed].index.get_level_values("item")) == {CHANGED}
    assert is_changed.groupby("method").any().all()


def test_the_test_fold_has_no_say_in_the_search(results):
    trials = results.trials.query("fold == 0").groupby("dataset")[["params", "score", "state"]].agg(tuple)
    assert len(trials) == 3
    assert len(trials.drop_duplicates()) == 1


@pytest.mark.skipif(not SVD.exists(), reason="needs the 103 SVD speakers in ../shared/data/svd-103")
def test_on_real_voices_coin_flips_are_learnt_only_under_the_segment_split(tmp_path):
    table = pd.read_csv(SVD, dtype=str).query("task == 'a_n'")
    labels = np.random.default_rng(0).choice(["heads", "tails"], len(table))[pd.factorize(table["speaker"])[0]]
    table.assign(label=labels, path=[SVD.parent / p for p in table["path"]]).to_csv(tmp_path / "flips.csv", index=False)
    scores = {}
    for split in ("speaker", "segment"):
        protocol = {"split": split, "budgets": ["all"]}
        study = small_study(tmp_path / "flips.csv", ["svm"], protocol=protocol, final_models=False)
        curves = run_in_process(study, tmp_path / split).curves
        scores[split] = curves.query("metric == 'uar' and level == 'segment'")["value"].item()
    assert scores["speaker"] < 0.62
    assert scores["segment"] > 0.95
