"""The files of cluster/, under their own validators."""

import re
import shutil
import subprocess

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

from support.docs import ROOT
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods
from voxtune.submission.terms import BASE

CLUSTER = ROOT / "cluster"


def launcher(name):
    return prepare_config(yaml.safe_load((CLUSTER / name).read_text()))


@pytest.mark.parametrize("name", ["lab.yaml", "aws.yaml"])
def test_a_launcher_file_is_valid_closed_and_syncs_only_code(name):
    validate_config(config := launcher(name))
    assert config["auth_mode"] == "token"
    (head,), (worker,) = config["head_start_ray_commands"], config["worker_start_ray_commands"]
    assert "--dashboard-host=127.0.0.1" in head
    assert "--disable-usage-stats" in head
    assert "ray stop" not in head + worker + (CLUSTER / "node.sh").read_text()
    for remote, local in config["file_mounts"].items():
        assert remote.startswith(f"~/{BASE}/")
        assert (ROOT / local).is_file() or (ROOT / local / "__init__.py").is_file()


def test_on_aws_the_head_is_on_demand_and_workers_start_from_zero():
    config = launcher("aws.yaml")
    kinds = config["available_node_types"]
    assert "InstanceMarketOptions" not in kinds[config["head_node_type"]]["node_config"]
    assert all(kind["min_workers"] == 0 and kind["resources"]["CPU"] for kind in kinds.values())
    assert kinds["gpu-spot"]["resources"]["GPU"] == 1
    assert kinds["gpu-spot"]["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert "security_group" not in config["provider"]  # its rules can only open more


@pytest.mark.skipif(not shutil.which("kustomize"), reason="needs kustomize")
def test_the_rayjob_builds_with_its_study_and_the_tested_ray():
    built = subprocess.run(["kustomize", "build", CLUSTER / "kuberay"], capture_output=True, text=True, check=True)
    objects = {own["kind"]: own for own in yaml.safe_load_all(built.stdout)}
    spec = objects["RayJob"]["spec"]["rayClusterSpec"]
    assert spec["rayVersion"] == re.search(r"^ray==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)[1]
    assert spec["authOptions"] == {"mode": "token"}
    head, *workers = (group["template"]["spec"] for group in [spec["headGroupSpec"], *spec["workerGroupSpecs"]])
    assert head["volumes"][0]["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    assert len({pod["containers"][0]["image"] for pod in [head, *workers]} - {"voxtune"}) == 1
    assert not any("envFrom" in pod["containers"][0] for pod in workers)
    assert list(objects["ConfigMap"]["data"]) == ["study.yaml"]
    assert configure_methods(load_study(CLUSTER / "kuberay/study.yaml"))


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_the_scripts_pass_shellcheck():
    done = subprocess.run(["shellcheck", "node.sh", "slurm.sbatch"], cwd=CLUSTER, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
