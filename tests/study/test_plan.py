import pytest
import soundfile

import voxtune
from support.in_process import run_in_process
from support.studies import SMALL_SPECTROGRAM, copy_corpus, small_study

BOTH = ["acoustic-svm", "demographics"]


def test_what_does_not_fit_is_skipped_with_its_reason(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy", lambda table: table.drop(columns=["age", "sex"]))
    plan = voxtune.plan(small_study(copy, BOTH, protocol={"budgets": [8, 17]}), tmp_path / "out")
    assert plan.attrs["skipped"] == [
        "voices: budget 17 is skipped, since the smallest fold has 16 speakers to label",
        "voices: demographics is skipped, since the data gives neither age nor sex",
    ]
    assert plan.query("not final_model")[["method", "budget"]].to_numpy().tolist() == [["acoustic-svm", "8"]] * 3
    assert not (tmp_path / "out").exists()


def test_a_budget_in_segments_skips_methods_that_take_recordings(manifest, tmp_path):
    protocol = {"budgets": [50], "budget_unit": "segments"}
    plan = voxtune.plan(small_study(manifest, ["acoustic-svm", "rf"], protocol=protocol), tmp_path)
    assert "acoustic-svm is skipped" in plan.attrs["skipped"][0]
    assert plan.query("not final_model")["n_segments"].tolist() == [50] * 3


def test_a_study_with_nothing_to_run_is_refused(manifest, tmp_path):
    with pytest.raises(voxtune.InputError, match="nothing is left to run"):
        voxtune.plan(small_study(manifest, protocol={"budgets": [100]}), tmp_path)


@pytest.fixture
def done(manifest, tmp_path):
    """A corpus of the test's own, with a finished study of it in `out`."""
    copy = copy_corpus(manifest, tmp_path / "copy")
    run_in_process(small_study(copy, BOTH), tmp_path / "out")
    return copy


def statuses(study, out):
    return voxtune.plan(study, out).groupby("method")["status"].agg(set).to_dict()


def test_the_saved_study_and_a_moved_or_reordered_corpus_are_done(done, tmp_path):
    moved = copy_corpus(done, tmp_path / "moved", lambda table: table[::-1])
    for study in (tmp_path / "out" / "study.yaml", small_study(moved, BOTH)):
        assert statuses(study, tmp_path / "out") == {"acoustic-svm": {"done"}, "demographics": {"done"}}


def test_an_added_budget_repeat_or_method_costs_only_the_new_cells(done, tmp_path):
    study = small_study(done, [*BOTH, "rf"], protocol={"budgets": [4, 8, "all"], "repeats": 2})
    plan = voxtune.plan(study, tmp_path / "out")
    is_new = (plan["method"] == "rf") | (plan["budget"] == "4") | (plan["repeat"] == 1)
    assert plan["status"].tolist() == is_new.map({True: "to do", False: "done"}).tolist()


def test_changed_audio_makes_only_the_methods_that_listen_stale(done, tmp_path):
    path = done.parent / "audio/synthetic-003-1.wav"
    samples, rate_hz = soundfile.read(path)
    soundfile.write(path, samples[::-1], rate_hz)
    study = small_study(done, BOTH)
    assert statuses(study, tmp_path / "out") == {"acoustic-svm": {"stale"}, "demographics": {"done"}}
    with pytest.raises(voxtune.InputError, match=r"(?s)the data \(audio/synthetic-003-1.wav\).*--refresh"):
        voxtune.run(study, tmp_path / "out")
    assert len(voxtune.report(tmp_path / "out").predictions) == 2 * 2 * 48


@pytest.mark.parametrize(("column", "value"), [("label", "dysphonic"), ("speaker", "newcomer")])
def test_a_changed_label_or_speaker_makes_every_cell_stale(done, tmp_path, column, value):
    changed = copy_corpus(done, tmp_path / "changed", lambda t: t.assign(**{column: [value, *t[column][1:]]}))
    assert set(voxtune.plan(small_study(changed, BOTH), tmp_path / "out")["status"]) == {"stale"}


def test_a_changed_bandwidth_or_segment_grid_makes_what_uses_it_stale(manifest, tmp_path):
    methods = ["acoustic-svm", "demographics", {"method": "svm", "features": SMALL_SPECTROGRAM}]
    run_in_process(small_study(manifest, methods), tmp_path)
    narrower = small_study(manifest, methods, datasets={"voices": {"manifest": manifest, "sample_rate": 8000}})
    assert list(statuses(narrower, tmp_path).values()) == [{"stale"}, {"done"}, {"stale"}]
    longer = small_study(manifest, methods, protocol={"segment_seconds": 0.2})
    assert list(statuses(longer, tmp_path).values()) == [{"done"}, {"done"}, {"stale"}]


def test_a_method_that_leaves_the_study_is_shelved_and_comes_back_for_free(done, tmp_path):
    out = tmp_path / "out"
    model = out / "models" / "voices" / "acoustic-svm"
    assert set(run_in_process(small_study(done, ["demographics"]), out).predictions["method"]) == {"demographics"}
    assert not model.exists()
    assert run_in_process(small_study(done, BOTH), out, stop_after=0) is not None
    assert model.exists()


def test_changing_a_method_whose_cells_all_failed_needs_no_refresh(manifest, tmp_path, probes):
    for x, n_failures in ((0.9, 7), (0.1, 0)):
        results = run_in_process(small_study(manifest, [{"method": "picky", "params": {"x": x}}]), tmp_path)
        assert len(results.failures) == n_failures


def test_the_folder_of_another_study_is_refused(done, tmp_path):
    with pytest.raises(voxtune.InputError, match="holds a study of voices"):
        voxtune.run(small_study(done, datasets={"other": {"manifest": done}}), tmp_path / "out")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"methods": [{"method": "acoustic-svm", "params": {"c": 2}}]}, "the method's parameters"),
        ({"protocol": {"seed": 1}}, "the folds, budgets or seed"),
        ({"protocol": {"folds": 2}}, "the folds, budgets or seed"),
        ({"trials": 3}, "the search settings"),
    ],
)
def test_a_changed_study_stops_and_says_what_changed(done, tmp_path, change, named):
    with pytest.raises(voxtune.InputError, match=f"a change in {named}"):
        voxtune.run(small_study(done, **{"methods": BOTH, **change}), tmp_path / "out")
