import mlflow.pyfunc
import pandas as pd

import voxtune
from support import commands
from support.studies import write_study
from support.tables import SHORT_DDSLEM, saved, table_study, voices


def test_a_table_runs_beside_audio_and_is_tracked_like_it(manifest, tmp_path):
    table = saved(voices(distance=3.0), tmp_path / "table.csv")
    methods = [{"method": "ddslem", "params": SHORT_DDSLEM}, "session-logistic", "acoustic-svm"]
    study = table_study(table, methods, trials=3)
    study["datasets"]["audio"] = {"manifest": str(manifest)}
    done = commands.voxtune("run", write_study(tmp_path / "study.yaml", study), "--out", tmp_path / "out")
    assert "voices: the features are these 5 columns: F0, F1, F2, F3, F4" in done.stderr
    assert "session-logistic (whole session)" in done.stdout

    results = voxtune.load(tmp_path / "out")
    roles = results.splits.query("budget == '8'").groupby(["dataset", "fold"])["role"].value_counts().unstack()
    pd.testing.assert_frame_equal(roles.loc["voices"], roles.loc["audio"])
    client = commands.embedded_client(results.folder)
    parents = {run.info.run_name: run for run in commands.runs_by_kind(client)["method"]}
    assert len(parents) == 5
    assert parents["session-logistic on voices"].data.params["per_session"] == "True"
    curve = client.get_metric_history(parents["ddslem on voices"].info.run_id, "uar")
    assert sorted(point.step for point in curve) == [8, 16]

    new = voices(distance=3.0, seed=1)
    predicted = mlflow.pyfunc.load_model(str(results.files.model("voices", "ddslem"))).predict(new)
    assert (predicted["predicted"] == new["label"]).mean() > 0.8


def test_an_import_of_an_unknown_kind_exits_with_2(tmp_path):
    done = commands.voxtune("import", "saker", tmp_path, "--out", tmp_path / "out", status=2)
    assert "did you mean 'sakar'" in done.stderr
