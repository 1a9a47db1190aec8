"""Real `ray up` and `ray submit` with the lab's launcher file, to a head and a worker over SSH."""

import getpass
import re
import shlex
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

import voxtune
from support import commands
from support.commands import environment, free_port, wait_until
from support.docs import ROOT
from support.sshd import listeners, machines, needs_sshd, processes_at_home_in, running
from support.studies import small_study, write_study

pytestmark = [pytest.mark.slow, needs_sshd]


@dataclass
class Lab:
    file: Path
    head: Path
    worker: Path
    env: dict

    def ray(self, command, *arguments, status=0):
        line = ["ray", command, self.file, *arguments]
        done = subprocess.run(
            line, input="", capture_output=True, text=True, cwd=ROOT, env=environment(**self.env), timeout=300
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def voxtune(self, *arguments, **options):
        return commands.voxtune(*arguments, **options, **self.env)

    def drivers(self):
        return set(running(processes_at_home_in(self.head), "-m voxtune run"))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The file as it is shipped, but for its addresses, ports and sizes, and with the libraries already installed."""
    folder, port = tmp_path_factory.mktemp("lab"), free_port()
    # Ray stays on loopback only at 127.0.0.1, so the autoscaler never hears from the worker's own address.
    variables = {"VOXTUNE_CACHE": str(folder / "cache"), "AUTOSCALER_HEARTBEAT_TIMEOUT_S": "3600"}
    with machines(["127.0.0.1", "127.0.0.2"], **variables) as (homes, key, env):
        config = yaml.safe_load((ROOT / "cluster/lab.yaml").read_text().replace("6379", str(port)))
        config["provider"] |= {"head_ip": "127.0.0.1", "worker_ips": ["127.0.0.2"]}
        config |= {"auth": {"ssh_user": getpass.getuser(), "ssh_private_key": str(key)}, "setup_commands": []}
        small = " --object-store-memory=300000000 --min-worker-port=0 --max-worker-port=0"
        small += " --dashboard-agent-listen-port=0 --num-gpus=0"
        config["head_start_ray_commands"][0] += f"{small} --num-cpus=0 --include-dashboard=false --dashboard-port=0"
        config["head_start_ray_commands"][0] += f" --ray-client-server-port={free_port()}"
        config["worker_start_ray_commands"][0] += f"{small} --num-cpus=1"
        lab = Lab(folder / "lab.yaml", *homes, env)
        lab.file.write_text(yaml.safe_dump(config))
        lab.ray("up", "--yes")
        wait_until(
            lambda: any("started" in log.read_text() for log in lab.worker.glob("voxtune-cluster/nodes/*/log")), 90
        )
        yield lab


def test_the_nodes_get_code_and_a_token_but_no_data_and_listen_on_loopback(lab):
    for home in (lab.head, lab.worker):
        assert (home / ".ray/auth_token").read_text() == Path(lab.env["HOME"], ".ray/auth_token").read_text()
        assert {path.name for path in (home / "voxtune-cluster/source").iterdir() if path.is_dir()} == {
            "platform",
            "trainables",
        }
    assert {address for address, _ in listeners(processes_at_home_in(lab.head.parent))} == {"127.0.0.1"}


def test_a_study_outlives_its_connection_stops_at_ctrl_c_resumes_and_is_collected(
    lab, own_study, notes, submitting, tmp_path
):
    study, out = own_study(), "runs/a 'b' $(touch c); d"
    (notes / "hold").touch()
    first, said = submitting(study, "--to", lab.file, "--out", out, **lab.env)
    wait_until(lambda: first.poll() is not None or (notes / "held").exists())
    assert first.poll() is None, said()
    for process in [*first.children(recursive=True), first]:
        process.kill()
    assert (drivers := lab.drivers())
    assert (notes / "driver").read_text().startswith(str(lab.head / "voxtune-cluster/parcels"))
    assert "has not finished" in lab.voxtune("collect", out, "--from", lab.file, cwd=tmp_path).stdout
    lab.voxtune("report", out, cwd=tmp_path)

    second, said = submitting(study, "--to", lab.file, "--out", out, **lab.env)
    wait_until(lambda: second.poll() is not None or "Training" in said())
    assert "running already" in said()
    assert lab.drivers() == drivers
    second.send_signal(signal.SIGINT)
    assert second.wait(60) == 130
    assert "Finished trials and checkpoints are kept" in said()
    assert not lab.drivers()

    (notes / "hold").unlink()
    study = shutil.move(study.parent, tmp_path / "moved") / study.name  # no cell may look stale for that
    done = lab.voxtune("submit", study, "--to", lab.file, "--out", out)
    assert re.search(r"Cells: 4 \([12] done\).*UAR per recording", done.stderr, re.DOTALL)
    hint = shlex.split(done.stdout.partition("To fetch the results: voxtune")[2])
    assert "Report: runs/" in lab.voxtune(*hint, cwd=tmp_path).stdout
    results = voxtune.load(tmp_path / out)
    assert results.curves.query("metric == 'auc' and budget == 'all'")["value"].min() > 0.7
    assert set(voxtune.plan(study, tmp_path / out)["status"]) == {"done"}
    assert not [*lab.head.glob("*.pyz"), *lab.head.glob("c"), *lab.head.glob("voxtune-cluster/c")]


def test_data_that_is_not_on_the_head_comes_back_as_bad_input(lab, own_study):
    done = lab.voxtune("submit", own_study(data="~/clinic/manifest.csv"), "--to", lab.file, status=2)
    assert f"{lab.head}/clinic/manifest.csv is not on the head" in done.stderr
    assert "ssh" not in done.stderr


def test_plain_ray_submit_runs_a_study_on_the_head_and_a_failed_cell_fails_it(lab, own_study, manifest, tmp_path):
    folder = shutil.copytree(own_study().parent, tmp_path / "plain")
    methods = ["acoustic-svm", "it's $mine.py:Fails"]
    write_study(folder / "study.yaml", small_study(manifest, methods, 1, {"folds": 2}, final_models=False))
    lab.ray("rsync-up", folder, "~/")
    said = lab.ray("submit", "cluster/submit.py", "--", "plain/study.yaml", "--workers", "1", status=1)
    assert "it cannot learn" in said
    assert "with status 1, and its output in runs/small" in said
    lab.voxtune("collect", "runs/small", "--from", lab.file, cwd=tmp_path)
    scores = voxtune.load(tmp_path / "runs/small").curves.query("metric == 'auc' and budget == 'all'")
    assert scores.query("method == 'acoustic-svm'")["value"].min() > 0.7
    assert scores.query("method == 'Fails'")["value"].isna().all()


def test_a_folder_on_the_head_that_is_no_run_is_not_downloaded(lab, tmp_path):
    done = lab.voxtune("collect", "source", "--from", lab.file, cwd=tmp_path, status=1)
    assert "voxtune-cluster/source on the head is no run's folder" in done.stderr
    assert not list((tmp_path / "runs").iterdir())


def test_a_cluster_that_is_not_up_is_named_as_such(lab, own_study, tmp_path):
    (down := tmp_path / "down.yaml").write_text(lab.file.read_text().replace("voxtune-lab", "voxtune-down"))
    done = lab.voxtune("submit", own_study(), "--to", down, status=1)
    assert f"Is the cluster up (`ray up {down}`)?" in done.stderr


def test_stopping_one_node_leaves_the_machines_other_rays(lab):
    def raylets(home):
        return running(processes_at_home_in(home), "raylet/raylet")

    (other,) = raylets(lab.worker)
    assert raylets(lab.head)
    lab.ray("exec", "bash ~/voxtune-cluster/node.sh stop")
    assert other.is_running()
    wait_until(lambda: not raylets(lab.head), 10)
