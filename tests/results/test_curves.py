import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from support.in_process import run_in_process
from support.studies import SMALL_SPECTROGRAM, copy_corpus, small_study

ALL_ONLY = {"budgets": ["all"]}
SVM = {"method": "svm", "features": SMALL_SPECTROGRAM}


def point(results, metric="uar", level="recording", budget="all"):
    (row,) = results.curves.query("metric == @metric and level == @level and budget == @budget").itertuples()
    return row


def test_a_point_pools_the_folds_and_averages_the_repeats(manifest, tmp_path):
    results = run_in_process(small_study(manifest, protocol={"repeats": 3}), tmp_path)
    repeats = [rows for _, rows in results.predictions.query("budget == '8'").groupby("repeat")]
    expected = {
        "uar": [balanced_accuracy_score(rows["label"], rows["predicted"]) for rows in repeats],
        "auc": [roc_auc_score(rows["label"] == "dysphonic", rows["p_dysphonic"]) for rows in repeats],
        "sensitivity": [recall_score(rows["label"], rows["predicted"], pos_label="dysphonic") for rows in repeats],
    }
    for metric, values in expected.items():
        found = point(results, metric, budget="8")
        assert found.value == pytest.approx(np.mean(values))
        assert found.low < found.value < found.high
        assert (found.n_speakers, found.n_recordings) == (8, 16)


def test_the_speaker_level_averages_a_session_and_weights_speakers_equally(manifest, tmp_path):
    def edit(table):
        return table.assign(session=np.where(table.index < 20, table.index, 0))

    results = run_in_process(small_study(copy_corpus(manifest, tmp_path / "c", edit)), tmp_path / "o")
    rows = results.predictions.query("budget == 'all'")
    sessions = rows.groupby(["speaker", "session", "label"], as_index=False)["p_healthy"].mean()
    weights = 1 / sessions.groupby("speaker")["session"].transform("size")
    expected = roc_auc_score(sessions["label"] == "healthy", sessions["p_healthy"], sample_weight=weights)
    assert point(results, "auc", "speaker").value == pytest.approx(expected)


def test_there_is_no_speaker_level_where_a_session_has_two_labels(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "c", lambda table: table.assign(label=["good", "poor"] * 24))
    assert set(run_in_process(small_study(copy), tmp_path / "out").curves["level"]) == {"recording"}


def test_a_recordings_probability_is_the_mean_of_its_segments(manifest, tmp_path):
    results = run_in_process(small_study(manifest, [SVM], protocol=ALL_ONLY), tmp_path)
    means = results.segments.groupby("item")["p_healthy"].mean()
    pd.testing.assert_series_equal(results.predictions.set_index("item")["p_healthy"].sort_index(), means)
    assert len(results.segments) > 5 * len(means)


@pytest.mark.parametrize(("scheme", "n_tested"), [({"folds": "loso"}, 48), ({"folds": None, "holdout": 0.25}, 12)])
def test_leave_one_out_and_hold_out_have_intervals(manifest, tmp_path, scheme, n_tested):
    results = run_in_process(small_study(manifest, protocol=ALL_ONLY | scheme), tmp_path)
    assert len(results.predictions) == n_tested
    assert 0 < point(results).low < point(results).value <= point(results).high


def test_three_classes(manifest, tmp_path):
    def edit(table):
        return table.assign(
            label=table["label"].mask(table.index % 8 == 2, "other").mask(table.index % 8 == 3, "other")
        )

    results = run_in_process(small_study(copy_corpus(manifest, tmp_path / "c", edit)), tmp_path / "out")
    rows = results.predictions.query("budget == 'all'")
    probabilities = rows[["p_dysphonic", "p_healthy", "p_other"]]
    assert point(results, "auc").value == pytest.approx(roc_auc_score(rows["label"], probabilities, multi_class="ovr"))
    assert ("p_" + rows["predicted"] == probabilities.idxmax(axis=1)).all()


def test_one_failed_fold_empties_the_point(manifest, tmp_path, probes):
    def edit(table):
        return table.assign(fold=(table.index >= 16).astype(int))

    study = small_study(copy_corpus(manifest, tmp_path / "c", edit), ["raises"], protocol=ALL_ONLY | {"folds": "given"})
    results = run_in_process(study, tmp_path / "out")
    assert results.cells["status"].tolist() == ["failed", "ok"]
    assert point(results).status == "failed"
    assert results.curves[["value", "low", "high"]].isna().all(axis=None)
