import re
import shutil

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import soundfile

from support.commands import voxtune
from support.studies import CELL
from voxtune import InputError, Results

METHODS = ["acoustic-svm", "demographics", "svm", "rf", "cnn"]


def test_the_tables_have_the_documented_columns_and_rows(finished):
    results = finished.results
    about = ["item", "speaker", "session", "label", "predicted", "p_dysphonic", "p_healthy"]
    assert list(results.predictions) == [*CELL, *about]
    assert results.predictions.groupby(["method", "budget"])["item"].nunique().tolist() == [48] * 10
    assert len(results.predictions) == 480
    assert list(results.splits) == ["dataset", "budget", "repeat", "fold", "speaker", "role"]
    assert list(results.trials)[:10] == [*CELL, "trial", "params", "score", "state", "seconds"]
    assert results.trials.groupby(CELL).size().tolist() == [6] * 30
    assert list(results.curves)[:10] == [*CELL[:3], "split", "level", "metric", "value", "low", "high", "status"]
    assert set(results.segments["method"]) == {"svm", "rf", "cnn"}


def test_the_saved_splits_say_who_was_tested_and_labelled(finished):
    splits, keys = finished.results.splits, ["budget", "fold"]
    tested = splits.query("role == 'test'").groupby(keys)["speaker"].agg(set)
    assert tested.equals(finished.results.predictions.groupby(keys)["speaker"].agg(set))
    assert splits.query("role == 'labelled'").groupby(keys).size().tolist() == [8, 8, 8, 16, 16, 16]
    assert splits.groupby(keys).size().tolist() == [24] * 6


def test_the_terminal_shows_methods_by_budgets(finished):
    value = finished.results.curves.query("method == 'rf' and level == 'recording' and metric == 'uar'")["value"]
    assert re.search(r"^method +8 +all$", finished.stdout, re.MULTILINE)
    assert re.search(rf"^rf +{value.iloc[0]:.3f} ±\S+ +{value.iloc[1]:.3f} ±\S+$", finished.stdout, re.MULTILINE)


def test_a_log_gets_plain_lines_and_no_librarys_chatter(finished):
    own = r"voices: |Cells: |Extracting \w+: |Training: |Sending the results to MLflow$"
    assert [line for line in finished.stderr.splitlines() if not re.match(own, line)] == []
    assert not re.search(r"\x1b|\r|(?i:\bray\b|tune_|warning)", finished.stdout + finished.stderr)


def test_report_rebuilds_the_same_curves_from_saved_predictions(finished, tmp_path):
    copy = Results(shutil.copytree(finished.results.folder, tmp_path / "copy")).files
    for path in (copy.curves, copy.figure, copy.report):
        path.unlink()
    shutil.rmtree(copy.state)
    voxtune("report", copy.root)
    for path in (copy.curves, copy.figure, copy.report):
        assert path.read_bytes() == (finished.results.folder / path.name).read_bytes()


def test_a_dry_run_of_the_saved_study_finds_everything_done(finished):
    folder = finished.results.folder
    plan = voxtune("run", folder / "study.yaml", "--out", folder, "--dry-run").stdout
    assert "Cells: 30 (30 done). Trials: 180 (180 done). Final models: 5 (5 done)." in plan


@pytest.mark.parametrize("method", METHODS)
def test_a_final_model_loads_in_mlflow_and_classifies_each_row_alone(finished, manifest, method):
    folder = finished.results.files.model("voices", method)
    rows = pd.read_csv(manifest).assign(path=lambda table: [str(manifest.parent / path) for path in table["path"]])
    model = mlflow.pyfunc.load_model(str(folder))
    predicted = model.predict(rows)
    assert list(predicted) == ["predicted", "p_dysphonic", "p_healthy"]
    pd.testing.assert_frame_equal(model.predict(rows[5:6]), predicted[5:6])
    assert not [path for path in folder.rglob("*") if path.suffix in (".pkl", ".pt", ".joblib")]
    if method == "acoustic-svm":
        assert (predicted["predicted"] == rows["label"]).mean() > 0.8


def test_a_final_model_hears_nothing_above_its_bandwidth(finished, manifest, tmp_path):
    samples, rate_hz = soundfile.read(manifest.parent / "audio/synthetic-000-0.wav")
    whistle = 0.1 * np.sin(2 * np.pi * 7700 * np.arange(len(samples)) / rate_hz) * np.hanning(len(samples))
    paths = [str(tmp_path / name) for name in ("plain.wav", "whistling.wav")]
    for path, sound in zip(paths, (samples, samples + whistle), strict=True):
        soundfile.write(path, sound, rate_hz, "FLOAT")
    model = mlflow.pyfunc.load_model(str(finished.results.files.model("voices", "acoustic-svm")))
    plain, whistling = model.predict(pd.DataFrame({"path": paths}))["p_healthy"]
    assert whistling == pytest.approx(plain, abs=1e-4)


def test_a_final_model_refuses_audio_below_its_bandwidth(finished, tmp_path):
    soundfile.write(tmp_path / "phone.wav", np.sin(np.arange(8000)), 8000)
    model = mlflow.pyfunc.load_model(str(finished.results.files.model("voices", "acoustic-svm")))
    with pytest.raises(InputError, match="sampled at 8000 Hz"):
        model.predict(pd.DataFrame({"path": [str(tmp_path / "phone.wav")]}))
