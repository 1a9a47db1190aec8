"""Real `ray job submit`, with the results coming back through S3."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import voxtune
from support import commands
from support.commands import environment, free_port, wait_until
from support.docs import example
from support.ray_nodes import ray_cluster
from support.s3 import BUCKET, seaweedfs
from support.sshd import running
from support.studies import small_study, write_study

pytestmark = pytest.mark.slow
needs_s3 = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")


@pytest.fixture(scope="module")
def s3_settings(tmp_path_factory):
    with ExitStack() as stack:
        yield stack.enter_context(seaweedfs(tmp_path_factory.mktemp("s3")))[1] if shutil.which("weed") else {}


@pytest.fixture(scope="module")
def cluster(s3_settings):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with ray_cluster(cpus=1, dashboard=True, PATH=path, **s3_settings) as cluster:
        yield cluster


def submit(cluster, *arguments, status=0, **variables):
    return commands.voxtune("submit", *arguments, "--to", cluster.jobs_url, status=status, **cluster.env | variables)


def jobs(cluster):
    command = [sys.executable, "-m", "ray.scripts.scripts", "job", "list", "--address", cluster.jobs_url]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=environment(**cluster.env)).stdout


@needs_s3
def test_a_file_and_a_package_run_to_their_curves_and_come_back(cluster, s3_settings, own_study, manifest, tmp_path):
    files = {
        "my_package/__init__.py": "",
        "my_package/centroid.py": example("extending.md", "python"),
        "my_package-0.dist-info/METADATA": "Name: my-package\nVersion: 0",
        "my_package-0.dist-info/entry_points.txt": "[voxtune.methods]\ncentroid = my_package.centroid:NearestCentroid",
    }
    for name, text in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)
    study = small_study(manifest, ["it's $mine.py:Watched", "centroid"], protocol={"folds": 2, "budgets": ["all"]})
    study, out = write_study(own_study(), study), f"s3://{BUCKET}/runs/it's $mine"
    done = submit(cluster, study, "--out", out, PYTHONPATH=str(tmp_path / "site"))
    hint = shlex.split(done.stdout.partition("To fetch the results: voxtune")[2])
    assert hint == ["collect", out]
    commands.voxtune(*hint, cwd=tmp_path, **s3_settings)
    results = voxtune.load(tmp_path / "runs/it's $mine")
    scores = results.curves.query("metric == 'auc'").groupby("method")["value"].min()
    assert sorted(scores[scores > 0.7].index) == ["Watched", "centroid"]
    assert len(voxtune.predict(results.files.model("voices", "Watched"), manifest, progress=False)) == 48
    record = jobs(cluster)
    assert "SUCCEEDED" in record
    for secret in (cluster.env["RAY_AUTH_TOKEN"], s3_settings["AWS_SECRET_ACCESS_KEY"]):
        assert secret not in record + done.stdout + done.stderr


def test_a_failed_cell_fails_the_job_and_bad_input_keeps_its_own_status(cluster, own_study):
    assert "it cannot learn" in submit(cluster, own_study("Fails"), "--out", "runs/failing", status=1).stderr
    assert (cluster.folder / "voxtune-cluster/runs/failing/cells.parquet").exists()
    assert "FAILED" in jobs(cluster)
    done = submit(cluster, "/no/such/manifest.csv", "--method", "acoustic-svm", status=2)
    assert done.stderr.count("/no/such/manifest.csv is not on the head") == 1
    assert not done.stdout


def test_a_detached_job_is_followed_by_the_same_command_and_stopped_by_ctrl_c(cluster, own_study, notes, submitting):
    (notes / "hold").touch()
    assert "ray job logs" in submit(cluster, own_study(), "--out", "runs/stopped", "--detach").stderr
    wait_until((notes / "held").exists)
    process, said = submitting(own_study(), "--to", cluster.jobs_url, "--out", "runs/stopped", **cluster.env)
    wait_until(lambda: process.poll() is not None or "Training" in said())
    assert "running already" in said()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130, said()
    assert "STOPPED" in jobs(cluster)
    wait_until(lambda: not running(cluster.nodes[0].process.children(recursive=True), "voxtune run"), 60)


def test_a_wrong_token_or_address_is_named(cluster, own_study):
    assert "Authentication" in submit(cluster, own_study(), status=1, RAY_AUTH_TOKEN="0" * 64).stderr
    dead = f"http://127.0.0.1:{free_port()}"
    done = commands.voxtune("submit", own_study(), "--to", dead, status=1, **cluster.env, RAY_ADDRESS=cluster.jobs_url)
    assert f"Failed to connect to Ray at address: {dead}" in done.stderr
