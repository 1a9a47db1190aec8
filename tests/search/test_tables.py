"""Tables and the methods for any vector, through the real schedule."""

import numpy as np
import pandas as pd
import pytest

import voxtune
from support.in_process import plan_of, run_in_process
from support.studies import assert_same_numbers, small_study
from support.tables import SHORT_DDSLEM, saved, table_study, voices
from voxtune import InputError
from voxtune.folder.final import FinalModel
from voxtune.folder.models import DATA
from voxtune.method.discovery import installed_methods
from voxtune.pipeline.describe import describe
from voxtune.study.resume import take_stock
from voxtune_trainables.ddslem import EmbeddedSparseAutoencoder

SHORT = SHORT_DDSLEM | {"rounds": 20, "trees": 20, "iterations": 100}
EVERY = [
    {"method": name, "params": {key: value for key, value in SHORT.items() if key in method.space}}
    for name, method in installed_methods().items()
    if method.any_vector
]
DDSLEM = {"method": "ddslem", "params": SHORT_DDSLEM}
ALL = {"budgets": ["all"]}


def with_gaps(table):
    return table.mask((np.random.default_rng(0).random(table.shape) < 0.05) & table.columns.str.startswith("F"))


def auc(results):
    return results.curves.query("metric == 'auc' and level == 'recording'").set_index("method")["value"]


@pytest.fixture(scope="module")
def table():
    return with_gaps(voices(distance=3.0))


@pytest.fixture(scope="module")
def results(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    return run_in_process(table_study(saved(table, folder / "t.csv"), EVERY, protocol=ALL), folder / "out")


def test_every_method_learns_a_table_with_empty_cells(results, table):
    assert not results.failures
    assert len(auc(results)) == len(EVERY)
    assert auc(results).min() > 0.8
    own = table.iloc[results.predictions["item"].astype(int)]
    assert (
        own[["speaker", "label"]].to_numpy().tolist() == results.predictions[["speaker", "label"]].to_numpy().tolist()
    )


def test_constant_columns_change_no_prediction(results, table, tmp_path):
    path = saved(table.assign(rate=16_000.0, gap=np.where(table.index % 2, 1.0, np.nan)), tmp_path / "t.csv")
    again = run_in_process(table_study(path, EVERY, protocol=ALL, final_models=False), tmp_path / "out")
    pd.testing.assert_frame_equal(again.predictions, results.predictions)


def test_a_test_speakers_values_reach_no_other_prediction_in_their_fold(table, tmp_path):
    def predicted(table, name):
        path = saved(table.assign(fold=table["speaker"].str[-1].astype(int) // 2 % 2), tmp_path / f"{name}.csv")
        methods = [entry for entry in EVERY if entry["method"] != "cnn-1d"]
        study = table_study(path, methods, protocol=ALL | {"folds": "given"}, trials=2, final_models=False)
        return run_in_process(study, tmp_path / name).predictions.query("fold == 0 and speaker != 's00'")

    changed = table.copy()
    changed.loc[changed["speaker"] == "s00", ["F0", "F1", "F2"]] = [1e6, np.nan, -1e6]
    pd.testing.assert_frame_equal(predicted(changed, "changed"), predicted(table, "plain"), check_exact=True)


def test_ddslem_is_at_chance_when_each_speakers_label_is_a_coin_flip(tmp_path):
    """Each speaker is easy to recognise, so any leak of speakers would score near 1."""
    path = saved(voices(60, 6, 10, distance=0.0), tmp_path / "t.csv")
    results = run_in_process(table_study(path, [DDSLEM], protocol=ALL, trials=3, final_models=False), tmp_path / "out")
    assert auc(results).item() == pytest.approx(0.5, abs=0.15)
    assert results.trials["score"].mean() == pytest.approx(0.5, abs=0.1)


def test_an_autoencoder_is_fitted_once_per_inner_fold_and_never_on_its_validation_rows(table, tmp_path, monkeypatch):
    sizes, fit = [], EmbeddedSparseAutoencoder.fit

    def noted(self, values, labels):
        sizes.append(len(values))
        return fit(self, values, labels)

    monkeypatch.setattr(EmbeddedSparseAutoencoder, "fit", noted)
    searched = {"method": "ddslem", "params": SHORT_DDSLEM | {"calibrate": False}}
    methods = [searched, *({**DDSLEM, "name": name, "preset": name} for name in ("control-2", "control-4"))]
    protocol = ALL | {"folds": None, "holdout": 0.25}
    study = table_study(saved(table, tmp_path / "t.csv"), methods, protocol=protocol, trials=6, final_models=False)
    first = run_in_process(study, tmp_path / "a")
    assert sorted(sizes) == [36, 36, 36, 54]
    assert_same_numbers(run_in_process(study, tmp_path / "b", slots=5, order_seed=1), first)


def test_the_pool_changes_a_pretrained_stack_only_when_it_is_asked_for(table, tmp_path):
    methods = [
        {"method": method, "name": f"{method} {preset}", "preset": preset, "params": {"iterations": 30}}
        for method in ("dbn-svm", "autoencoder-svm")
        for preset in ("published", "published-transfer")
    ]
    pool = voices(6, seed=1).assign(speaker="others", label="")
    shares = []
    for name, rows in {"alone": table, "pooled": pd.concat([table, pool])}.items():
        study = table_study(saved(rows, tmp_path / f"{name}.csv"), methods, protocol=ALL, final_models=False)
        shares.append(run_in_process(study, tmp_path / name).predictions.set_index("method")["p_ill"])
    is_same = (shares[0] == shares[1]).groupby("method").all()
    assert is_same.to_dict() == {entry["name"]: entry["preset"] == "published" for entry in methods}


def test_leaving_a_speaker_out_does_not_tell_a_method_their_class(tmp_path, probes):
    """Folds of 11 to 8 and of 12 to 7 speakers lie on both sides of the threshold for calibration."""
    table = voices(20).assign(age=50, label=lambda rows: np.where(rows.index < 3 * 12, "ill", "healthy"))
    study = table_study(saved(table, tmp_path / "t.csv"), ["spy"], protocol=ALL | {"folds": "loso"}, trials=2)
    run_in_process(study, tmp_path / "out")
    (imbalance,) = {seen["imbalance"] for seen in probes.SEEN if "imbalance" in seen}
    assert imbalance.speakers == pytest.approx((12 * 11 / 8 + 8 * 12 / 7) / 20)


def test_a_method_that_sees_a_whole_session_is_marked(results):
    assert set(results.curves.query("per_session")["method"]) == {"session-logistic"}
    assert "session-logistic (whole session)" in voxtune.report(results.folder).files.report.read_text()
    distinct = results.predictions.groupby(["method", "speaker"])["p_ill"].nunique().groupby("method").max()
    assert (distinct["session-logistic"], distinct["logistic"]) == (1, 3)


def test_no_other_method_is_told_of_sessions(table, tmp_path, probes):
    run_in_process(table_study(saved(table.assign(age=50), tmp_path / "t.csv"), ["spy"]), tmp_path / "out")
    asked = [seen["asked"] for seen in probes.SEEN if "asked" in seen]
    assert asked
    assert all((samples.session == samples.recording).all() for samples in asked)


def test_a_final_model_takes_rows_by_column_name(results, table):
    new = with_gaps(voices(distance=3.0, seed=1))
    for name in ("ddslem", "session-logistic"):
        model = FinalModel(results.files.model("voices", name) / DATA)
        predicted = model.predict(new)
        assert (predicted["predicted"] == new["label"]).mean() > 0.8
        pd.testing.assert_frame_equal(model.predict(new[new.columns[::-1]].rename(columns=str.lower)), predicted)
    spaced = new.assign(speaker=new["speaker"].mask(new.index == 0, "s00 "))
    pd.testing.assert_frame_equal(model.predict(spaced), predicted)
    with pytest.raises(InputError, match="no rows"):
        model.predict(new[:0])
    with pytest.raises(InputError, match="lack the column 'F3'"):
        model.predict(new.drop(columns="F3"))
    with pytest.raises(InputError, match="row 0: column 'F3' holds 'high'"):
        model.predict(new.assign(F3="high"))
    with pytest.raises(InputError, match="give each row a `speaker`"):
        model.predict(new.drop(columns="speaker"))


def test_every_method_runs_on_audio_and_on_another_input(manifest, tmp_path):
    methods = [
        *(entry | {"input": "acoustic"} for entry in EVERY),
        {"method": "logistic", "name": "on-age", "input": "demographics"},
        "acoustic-svm",
    ]
    results = run_in_process(small_study(manifest, methods, protocol=ALL), tmp_path / "out")
    assert not results.failures
    assert auc(results).drop("on-age").mean() > 0.7 > auc(results)["on-age"]
    assert auc(results)["acoustic-svm"] == pytest.approx(auc(results)["rbf-svm"], abs=0.1)
    rows = pd.read_csv(manifest).assign(path=lambda rows: [manifest.parent / path for path in rows["path"]])
    by_session = FinalModel(results.files.model("voices", "session-logistic") / DATA).predict(rows)
    assert by_session["p_healthy"].nunique() == 24
    assert len(FinalModel(results.files.model("voices", "on-age") / DATA).predict(rows[["age", "sex"]])) == 48


def test_the_default_study_of_a_table_says_which_columns_it_took(table, tmp_path):
    plan = plan_of(saved(table.assign(note="ok"), tmp_path / "t.csv"))
    assert {cell.id.method for cell in plan.cells} == {"forest", "logistic", "rbf-svm", "session-logistic"}
    lines = describe(take_stock(plan, None))
    assert {"t: the features are these 5 columns: F0, F1, F2, F3, F4", "t: left out as text: note"} <= set(lines)


@pytest.mark.parametrize(
    ("method", "edit", "reason"),
    [
        ("acoustic-svm", lambda rows: rows, "it takes audio"),
        ({"method": "knn", "input": "acoustic"}, lambda rows: rows, "it takes audio"),
        ("session-logistic", lambda rows: rows.assign(label=rows.index % 3), "some sessions have two labels"),
        ("session-logistic", lambda rows: rows.assign(session=rows.index), "every session has one"),
    ],
)
def test_a_method_that_does_not_fit_a_table_is_skipped_with_its_reason(table, tmp_path, method, edit, reason):
    (skipped,) = plan_of(table_study(saved(edit(table), tmp_path / "t.csv"), ["logistic", method])).skipped
    assert reason in skipped.reason


@pytest.mark.parametrize(
    ("method", "dataset", "message"),
    [
        ({"method": "svm", "input": "acoustic"}, {}, "takes only its own features"),
        ({"method": "knn", "input": "acustic"}, {}, "did you mean 'acoustic'"),
        ({"method": "ddslem", "params": {"columns": "both"}}, {}, "'both' is unknown"),
        ({"method": "ddslem", "params": {"sparsity": 1.5}}, {}, "must be below 1"),
        ("knn", {"manifest": "m.csv"}, "either a `manifest`"),
        ("knn", {"sample_rate": 8000}, "`sample_rate` has no effect on a table"),
    ],
)
def test_a_bad_study_of_a_table_is_refused(table, tmp_path, method, dataset, message):
    with pytest.raises(InputError, match=message):
        plan_of(table_study(saved(table, tmp_path / "t.csv"), [method], dataset))


def test_a_changed_cell_makes_results_stale_and_the_resolved_study_does_not(table, tmp_path):
    study = table_study(saved(table, tmp_path / "t.csv"))
    first = run_in_process(study, tmp_path / "out")
    assert run_in_process(first.files.study, tmp_path / "out", stop_after=0) is not None
    saved(table.assign(F0=table["F0"].mask(table.index == 7, 0.5)), tmp_path / "t.csv")
    with pytest.raises(InputError, match=r"a change in the data \(7\)"):
        run_in_process(study, tmp_path / "out")
