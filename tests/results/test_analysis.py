import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import balanced_accuracy_score

import voxtune
from support.in_process import plan_of, run_in_process
from support.tables import aged, saved, table_study, voices
from voxtune.pipeline.resolved import study_text
from voxtune.results.efficiency import labels_needed
from voxtune.results.intervals import holm
from voxtune.results.saved import NO_AUDIO
from voxtune.results.searches import importance

TABLE = aged(voices(90, 2, distance=1.5)).assign(task=["a", "i"] * 90)
PROTOCOL = {"repeats": 2, "budgets": [6, 20, "all"]}
METHODS = ["probe", "self-training", {"method": "probe", "name": "copy"}, "demographics"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return saved(TABLE, tmp_path_factory.mktemp("analysis") / "table.csv")


@pytest.fixture(scope="module")
def results(path):
    return run_in_process(table_study(path, METHODS, protocol=PROTOCOL, final_models=False), path.parent / "out")


def rows_of(results, method="probe", budget="all"):
    rows = results.predictions.query("method == @method and budget == @budget")
    return rows.join(TABLE[["age", "sex", "task"]].rename(str), on="item")


def uars(results):
    return results.curves.query("level == 'recording' and metric == 'uar'").set_index(["method", "budget"])


def test_the_matched_auc_counts_pairs_of_one_sex_within_three_years_and_says_how_many_speakers_have_one(results):
    rows = rows_of(results)
    pairs = rows.query("label == 'ill'").merge(rows.query("label == 'healthy'"), on=["repeat", "sex"])
    pairs = pairs.query("abs(age_x - age_y) <= 3")
    (found,) = results.curves.query(
        "method == 'probe' and budget == 'all' and level == 'recording' and metric == 'auc_matched'"
    ).itertuples()
    assert found.value == pytest.approx((pairs["p_ill_x"] > pairs["p_ill_y"]).mean())
    assert found.n_matched == len({*pairs["speaker_x"], *pairs["speaker_y"]}) < 90


def test_the_matched_auc_is_withheld_where_the_classes_hardly_overlap_in_age(tmp_path):
    table = TABLE.assign(age=np.where((TABLE["label"] == "ill") & (TABLE.index > 20), 70, 30))
    curves = run_in_process(table_study(saved(table, tmp_path / "t.csv")), tmp_path / "out").curves
    assert "auc_matched" not in set(curves["metric"])
    assert set(curves["n_matched"]) == {5 + 45}


def test_a_study_without_the_baseline_has_the_same_one_beside_each_score(results, path, tmp_path):
    alone = run_in_process(table_study(path, ["probe"], protocol=PROTOCOL, final_models=False), tmp_path)
    assert set(alone.curves["method"]) == set(alone.predictions["method"]) == {"probe"}
    assert (
        uars(alone)["no_audio"].tolist()
        == uars(results)["no_audio"]["probe"].tolist()
        == uars(results)["value"]["demographics"].tolist()
    )
    assert set(alone.comparisons.query("family == 'baseline'")["other"]) == {NO_AUDIO}


def test_a_folder_from_before_the_audit_still_has_its_baseline(results, tmp_path):
    old = voxtune.load(shutil.copytree(results.folder, tmp_path / "old", ignore=shutil.ignore_patterns("analysis")))
    del old.study["provenance"]["datasets"]["voices"]["no_audio"]
    old.files.study.write_text(yaml.safe_dump(old.study))
    rebuilt = voxtune.report(old.folder)
    assert uars(rebuilt)["no_audio"].equals(uars(results)["no_audio"])
    assert f"age and sex alone gives {uars(results)['no_audio']['probe', 'all']:.2f}" in rebuilt.summary


def test_the_added_baseline_never_sees_its_test_folds_labels(tmp_path):
    def first_fold(table, name):
        study = table_study(
            saved(table.assign(fold=table.index // 60), tmp_path / f"{name}.csv"), protocol={"folds": "given"}
        )
        return run_in_process(study, tmp_path / name).if_saved("baseline").query("fold == 0")["p_ill"].tolist()

    assert first_fold(TABLE, "true") == first_fold(
        TABLE.assign(label=TABLE["label"].mask(TABLE.index < 50, "ill")), "other"
    )


@pytest.mark.parametrize(
    ("by", "group", "where"),
    [("sex", "female", "sex == 'f'"), ("age", "45 to 59", "45 <= age < 60"), ("task", "i", "task == 'i'")],
)
def test_a_subgroups_score_is_that_of_its_rows(results, by, group, where):
    rows = rows_of(results, budget="20").query(where)
    (found,) = results.subgroups.query(
        "method == 'probe' and budget == '20' and by == @by and group == @group and metric == 'uar'"
    ).itertuples()
    assert found.value == pytest.approx(balanced_accuracy_score(rows["label"], rows["predicted"]))
    assert found.n_speakers == rows["speaker"].nunique()


def test_a_subgroup_with_too_few_controls_has_only_its_sensitivity(results):
    oldest = results.subgroups.query("method == 'probe' and budget == 'all' and group == '60 to 74'")
    assert oldest.dropna(subset="value")["metric"].tolist() == ["sensitivity"]


def test_comparisons_are_paired_differences_corrected_within_their_family(results):
    table, values = results.comparisons, uars(results)["value"]
    for row in table.query("budget != 'area'").itertuples():
        assert row.value == pytest.approx(values[row.method, row.budget] - values[row.other, row.budget])
    assert table.groupby("family").size().to_dict() == {"baseline": 3 * 4, "pair": 6 * 4, "twin": 4}
    for _, family in table.groupby("family"):
        assert family["p_holm"].tolist() == pytest.approx(holm(family["p"].to_numpy()))
    assert (
        table.query("method == 'probe' and other == 'copy'")[["low", "high", "p"]].to_numpy().tolist()
        == [[0, 0, 1]] * 4
    )


def test_a_twin_must_have_the_same_features(results, manifest):
    assert results.twins == {"self-training": "probe"}
    methods = [{"method": "self-training", "input": "acoustic"}, {"method": "probe", "input": "praat"}]
    assert "twins: {self-training: null}" in study_text(
        plan_of({"datasets": {"d": {"manifest": manifest}}, "methods": methods}), manifest.parent
    )


def test_the_area_is_the_mean_uar_over_the_logarithm_of_the_labels(results):
    curve = uars(results).loc["probe"]
    logs = np.log(curve["n_speakers"].to_numpy())
    (area,) = set(results.efficiency.query("method == 'probe'")["area"])
    assert area == pytest.approx(np.trapezoid(curve["value"], logs) / np.ptp(logs))
    (best,) = set(results.efficiency.query("is_baselines_best")["target"])
    assert best == pytest.approx(uars(results)["value"]["demographics"].max())


@pytest.mark.parametrize(("target", "labels"), [(0.5, 10), (0.65, 20), (0.69, 160 * 4**0.25), (0.8, np.nan)])
def test_the_labels_needed_are_those_from_which_the_curve_stays_at_the_target(target, labels):
    found = labels_needed(np.array([10, 40, 160, 640]), np.array([0.6, 0.7, 0.68, 0.72]), target)
    assert found == pytest.approx(labels, nan_ok=True)


def test_the_named_features_that_matter_are_the_ones_that_were_moved(results):
    own = results.features.query("method == 'probe'").set_index("feature")
    assert set(own["auc"].nlargest(2).index) == set(own["correlation"].nlargest(2).index) == {"F0", "F1"}
    assert own.loc["F0", ["class", "is_higher"]].tolist() == ["ill", True]


def test_a_parameter_is_important_for_what_it_does_within_a_cell():
    rng = np.random.default_rng(0)
    (fold, trial), (lr, width) = np.divmod(np.arange(600), 12), rng.random((2, 600))
    width += fold  # it differs between cells, as their scores do, and has no effect
    params = [f'{{"lr": {a}, "width": {b}, "epochs": 3}}' for a, b in zip(lr, width, strict=True)]
    trials = pd.DataFrame(
        {"fold": fold, "trial": trial, "params": params, "score": fold + lr + rng.normal(0, 0.1, 600)}
    )
    found = importance(trials.assign(dataset="d", method="m", budget="all", repeat=0)).set_index("parameter")
    assert found["share"].to_dict() == pytest.approx({"lr": 0.77, "width": 0}, abs=0.05)
    assert found["best"]["lr"].startswith("0.7")


def test_a_named_baseline_must_be_a_method_of_the_study(results, path):
    with pytest.raises(voxtune.InputError, match="did you mean 'probe'"):
        plan_of(table_study(path, METHODS, report={"baseline": "prob"}))
    with pytest.raises(voxtune.InputError, match="did you mean 'probe'"):
        voxtune.report(results.folder, baseline="prob")
    with pytest.raises(voxtune.InputError, match="`specificity` is 90"):
        voxtune.report(results.folder, specificity=90)
