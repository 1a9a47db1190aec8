import gc
import itertools
import re
import shutil

import psutil
import pytest
import ray
from ray.tune.experiment import Trial

import voxtune
from support import commands
from support.in_process import plan_of
from support.studies import PLUGINS, SMALL_SPECTROGRAM, small_study, write_study
from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.pipeline.features import feature_tables
from voxtune.search import cluster, tuner
from voxtune.search.capacity import Capacity
from voxtune.search.extracting import RayWorkers
from voxtune.sources import Shipment

pytestmark = pytest.mark.slow
ONE_BUDGET = {"budgets": ["all"]}
TOKEN = cluster._TOKEN


@pytest.fixture(scope="module")
def address():
    """A cluster with one declared GPU, which needs no card."""
    variables = {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "PYTHONPATH": str(PLUGINS)}
    with cluster.environment(variables), cluster.connected(None, cpus=2):
        yield ray.get_runtime_context().gcs_address


def test_a_private_cluster_starts_no_process_that_it_has_no_use_for(address):
    lines = [" ".join(own.cmdline()[:3]) for own in psutil.Process().children() if own.status() != psutil.STATUS_ZOMBIE]
    assert any("gcs_server" in line for line in lines)
    assert not [line for line in lines if re.search(r"(monitor|dashboard)\.py", line)]


def test_a_joined_cluster_gives_a_share_of_its_gpu_to_methods_that_ask(address, manifest, tmp_path):
    study = small_study(manifest, ["wants-gpu", "demographics"], protocol=ONE_BUDGET, final_models=False)
    options = ["--out", tmp_path / "out", "--address", address]
    variables = {"RAY_AUTH_TOKEN": TOKEN, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    path = write_study(tmp_path / "study.yaml", study)
    imports = commands.voxtune("run", path, *options, PYTHONPROFILEIMPORTTIME="1", **variables).stderr.split()
    assert ("ray.tune" in imports, "mlflow" in imports) == (True, False), "only the tracking process needs MLflow"
    predictions = voxtune.load(tmp_path / "out").predictions
    assert predictions.query("method == 'wants-gpu'")["p_healthy"].tolist() == [1.0] * 48


def test_the_api_uses_the_callers_ray_and_marks_a_segment_split_everywhere(address, manifest, tmp_path):
    svm = {"method": "svm", "features": SMALL_SPECTROGRAM}
    study = small_study(manifest, [svm], protocol={"budgets": [60], "budget_unit": "segments", "split": "segment"})
    results = voxtune.run(study, tmp_path, progress=False)
    assert ray.is_initialized()
    assert results.splits.query("role == 'labelled'").groupby("fold")["segment"].count().tolist() == [60] * 3
    for table in (results.curves, results.predictions, results.segments, results.splits, results.trials):
        assert table["note"].str.contains("speakers overlap").all()
    for runs in commands.runs_by_kind(commands.embedded_client(tmp_path)).values():
        assert runs
        assert all("speakers overlap" in run.data.tags["mlflow.note.content"] for run in runs)
    assert "speakers overlap" in results.files.report.read_text()
    assert "speakers overlap" in commands.voxtune("report", tmp_path).stdout


def test_the_driver_lets_go_of_finished_trials(address, manifest, tmp_path, monkeypatch):
    alive, calls, forget = [], itertools.count(), tuner._forget_finished

    def counting(controller):
        forget(controller)
        if next(calls) % 20 == 0:
            gc.collect()
            alive.append(sum(type(own) is Trial for own in gc.get_objects()))

    monkeypatch.setattr(tuner, "_FORGET_AT", 1)  # so that none is left at the end
    monkeypatch.setattr(tuner, "_forget_finished", counting)
    results = voxtune.run(small_study(manifest, ["demographics"], trials=20), tmp_path, progress=False)
    assert len(results.trials) == 120
    assert len(alive) >= 6
    assert alive[-1] < alive[0] + 10


def test_a_request_that_no_node_can_meet_is_an_error_not_a_wait(address, manifest, tmp_path, probes):
    with pytest.raises(voxtune.VoxtuneError, match="needs 64 CPUs"):
        voxtune.run(small_study(manifest, ["greedy"]), tmp_path, progress=False)


def test_an_encoder_asks_for_the_gpu_and_gets_its_weights_from_the_driver(address, manifest, encoders, tmp_path):
    copy = shutil.copytree(encoders["whisper.model"], tmp_path / "encoder")
    plan = plan_of(small_study(manifest, [{"method": "probe", "features": {"model": str(copy)}}]))
    asked = []

    class Noting(RayWorkers):
        def run(self, batches, on_gpu):
            asked.append(on_gpu)
            shutil.rmtree(copy)
            return super().run(batches, on_gpu)

    ((_, table),) = feature_tables(
        plan.cells, Extraction(Cache(tmp_path / "cache"), Noting(Capacity(None, is_private=True), Shipment({})))
    )
    assert asked == [True]
    assert table.rows.shape == (48, 3 * 2 * 32)
