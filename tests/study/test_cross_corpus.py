import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import voxtune
from support.in_process import plan_of, run_in_process
from support.studies import copy_corpus, small_study
from support.tables import saved, table_study, voices
from voxtune import InputError
from voxtune.data.synthetic import write_corpus

METHODS = [
    "acoustic-svm",
    "demographics",
    {"method": "auto", "input": "acoustic"},
    {"method": "self-training", "input": "acoustic"},
]
LABEL_MAP = {"Hoarse": "dysphonic", "control": "healthy"}


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """Twelve other speakers at 8 kHz, under other labels and ids, but with the same paths."""
    path = write_corpus(tmp_path_factory.mktemp("other"), speakers=12, seed=5)
    for file in path.parent.glob("audio/*"):
        soundfile.write(file, soxr.resample(soundfile.read(file)[0], 16_000, 8000), 8000)
    table = pd.read_csv(path).replace({"label": {"dysphonic": "hoarse", "healthy": "control"}})
    return saved(table.assign(speaker="other-" + table["speaker"]), path)


def crossing(manifest, other, methods=("acoustic-svm",), **keys):
    study = small_study(manifest, methods, protocol={"repeats": 2})
    study["datasets"]["other"] = {"manifest": str(other), "train_on": "voices", "label_map": LABEL_MAP} | keys
    return study


@pytest.fixture(scope="module")
def results(manifest, other, tmp_path_factory):
    return run_in_process(crossing(manifest, other, METHODS), tmp_path_factory.mktemp("out"))


def test_one_corpus_trains_and_all_of_the_other_is_tested_at_their_common_bandwidth(results):
    splits = results.splits.query("dataset == 'other'")
    assert (splits["speaker"].str.startswith("voices/") == (splits["role"] != "test")).all()
    assert splits.query("role == 'labelled'").groupby(["budget", "repeat"]).size().tolist() == [8, 8, 24, 24]
    assert set(results.predictions.query("dataset == 'other'").groupby(["method", "budget", "repeat"]).size()) == {24}
    curves = results.curves.query("dataset == 'other'")
    assert curves.query("metric == 'auc' and budget == 'all' and method == 'auto'")["value"].min() > 0.7
    assert set(curves["note"]) == {"trained on voices"}
    assert {name: facts["bandwidth_hz"] for name, facts in results.study["provenance"]["datasets"].items()} == {
        "voices": 7200,
        "other": 3600,
    }


def test_its_final_model_has_never_met_the_test_corpus_and_gives_the_studys_probabilities(results, other):
    studied = results.predictions.query("dataset == 'other' and method == 'auto' and budget == 'all' and repeat == 0")
    predicted = voxtune.predict(results.files.model("other", "auto"), other)
    np.testing.assert_allclose(predicted["p_healthy"], studied["p_healthy"], atol=1e-9)


def test_a_test_recording_or_label_changes_no_other_prediction(results, manifest, other, tmp_path):
    copy = copy_corpus(other, tmp_path / "copy", lambda table: table.assign(label=table["label"].to_numpy()[::-1]))
    soundfile.write(copy.parent / "audio/synthetic-000-0.wav", np.random.default_rng(0).uniform(-1, 1, 9000), 8000)
    again = run_in_process(crossing(manifest, copy, METHODS), tmp_path / "out").predictions
    changed = again[again["p_healthy"] != results.predictions["p_healthy"]]
    assert set(changed["dataset"] + " " + changed["item"]) == {"other audio/synthetic-000-0.wav"}


def test_the_saved_study_runs_again_with_nothing_to_do(results):
    assert set(voxtune.plan(results.files.study, results.folder)["status"]) == {"done"}


def test_audio_on_both_sides_is_refused(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy", lambda table: table.assign(speaker="b" + table["speaker"]))
    with pytest.raises(InputError, match=r"bsynthetic-000.* shares audio with voices/synthetic-000"):
        plan_of(crossing(manifest, copy, label_map={}))


def test_equal_ids_are_refused_until_the_study_says_that_they_are_other_people(manifest, tmp_path):
    other = write_corpus(tmp_path, speakers=4, seed=5)
    with pytest.raises(InputError, match="both have a speaker synthetic-000"):
        plan_of(crossing(manifest, other, label_map={}))
    assert plan_of(crossing(manifest, other, label_map={}, distinct_speakers=True)).cells


def test_of_two_sites_in_one_manifest_the_tested_one_must_stay_out_of_the_pool(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy", lambda table: table.assign(site=["a"] * 32 + ["b"] * 16))
    study = crossing(copy, copy, label_map={}, labelled={"site": "b"}, distinct_speakers=True)
    study["datasets"]["voices"]["labelled"] = {"site": "a"}
    with pytest.raises(InputError, match="is on both sides"):
        plan_of(study)
    study["datasets"]["voices"]["unlabelled"] = "none"
    assert plan_of(study).datasets[1].corpus.tested.sum() == 16


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"label_map": {}}, "its classes are control, hoarse, and not dysphonic, healthy"),
        ({"label_map": {"horse": "ill"}}, "did you mean 'hoarse'"),
        ({"train_on": "voice"}, "did you mean 'voices'"),
        ({"train_on": "other"}, "must name a dataset that has no `train_on`"),
    ],
)
def test_a_wrong_map_or_name_is_explained(keys, message, manifest, other):
    with pytest.raises(InputError, match=message):
        plan_of(crossing(manifest, other, **keys))


def test_tables_are_matched_by_column_name(tmp_path):
    test = voices(seed=1, distance=3).assign(speaker=lambda table: "t" + table["speaker"])
    study = table_study(saved(voices(distance=3), tmp_path / "a.csv"), final_models=False)
    study["datasets"]["other"] = {
        "table": str(saved(test[test.columns[::-1]], tmp_path / "b.csv")),
        "train_on": "voices",
    }
    curves = run_in_process(study, tmp_path / "out").curves
    assert curves.query("dataset == 'other' and metric == 'auc'")["value"].min() > 0.9
    saved(test.drop(columns="F1"), tmp_path / "b.csv")
    with pytest.raises(InputError, match="lacks the feature 'F1'"):
        plan_of(study)


def test_the_size_of_the_test_corpus_changes_no_prediction(tmp_path):
    training = write_corpus(tmp_path / "training", speakers=22)
    large = write_corpus(tmp_path / "large", speakers=12, seed=5)
    predictions = []
    for other in (large, copy_corpus(large, tmp_path / "small", lambda table: table[:4])):
        study = crossing(training, other, [METHODS[2]], label_map={}, distinct_speakers=True)
        predictions.append(run_in_process(study, other.parent / "out").predictions.query("dataset == 'other'"))
    both = predictions[1].merge(predictions[0], on=["budget", "repeat", "item"])
    assert len(both) == 16
    assert both["p_healthy_x"].equals(both["p_healthy_y"])


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda table: table.drop(columns=["age", "sex"]), "neither age nor sex"),
        (lambda table: table.replace({"sex": {"m": "1", "f": "2"}}), "they give the sex as a code"),
    ],
)
def test_demographics_that_the_two_sides_do_not_share_are_skipped(edit, reason, results, manifest, other, tmp_path):
    copy = copy_corpus(other, tmp_path / "copy", edit)
    (skipped,) = plan_of(crossing(manifest, copy, ["demographics"])).skipped
    assert reason in skipped.reason
    with pytest.raises(InputError, match=reason):
        voxtune.predict(results.files.model("voices", "demographics"), pd.read_csv(copy))
