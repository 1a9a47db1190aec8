"""The nightly schedules pass their validators, and give command lines that voxtune takes."""

import configparser
import os
import shlex
import shutil
import subprocess

import pytest
import typer.main
import yaml

from support.docs import ROOT
from voxtune.cli.app import app
from voxtune.nights.suite import load_suite
from voxtune.study.overrides import configure_methods

KUBERNETES, SYSTEMD = (ROOT / "infra" / "nightly" / name for name in ("kubernetes", "systemd"))
WORKFLOW = ROOT / "infra" / "nightly" / "github" / "nightly.yml"


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)} on PATH")


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def parsed(words):
    """By the real command, which raises on what it does not know."""
    assert words[:2] == ["voxtune", "nightly"]
    return typer.main.get_command(app).commands["nightly"].make_context("nightly", words[2:]).params


def service():
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(SYSTEMD / "voxtune-nightly.service")
    return unit["Service"]


@needs("kustomize")
def test_the_cronjob_builds_with_its_suite_and_volume_and_never_overlaps_or_retries_a_verdict():
    built = {own["kind"]: own for own in yaml.safe_load_all(output_of("kustomize", "build", KUBERNETES))}
    assert set(built) == {"CronJob", "ConfigMap", "PersistentVolumeClaim"}  # and so no Secret
    cron = built["CronJob"]["spec"]
    job = cron["jobTemplate"]["spec"]
    pod = job["template"]["spec"]
    assert (cron["concurrencyPolicy"], job["backoffLimit"], pod["restartPolicy"]) == ("Forbid", 0, "Never")
    volumes = {own["name"]: own for own in pod["volumes"]}
    assert volumes["suite"]["configMap"]["name"] == built["ConfigMap"]["metadata"]["name"]
    assert volumes["data"]["persistentVolumeClaim"]["claimName"] == built["PersistentVolumeClaim"]["metadata"]["name"]


def test_the_cronjobs_command_reads_the_suite_and_writes_to_the_volume():
    cron = yaml.safe_load((KUBERNETES / "cronjob.yaml").read_text())
    (container,) = cron["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    options, mounts = parsed(container["command"]), {own["name"]: own["mountPath"] for own in container["volumeMounts"]}
    assert [*options["studies"]] == [mounts["suite"]]
    assert options["root"].startswith(f"{mounts['data']}/")
    assert configure_methods(load_suite("nightly", [KUBERNETES / "clinic.yaml"], models=False).studies["clinic"])


@needs("systemd-analyze")
def test_systemd_finds_nothing_wrong_with_the_units():
    """It only warns of a misspelt setting, with status 0."""
    assert "voxtune" not in output_of("systemd-analyze", "verify", *SYSTEMD.iterdir())


def test_the_services_command_writes_only_where_it_may_and_is_not_retried():
    unit = service()
    options = parsed(shlex.split(unit["ExecStart"])[1:])
    assert options["root"].startswith(f"/var/lib/{unit['StateDirectory']}/")
    assert (unit["Type"], unit["Restart"], unit["ProtectSystem"]) == ("oneshot", "no", "strict")


@needs("actionlint", "shellcheck")
def test_the_workflow_and_its_scripts_pass_actionlint_and_shellcheck():
    assert output_of("actionlint", f"-shellcheck={shutil.which('shellcheck')}", WORKFLOW) == ""


def test_the_workflows_step_needs_a_server_and_fails_with_the_nights_status(tmp_path):
    """A script that prints its arguments and finds a regression stands in the place of the installed command."""
    workflow = yaml.safe_load(WORKFLOW.read_text())
    assert (workflow["permissions"], workflow["concurrency"]["cancel-in-progress"]) == ({"contents": "read"}, False)
    (step,) = [step for step in workflow["jobs"]["night"]["steps"] if "env" in step]
    (installed := tmp_path / ".venv" / "bin" / "voxtune").parent.mkdir(parents=True)
    installed.write_text('#!/bin/sh\nprintf "%s\\n" voxtune "$@"\nexit 3\n')
    installed.chmod(0o755)

    def run(server):
        variables = os.environ | {"MLFLOW_TRACKING_URI": server, "RUNNER_TEMP": "/a temp"}
        return subprocess.run(["bash", "-ec", step["run"]], capture_output=True, text=True, cwd=tmp_path, env=variables)

    assert (run("").stdout, run("").returncode != 0) == ("", True)
    done = run("http://127.0.0.1:9")
    assert done.returncode == 3
    assert parsed(done.stdout.splitlines())["root"] == "/a temp/nights"
