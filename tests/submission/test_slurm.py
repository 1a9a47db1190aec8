"""The sbatch script with real Ray nodes, under stand-ins for SLURM's commands."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import voxtune
from support.commands import environment, wait_until
from support.docs import ROOT
from support.slurm import allocation
from support.sshd import listeners, running

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]


@contextmanager
def job(folder, *arguments, nodes=1, **variables):
    """Its output is in slurm.out."""
    variables = allocation(folder, nodes, cpus=1, gpus=1, megabytes=1000) | variables
    with (folder / "slurm.out").open("w") as log:
        command = ["bash", ROOT / "cluster/slurm.sbatch", *arguments]
        script = psutil.Popen(command, cwd=folder, stdout=log, stderr=log, env=environment(**variables))
    try:
        yield script
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*script.children(recursive=True), script]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_it_keeps_to_its_allocation_requeues_when_time_runs_out_and_resumes(own_study, notes, tmp_path):
    study, output = own_study(), tmp_path / "slurm.out"
    (notes / "hold").touch()
    with job(tmp_path, study, nodes=2) as script:
        wait_until(lambda: script.poll() is not None or (notes / "held").exists())
        assert script.poll() is None, output.read_text()
        family = script.children(recursive=True)
        raylets = running(family, "raylet/raylet")
        assert len(raylets) == 2
        for raylet in raylets:
            resources = re.search(r"--static_resource_list=(\S+)", " ".join(raylet.cmdline()))[1].split(",")
            held = dict(zip(resources[::2], map(float, resources[1::2]), strict=True))
            assert (held["CPU"], held["GPU"], held["memory"] + held["object_store_memory"]) == (1, 1, 1000 * 2**20)
        (token,) = {raylet.environ()["RAY_AUTH_TOKEN"] for raylet in raylets}
        assert len(token) == 64
        assert not running(family, token)
        addresses, ports = map(set, zip(*listeners(family), strict=True))
        assert addresses == {"127.0.0.1"}
        assert not ports & {6379, 8265, 10001, 10002, 52365}  # Ray's usual ones, which another job may hold
        folders = [Path(name) for name in re.findall(r" MB, in (\S+)", output.read_text())]
        assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700, 0o700]

        script.send_signal(signal.SIGUSR1)
        assert script.wait(120) == 130, output.read_text()
    assert (tmp_path / "scontrol.log").read_text() == "requeue 7\n"
    assert token not in output.read_text()
    assert not any(folder.exists() for folder in folders)
    wait_until(lambda: not running(family, "ray"), 30)

    (notes / "hold").unlink()
    with job(tmp_path, study, SLURM_RESTART_COUNT="1") as script:
        assert script.wait(300) == 0, output.read_text()
    assert re.search(r"Cells: 4 \([12] done\)", output.read_text())
    assert (tmp_path / "scontrol.log").read_text() == "requeue 7\n"
    assert (
        voxtune.load(tmp_path / "runs/small").curves.query("metric == 'auc' and budget == 'all'")["value"].min() > 0.7
    )


def test_bad_input_is_the_jobs_status_and_is_not_requeued(tmp_path):
    with job(tmp_path, "absent.yaml") as script:
        assert script.wait(120) == 2
    assert "absent.yaml" in (tmp_path / "slurm.out").read_text()
    assert not (tmp_path / "scontrol.log").exists()


def test_a_node_whose_ray_does_not_start_fails_the_job_with_rays_reason(tmp_path):
    with job(tmp_path, "study.yaml", SLURM_MEM_PER_NODE="1") as script:
        assert script.wait(120) == 1
    said = (tmp_path / "slurm.out").read_text()
    assert "Ray started on 0 of 1 nodes" in said
    assert "object store memory" in said


def test_it_refuses_to_run_outside_a_job():
    done = subprocess.run(["bash", ROOT / "cluster/slurm.sbatch", "study.yaml"], capture_output=True, text=True, env={})
    assert (done.returncode, done.stderr) == (2, "Error: submit this with sbatch\n")
