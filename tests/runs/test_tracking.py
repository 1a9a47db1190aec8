import hmac
import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing

import mlflow.pyfunc
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient
from sklearn.metrics import balanced_accuracy_score

from support.commands import embedded_client, free_port, runs_by_kind, serving, voxtune
from support.in_process import run_in_process
from support.studies import small_study, tiny_net, write_study
from support.tables import HOSTILE, aged, saved, table_study, voices
from voxtune import InputError, compare
from voxtune.folder.layout import Folder
from voxtune.tracking.orders import mlflow_environment
from voxtune.tracking.store import prepare_embedded


@pytest.fixture(scope="module")
def client(finished):
    return embedded_client(finished.results.folder)


def test_runs_nest_as_method_cell_and_trial(client):
    runs = runs_by_kind(client)
    for kind, parent_kind, each in (("cell", "method", 6), ("trial", "cell", 6)):
        parents = [run.data.tags["mlflow.parentRunId"] for run in runs[kind]]
        assert sorted(parents) == sorted([run.info.run_id for run in runs[parent_kind]] * each)
    assert len(runs["method"]) == 5


def test_a_parent_logs_its_curve_at_the_labelled_counts(finished, client):
    curves = finished.results.curves.query("level == 'recording' and metric == 'uar'")
    for run in runs_by_kind(client)["method"]:
        own = curves[curves["method"] == run.data.tags["method"]]
        logged = {point.step: point.value for point in client.get_metric_history(run.info.run_id, "uar")}
        assert logged == dict(zip([8, 16], own["value"], strict=True))


def test_a_cell_logs_its_chosen_parameters_and_test_scores(finished, client):
    for run in runs_by_kind(client)["cell"]:
        where = "method == '{method}' and budget == '{budget}' and fold == {fold}".format(**run.data.tags)
        rows, chosen = finished.results.predictions.query(where), finished.results.cells.query(where)["params"].item()
        assert run.data.metrics["test_uar"] == pytest.approx(balanced_accuracy_score(rows["label"], rows["predicted"]))
        assert run.data.params == {name: str(value) for name, value in json.loads(chosen).items()}


def test_trial_runs_written_straight_into_the_store_equal_those_that_mlflows_client_writes(finished, client, tmp_path):
    def described(client):
        runs = runs_by_kind(client)["trial"]
        return {
            run.data.tags["voxtune.key"]: (
                [getattr(run.info, name) for name in ("run_name", "status", "start_time", "end_time", "user_id")],
                run.info.artifact_uri.endswith(f"/{run.info.run_id}/artifacts"),
                run.data.tags | {"mlflow.parentRunId": ""},
                run.data.params,
                run.data.metrics,
                sorted(map(dict, client.get_metric_history(run.info.run_id, "inner_uar")), key=lambda m: m["step"]),
            )
            for run in runs
        }

    copy, uri = shutil.copytree(finished.results.folder, tmp_path / "copy"), f"sqlite:///{tmp_path}/other.db"
    voxtune("run", finished.study, "--out", copy, "--tracking-uri", uri, cwd=tmp_path)
    direct, through_client = described(client), described(MlflowClient(uri))
    assert len(direct) == 180
    assert direct == through_client


def test_a_store_from_the_cache_is_a_migrated_one_and_names_no_other_folder(tmp_path, monkeypatch):
    def schema(path):
        with closing(sqlite3.connect(path)) as db:
            return db.execute("SELECT type, name FROM sqlite_master ORDER BY name").fetchall()

    monkeypatch.setenv("VOXTUNE_CACHE", str(tmp_path / "cache"))
    for name in ("clinic-one", "clinic-two"):
        (folder := tmp_path / name).mkdir()
        monkeypatch.chdir(folder)
        prepare_embedded(Folder(folder))
        assert [own.name for own in embedded_client(folder).search_experiments()] == ["Default"]
    assert b"clinic-one" not in (folder / "mlflow.db").read_bytes()
    embedded_client(tmp_path).search_experiments()
    assert schema(folder / "mlflow.db") == schema(tmp_path / "mlflow.db")


def test_a_parent_links_a_model_that_loads(client):
    (parent,) = [run for run in runs_by_kind(client)["method"] if run.data.tags["method"] == "demographics"]
    (output,) = client.get_run(parent.info.run_id).outputs.model_outputs
    model = mlflow.pyfunc.load_model(client.get_logged_model(output.model_id).artifact_location)
    assert model.predict(pd.DataFrame({"age": [60], "sex": ["f"]})).shape == (1, 3)


def test_what_leaves_the_study_leaves_mlflow(finished, tmp_path):
    copy, study = (
        shutil.copytree(finished.results.folder, tmp_path / "copy"),
        yaml.safe_load(finished.study.read_text()),
    )
    study["methods"], study["protocol"]["budgets"] = ["demographics"], ["all"]
    voxtune("run", write_study(tmp_path / "study.yaml", study), "--out", copy)
    client = embedded_client(copy)
    runs = runs_by_kind(client)
    assert {kind: len(own) for kind, own in runs.items()} == {"method": 1, "cell": 3, "trial": 18, "summary": 1}
    (parent,) = runs["method"]
    assert {run.data.tags["mlflow.parentRunId"] for run in runs["cell"]} == {parent.info.run_id}
    assert [point.step for point in client.get_metric_history(parent.info.run_id, "uar")] == [16]
    assert [m.model_uri for m in client.search_logged_models([parent.info.experiment_id])] == [
        parent.data.tags["model"]
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    options = ["--backend-store-uri=sqlite:///server.db", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    with serving(
        [sys.executable, "-m", "mlflow", "server", *options], port, cwd=folder, env=mlflow_environment()
    ) as url:
        yield url, folder


@pytest.mark.slow
def test_a_server_gets_no_path_speaker_or_training_row_unless_the_study_says_so(finished, manifest, server, tmp_path):
    (url, store), copy = server, shutil.copytree(finished.results.folder, tmp_path / "copy")
    study = yaml.safe_load(finished.study.read_text()) | {"tracking": {"trial_runs": False}}
    said = voxtune("run", write_study(tmp_path / "study.yaml", study), "--out", copy, MLFLOW_TRACKING_URI=url).stderr

    def methods_with_models():
        parents = runs_by_kind(MlflowClient(url))["method"]
        return {run.data.tags["method"] for run in parents if run.data.tags["model"].startswith("models:/")}

    runs = runs_by_kind(MlflowClient(url))
    assert {kind: len(own) for kind, own in runs.items()} == {"method": 5, "cell": 30, "trial": 0, "summary": 1}
    assert re.findall(r"model of (\S+) on voices contains training rows", said) == ["acoustic-svm", "svm"]
    assert methods_with_models() == {"demographics", "rf", "cnn"}
    (sent,) = map(pd.read_parquet, store.rglob("predictions.parquet"))
    assert (len(sent), sent["speaker"].nunique(), sent["item"].nunique()) == (480, 24, 48)
    key = json.loads((copy / "voxtune.json").read_text())["secret"]
    assert hmac.new(key.encode(), b"speaker:synthetic-000", "sha256").hexdigest()[:24] in set(sent["speaker"])
    for content in [sent.to_csv().encode(), *(path.read_bytes() for path in store.rglob("*") if path.is_file())]:
        for private in (key, "synthetic-0", ".wav", str(manifest.parent), str(copy), str(finished.results.folder)):
            assert private.encode() not in content

    study["tracking"]["upload_training_data"] = True
    voxtune("run", write_study(tmp_path / "study.yaml", study), "--out", copy, "--tracking-uri", url)
    assert len(methods_with_models()) == 5


@pytest.mark.slow
def test_runs_of_two_folders_are_compared_from_the_server(manifest, server, tmp_path):
    client, ids = MlflowClient(server[0]), {}
    for name, gamma_scale in (("good", 1), ("100% $bad_'", 1e4)):
        methods = [{"method": "acoustic-svm", "params": {"gamma_scale": gamma_scale}}, "demographics"]
        study = small_study(manifest, methods, protocol={"permutations": 1}, name="a_b", final_models=False)
        run_in_process(study, tmp_path / name)
        path = write_study(tmp_path / "study.yaml", study)
        voxtune("run", path, "--out", tmp_path / name, "--tracking-uri", server[0])
        runs = runs_by_kind(client, "a_b")
        ids[name] = {run.info.run_name: run.info.run_id for run in reversed(runs["summary"] + runs["method"])}
    good, bad = ids.values()
    assert set(good) == {"summary", "acoustic-svm on voices", "demographics on voices"}
    said = voxtune(
        "compare", f"runs:/{good['summary']}", bad["summary"], status=3, MLFLOW_TRACKING_URI=server[0]
    ).stdout
    assert said == voxtune("compare", *(tmp_path / name for name in ids), status=3).stdout
    one_method = compare(tmp_path / "good", bad["demographics on voices"], tracking_uri=server[0])
    assert one_method[["method", "difference"]].to_numpy().tolist() == [["demographics", 0]] * 3
    with pytest.raises(InputError, match="MLflow did not give runs:/000"):
        compare("0" * 32, good["summary"], tracking_uri=server[0])


@pytest.mark.slow
def test_labels_and_tasks_stay_text_on_a_server(server, tmp_path, monkeypatch):
    table = aged(voices(24, 4)).assign(task=HOSTILE * 24).replace({"ill": HOSTILE[1], "healthy": HOSTILE[2]})
    study = table_study(saved(table, tmp_path / "table.csv"), name="odd_labels", tracking={"register_models": True})
    run_in_process(study, tmp_path / "out")
    voxtune("run", write_study(tmp_path / "study.yaml", study), "--out", tmp_path / "out", "--tracking-uri", server[0])
    (summary,) = runs_by_kind(MlflowClient(server[0]), "odd_labels")["summary"]
    assert set(compare(tmp_path / "out", summary.info.run_id, tracking_uri=server[0])["difference"]) == {0}
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server[0])
    model = mlflow.pyfunc.load_model("models:/odd_labels-voices-logistic/1")
    assert set(model.predict(table.filter(like="F"))["predicted"]) == set(HOSTILE[1:3])


def test_a_server_that_is_down_stops_the_run_before_any_training(manifest, tmp_path):
    study, url = (
        write_study(tmp_path / "study.yaml", small_study(manifest)),
        f"http://me:hunter2@127.0.0.1:{free_port()}",
    )
    done = voxtune("run", study, "--out", tmp_path / "out", "--tracking-uri", url, status=1)
    assert "cannot be used" in done.stderr
    assert "Training" not in done.stderr
    assert "hunter2" not in done.stderr
    assert not (tmp_path / "out").exists(), "so no log holds it either"


@pytest.mark.slow
def test_a_server_gets_real_spectrograms_only_if_the_study_says_so(manifest, server, tmp_path):
    study = small_study(manifest, [tiny_net("sgan")], protocol={"folds": 2, "budgets": [4]}, name="pictured")
    run_in_process(study, tmp_path / "out")
    client = MlflowClient(server[0])
    for allowed in (False, True):
        path = write_study(tmp_path / "study.yaml", study | {"tracking": {"upload_training_data": allowed}})
        said = voxtune("run", path, "--out", tmp_path / "out", "--tracking-uri", server[0]).stderr
        (parent,) = runs_by_kind(client, "pictured")["method"]
        sent = [artifact.path for artifact in client.list_artifacts(parent.info.run_id, "pictures")]
        assert "pictures/losses.png" in sent
        assert ("pictures/spectrograms.png" in sent, "shows real spectrograms" in said) == (allowed, not allowed)
