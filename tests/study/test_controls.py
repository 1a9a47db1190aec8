import numpy as np
import pytest

import voxtune
from support.in_process import plan_of, run_in_process
from support.studies import SMALL_SPECTROGRAM, small_study
from support.tables import aged, saved, table_study, voices

TABLE = aged(voices(120, 2, distance=1.6))


def study_of(tmp_path, table=TABLE, methods=("logistic",), **protocol):
    return table_study(saved(table, tmp_path / "table.csv"), methods, protocol=protocol)


def test_a_matched_cohort_has_pairs_of_one_sex_and_age_that_no_fold_parts(tmp_path):
    plan = plan_of(study_of(tmp_path, matched=True))
    (dataset,) = plan.datasets
    corpus = dataset.corpus
    speakers = corpus.scored.assign(pair=corpus.groups[: corpus.n_scored]).drop_duplicates("speaker")
    pairs = speakers.astype({"age": int}).groupby("pair")
    assert 20 < len(pairs) < 60
    assert set(pairs["label"].agg(lambda own: tuple(sorted(own)))) == {("healthy", "ill")}
    assert (pairs["sex"].nunique().max(), pairs["age"].agg(np.ptp).max()) == (1, 3)
    for fold in dataset.splits.folds:
        assert not set(corpus.groups[fold.test]) & set(corpus.groups[fold.pool])
        assert len(fold.test) + len(fold.pool) == len(TABLE)
    np.testing.assert_array_equal(
        corpus.table.values, TABLE.filter(like="F").iloc[corpus.recordings["item"].astype(int)]
    )
    assert not plan.audits["voices"].findings
    assert voxtune.check(study_of(tmp_path))["column"].tolist() == ["age"]


def test_on_a_matched_cohort_age_and_sex_score_at_chance_and_the_voice_does_not(tmp_path):
    curves = run_in_process(study_of(tmp_path, matched=True, folds="loso"), tmp_path / "out").curves
    (point,) = curves.query("budget == 'all' and level == 'recording' and metric == 'uar'").itertuples()
    assert point.no_audio == pytest.approx(0.5, abs=0.06)
    assert point.value > 0.8
    assert point.note == "matched cohort"


@pytest.mark.parametrize(
    ("table", "words"),
    [(voices(), "neither age nor sex"), (TABLE.assign(age=np.where(TABLE["label"] == "ill", 70, 30)), "there are 0")],
)
def test_a_corpus_that_cannot_be_matched_is_refused(tmp_path, table, words):
    with pytest.raises(voxtune.InputError, match=words):
        plan_of(study_of(tmp_path, table, matched=True))


def test_two_sites_of_one_file_are_each_matched(tmp_path):
    study = study_of(tmp_path, TABLE.assign(site=np.where(TABLE.index < 120, "a", "b")), matched=True)
    sites = {site: study["datasets"]["voices"] | {"labelled": {"site": site}} for site in "ab"}
    study["datasets"] = {"a": sites["a"] | {"unlabelled": "none"}, "b": sites["b"] | {"train_on": "a"}}
    corpus = plan_of(study).datasets[1].corpus
    assert set(corpus.scored.groupby(corpus.groups[: corpus.n_scored])["speaker"].nunique()) == {2}


def test_shuffling_leaves_each_given_fold_its_classes(tmp_path):
    table = voices(6, 1).assign(fold=[0, 0, 1, 1, 2, 2])
    datasets = plan_of(study_of(tmp_path, table, folds="given", budgets=["all"], permutations=9)).datasets
    assert all(own.corpus.scored.groupby("fold")["label"].nunique().min() == 2 for own in datasets)
    assert len({tuple(own.corpus.labels) for own in datasets}) > 1


def test_shuffled_labels_score_at_chance_and_change_no_true_result(tmp_path):
    results = run_in_process(study_of(tmp_path, permutations=9), tmp_path / "out")
    (control,) = results.controls.itertuples()
    assert (control.control, control.budget, control.n, control.p) == ("permutation", "all", 9, 0.1)
    assert control.low < 0.5 < control.high < 0.6
    shuffled = results.predictions.query("dataset != 'voices'").groupby(["dataset", "speaker"])["label"]
    assert shuffled.nunique().max() == 1
    assert set(shuffled.first().eq("ill").groupby("dataset").sum()) == {60}
    assert len(set(shuffled.first().groupby("dataset").agg(tuple))) == 9
    assert results.models["dataset"].tolist() == ["voices"]
    plain = run_in_process(study_of(tmp_path), tmp_path / "plain").predictions
    assert results.predictions.query("dataset == 'voices'")["p_ill"].tolist() == plain["p_ill"].tolist()


def test_both_splits_show_the_inflation_and_that_only_one_learns_shuffled_labels(manifest, tmp_path):
    protocol = {"split": "both", "permutations": 2, "budgets": ["all"]}
    study = small_study(manifest, [{"method": "svm", "features": SMALL_SPECTROGRAM}, "acoustic-svm"], protocol=protocol)
    run_in_process(study, tmp_path)
    results = voxtune.report(tmp_path)
    uars = results.curves.query("level == 'recording' and metric == 'uar' and method == 'svm'").set_index("dataset")
    assert uars["split"][["voices", "voices.segments"]].tolist() == ["speaker", "segment"]
    assert uars["note"].str.contains("speakers overlap").tolist() == [False] * 3 + [True] * 3
    controls = results.controls.query("method == 'svm'").set_index(["dataset", "control"])
    inflation = controls.loc["voices", "inflation"]
    assert inflation["value"] == pytest.approx(uars["value"]["voices.segments"] - uars["value"]["voices"])
    assert inflation["low"] > 0
    alarms = [line.partition(":")[0] for line in results.summary.splitlines() if "cannot be trusted" in line]
    assert alarms == ["voices.segments"]
    assert set(voxtune.plan(results.files.study, tmp_path)["status"]) == {"done"}


def test_a_dataset_cannot_have_a_controls_name(tmp_path):
    study = study_of(tmp_path, permutations=1)
    study["datasets"]["voices.shuffled-1"] = study["datasets"]["voices"]
    with pytest.raises(voxtune.InputError, match="name of a control"):
        plan_of(study)
