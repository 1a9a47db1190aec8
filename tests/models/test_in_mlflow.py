"""One real run with registered models, which then leave for other processes."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import voxtune
from support import commands
from support.studies import small_study, write_study
from support.tables import saved, voices
from voxtune.data.synthetic import write_corpus
from voxtune.tracking.orders import mlflow_environment

pytestmark = pytest.mark.slow
NO_PICKLE = "import sys; sys.addaudithook(lambda event, given: event == 'pickle.find_class' and sys.exit(str(given)))"


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("new"), speakers=4, seed=5)


@pytest.fixture(scope="module")
def results(manifest, new, encoders, tmp_path_factory):
    """The models of `new` have the training of its cells at the budget `all`."""
    folder = tmp_path_factory.mktemp("registered")
    methods = [{"method": "auto", "features": encoders}, "demographics", "session-logistic"]
    study = small_study(manifest, methods, protocol={"budgets": ["all"]})
    study["datasets"]["new"] = {"manifest": str(new), "train_on": "voices", "distinct_speakers": True}
    study["datasets"]["table"] = {"table": str(saved(voices(), folder / "t.csv"))}
    done = commands.voxtune("run", write_study(folder / "study.yaml", study), "--out", folder / "out", "--register")
    assert "Registered: models:/small-new-auto/1" in done.stderr
    return voxtune.load(folder / "out")


@pytest.fixture(scope="module")
def studied(results):
    return results.predictions.query("dataset == 'new' and method == 'auto'")["p_healthy"].to_numpy()


def files_of(manifest):
    return sorted(map(str, manifest.parent.glob("audio/*")))


def test_a_registered_model_gives_the_studys_probabilities_after_its_folder_has_moved(results, studied, new, tmp_path):
    copy = shutil.copytree(results.folder, tmp_path / "moved")
    hidden = results.files.mlflow_artifacts.rename(tmp_path / "hidden")
    try:
        uri = f"sqlite:///{copy / 'mlflow.db'}"
        printed = commands.voxtune("predict", "models:/small-new-auto/1", new, "--tracking-uri", uri).stdout
    finally:
        hidden.rename(results.files.mlflow_artifacts)
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed))["p_healthy"], studied, atol=1e-5)
    assert (
        "did not give" in commands.voxtune("predict", "models:/absent/1", new, "--tracking-uri", uri, status=2).stderr
    )


def test_only_a_new_model_makes_a_version_and_the_earlier_one_still_loads(results, new, tmp_path):
    copy = voxtune.load(shutil.copytree(results.folder, tmp_path / "copy"))
    copy.study["methods"][1]["params"]["c"] = 0.01
    copy.study["protocol"]["repeats"] = 2  # new parent runs, the same model
    said = commands.voxtune(
        "run", write_study(tmp_path / "study.yaml", copy.study), "--out", copy.folder, "--refresh"
    ).stderr
    assert "models:/small-new-auto/1" in said
    uri = f"sqlite:///{copy.files.mlflow_db}"
    first, second = (voxtune.predict(f"models:/small-new-demographics/{n}", new, tracking_uri=uri) for n in (1, 2))
    pd.testing.assert_frame_equal(first, voxtune.predict(results.files.model("new", "demographics"), new))
    assert not first.equals(second)


def test_mlflow_is_told_no_folder(results, all_files):
    runs = commands.runs_by_kind(commands.embedded_client(results.folder))
    sent = json.dumps([run.data.params for kind in runs.values() for run in kind])
    assert "whisper.model" in sent
    assert str(all_files) not in sent


def test_a_models_own_wheel_loads_it_in_a_fresh_process_without_pickle(results, studied, new, tmp_path):
    model = results.files.model("new", "auto")
    requirements = (model / "requirements.txt").read_text().split()
    assert {"torch", "transformers", "soxr", "mlflow"} <= {line.partition("==")[0] for line in requirements}
    assert not [line for line in requirements if line.startswith(("ray", "optuna"))]
    (wheel,) = (model / line for line in requirements if line.endswith(".whl"))
    shutil.unpack_archive(wheel, tmp_path, "zip")
    code = f"""import mlflow.pyfunc, transformers.modeling_utils, voxtune_trainables; {NO_PICKLE}
assert voxtune_trainables.__file__.startswith({str(tmp_path)!r})
print(mlflow.pyfunc.load_model(sys.argv[1]).predict({{"path": sys.argv[2:]}})["p_healthy"].tolist())"""
    command, offline = [sys.executable, "-c", code, model, *files_of(new)], {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=mlflow_environment() | offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(json.loads(done.stdout), studied, atol=1e-5)


def test_mlflow_serves_it_for_paths_and_for_uploaded_audio(results, studied, new):
    port, model = commands.free_port(), results.files.model("new", "auto")
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", model, "-p", port, "--env-manager", "local"]
    variables = mlflow_environment() | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    uploads = [{"audio": base64.b64encode(Path(file).read_bytes()).decode()} for file in files_of(new)]
    with commands.serving(command, port, env=variables, cwd=model.parents[2]) as url:

        def ask(body):
            headers = {"Content-Type": "application/json"}
            request = urllib.request.Request(f"{url}/invocations", json.dumps(body).encode(), headers)
            with urllib.request.urlopen(request, timeout=120) as reply:
                return [row["p_healthy"] for row in json.load(reply)["predictions"]]

        for records in (uploads, [{"path": file} for file in files_of(new)]):
            np.testing.assert_allclose(ask({"dataframe_records": records}), studied, atol=1e-5)
        np.testing.assert_allclose(ask({"inputs": {"audio": [row["audio"] for row in uploads]}}), studied, atol=1e-5)
        with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
            ask({"dataframe_records": [{"audio": "AAAA"}]})
        assert "use WAV, FLAC" in refusal.value.read().decode()


def test_the_signature_of_a_tables_model_names_its_columns_and_takes_whole_numbers_and_gaps(results):
    folder = results.files.model("table", "session-logistic")
    model, rows = mlflow.pyfunc.load_model(folder), voices(seed=1).assign(F2=1, F3=np.nan)
    assert model.metadata.get_input_schema().required_input_names() == ["F0", "F1", "F2", "F3", "F4", "speaker"]
    assert model.metadata.get_output_schema().input_names() == ["predicted", "p_healthy", "p_ill"]
    np.testing.assert_allclose(model.predict(rows)["p_ill"], voxtune.predict(folder, rows)["p_ill"])
