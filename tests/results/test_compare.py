import shutil

import numpy as np
import pytest

import voxtune
from support import commands
from support.in_process import run_in_process
from support.studies import small_study
from support.tables import saved, table_study, voices

TABLE = voices(80, 2)
DAMAGED = {"method": "rbf-svm", "params": {"gamma_scale": 1e4}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(table=TABLE, methods=("logistic", "rbf-svm"), **protocol):
        folder = tmp_path_factory.mktemp("compare")
        study = table_study(saved(table, folder / "table.csv"), methods, protocol=protocol, final_models=False)
        return run_in_process(study, folder / "out").folder

    return run


@pytest.fixture(scope="module")
def baseline(run):
    return run()


def test_the_same_data_in_another_order_and_under_other_names_is_the_same(run, baseline):
    table = voxtune.compare(baseline, run(TABLE[::-1].assign(speaker="x" + TABLE["speaker"])))
    assert table["budget"].tolist() == ["8", "all", "area"] * 2
    assert not table[["difference", "low", "high"]].to_numpy().any()
    assert set(table["n_speakers"]) == {80}


def test_another_seed_is_no_regression(run, baseline):
    assert "No significant drop" in commands.voxtune("compare", baseline, run(seed=1)).stdout


def test_a_damaged_method_exits_with_3_and_is_named_unless_the_tolerance_allows_it(run, baseline):
    damaged = run(methods=["logistic", DAMAGED])
    assert commands.voxtune("compare", baseline, damaged, status=3).stdout.endswith("in rbf-svm on voices.\n")
    assert set(voxtune.compare(baseline, damaged, tolerance=0.5)["verdict"]) == {""}
    assert set(voxtune.compare(damaged, baseline)["verdict"]) == {"", "better"}


def test_runs_are_paired_on_the_speakers_that_they_share(run, baseline):
    table = voxtune.compare(baseline, run(TABLE[20:], ["logistic"]))
    assert set(table["n_speakers"]) == {70}
    rows = voxtune.load(baseline).predictions.query("method == 'logistic' and budget == 'all' and speaker >= 's10'")
    assert table["baseline"][1] == pytest.approx((rows["label"] == rows["predicted"]).mean())
    assert [word in " ".join(table.attrs["notes"]) for word in ("80 and 70 speakers", "rbf-svm at 8")] == [True] * 2


@pytest.mark.parametrize(
    ("table", "protocol", "reason"),
    [
        (voices(80, 2, seed=1), {}, "speaker s00.* has other audio, rows or features"),
        (TABLE.assign(label=TABLE["label"].mask(TABLE.index < 2, "ill")), {}, "the labels of speaker s00 differ"),
        (TABLE.replace("ill", "sick"), {}, "one has the classes healthy, ill"),
        (TABLE[:60], {}, "they share only 30 speakers, of 80 and 30"),
        (TABLE, {"budget_unit": "recordings"}, "one's budgets count speakers"),
        (TABLE, {"budgets": [12]}, "share no method and budget"),
    ],
)
def test_runs_on_different_data_are_refused_with_the_reason(run, baseline, table, protocol, reason):
    with pytest.raises(voxtune.InputError, match=reason):
        voxtune.compare(baseline, run(table, **protocol))


def test_hold_outs_are_compared_only_on_enough_of_the_same_speakers(run, baseline):
    held = run(holdout=0.25, folds=None)
    assert "tested 80 and 20 speakers" in voxtune.compare(baseline, held).attrs["notes"][0]
    with pytest.raises(voxtune.InputError, match=r"only \d are the same"):
        voxtune.compare(held, run(holdout=0.25, folds=None, seed=1))


def test_a_collapse_on_too_few_speakers_to_be_significant_does_not_pass(run):
    table, protocol = voices(6, 2, distance=6), {"folds": "loso", "budgets": [4, "all"]}
    sound = run(table, **protocol)
    assert not voxtune.compare(sound, sound)["verdict"].any()
    with pytest.raises(voxtune.InputError, match="no drop could be significant"):
        voxtune.compare(sound, run(table, ["logistic", DAMAGED], **protocol))


def test_a_damaged_table_is_named(baseline, tmp_path):
    copy = voxtune.load(shutil.copytree(baseline, tmp_path / "copy"))
    copy.files.table("predictions").write_bytes(b"")
    assert "predictions.parquet is damaged" in commands.voxtune("compare", baseline, copy.folder, status=2).stderr


def test_a_method_that_now_fails_does_not_pass(manifest, tmp_path, probes):
    for name, method in (("old", "acoustic-svm"), ("new", "raises")):
        study = small_study(manifest, [{"method": method, "name": "mine"}], protocol={"budgets": ["all"]})
        run_in_process(study, tmp_path / name)
    assert "failed cells in mine" in commands.voxtune("compare", tmp_path / "old", tmp_path / "new", status=1).stdout


def test_a_folder_without_the_analysis_is_reported_and_compared(run, baseline, tmp_path):
    earlier = voxtune.load(shutil.copytree(baseline, tmp_path / "earlier"))
    shutil.rmtree(earlier.files.analysis)
    np.testing.assert_allclose(voxtune.report(earlier.folder).curves["high"], voxtune.load(baseline).curves["high"])
    assert not voxtune.compare(earlier, baseline)["difference"].any()
    with pytest.raises(voxtune.InputError, match="different data"):
        voxtune.compare(earlier, run(voices(80, 2, seed=1)))
