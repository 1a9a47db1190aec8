import shutil

import pytest

from support.commands import embedded_client, runs_by_kind, voxtune
from support.studies import small_study, write_study
from voxtune import Results

FAILING = {("raises", "all"), ("dies", "all")}


@pytest.fixture(scope="module")
def failed(manifest, tmp_path_factory):
    """Two methods fail at the budget `all`: one raises, and one kills its worker. The third loses one worker."""
    folder = tmp_path_factory.mktemp("failed")
    study = small_study(manifest, ["raises", "dies", "preempted"], protocol={"folds": 2}, final_models=False)
    done = voxtune(
        "run", write_study(folder / "study.yaml", study), "--out", folder / "out", status=1, PROBES_FOLDER=folder
    )
    return Results(folder / "out"), done


def test_a_method_that_raises_or_kills_its_worker_fails_only_its_own_cells(failed):
    results, done = failed
    for cell in results.cells.itertuples():
        assert cell.status == ("failed" if (cell.method, cell.budget) in FAILING else "ok")
    assert len(results.cells) == 12
    assert (results.folder.parent / "preempted").exists()
    assert "voices / raises (budget all, repeat 0, fold 1): RuntimeError: a secret" in done.stderr
    assert "voices / dies (budget all, repeat 0, fold 0): WorkerDied" in done.stderr


def test_a_failed_point_is_left_empty(failed):
    for point in failed[0].curves.query("metric == 'uar'").itertuples():
        is_failing = (point.method, point.budget) in FAILING
        assert (point.value != point.value, point.status == "failed") == (is_failing, is_failing)


def test_mlflow_gets_the_failure_but_not_its_text(failed):
    folder = failed[0].folder
    runs = runs_by_kind(embedded_client(folder))
    assert {run.data.tags["method"] for run in runs["method"] if run.info.status == "FAILED"} == {"raises", "dies"}
    assert {run.data.tags.get("error") for run in runs["cell"]} == {None, "RuntimeError", "WorkerDied"}
    for path in [folder / "mlflow.db", *(folder / "mlflow-artifacts").rglob("*.html")]:
        assert b"a secret" not in path.read_bytes()


def test_running_again_retries_the_failed_cells(failed, tmp_path):
    copy = shutil.copytree(failed[0].folder, tmp_path / "copy")
    assert "Cells: 12 (8 done)" in voxtune("run", copy / "study.yaml", "--out", copy, PROBES_MENDED="1").stderr
    runs = runs_by_kind(embedded_client(copy))
    assert [run.info.status for run in runs["method"] + runs["cell"]] == ["FINISHED"] * 15
