"""Whatever happens, a study ends with the numbers of an undisturbed run, and MLflow has each of its runs once."""

import os
import secrets
import shlex
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from support.commands import free_port, runs_by_kind, voxtune, wait_until
from support.ray_nodes import OWN_MOUNTS, needs_own_mounts
from support.server import mlflow_stack, needs_stack, script
from support.studies import assert_same_numbers
from support.watched import started, traced_study
from voxtune import Results
from voxtune.data.places import place_of
from voxtune.folder.transfer import download

pytestmark = [pytest.mark.slow, needs_own_mounts, needs_stack]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with mlflow_stack(tmp_path_factory.mktemp("servers")) as own:
        yield own


@pytest.fixture
def study(head, stack, manifest, undisturbed, tmp_path):
    class Study:
        name, out = secrets.token_hex(4), tmp_path / "out"
        path = traced_study(manifest, tmp_path, name=name, tracking={"upload_training_data": True})

        def start(self, **options):
            variables = head.env | stack.env | stack.s3_env | options
            return started(self.path, "--out", self.out, "--address", head.address, **variables)

        def assert_whole(self, folder=None):
            assert_same_numbers(Results(folder or self.out), undisturbed)
            runs = runs_by_kind(client := stack.client(), self.name)
            assert {kind: len(own) for kind, own in runs.items()} == {
                "method": 2,
                "cell": 12,
                "trial": 48,
                "summary": 1,
            }
            runs = [run for own in runs.values() for run in own]
            assert {run.info.status for run in runs} == {"FINISHED"}
            assert max(Counter(run.data.tags["voxtune.key"] for run in runs).values()) == 1
            assert len(client.search_logged_models([runs[0].info.experiment_id])) == 2

    return Study()


def on_worker(notes):
    return [note for note in notes if note["node"] == "worker"]


def test_a_worker_process_is_killed(study, worker, trace):
    with study.start() as run:
        os.kill(on_worker(trace.hold_after(20, on_worker))[0]["pid"], signal.SIGKILL)
        trace.release()
        run.ends()
    study.assert_whole()


def test_nodes_are_removed_under_the_same_jobs_again_and_again(study, head, trace):
    """The head's slots are held throughout, so the jobs of each lost node go to the next."""
    node = head.add_worker()
    try:
        with study.start() as run:
            trace.hold_after(20, lambda held: len(held) == 4)
            for remove in ("kill", "stop"):
                lost = {note["pid"] for note in trace.notes("held")}
                getattr(node, remove)()
                node = head.add_worker()
                wait_until(lambda lost=lost: {note["pid"] for note in on_worker(trace.notes("held"))} - lost)
            node.kill()
            trace.release()
            run.ends()
    finally:
        node.stop()
    study.assert_whole()


def test_the_driver_is_killed_and_restarted(study, worker, trace):
    with study.start() as run:
        trace.hold_after(40)
        run.process.kill()
    trace.release()
    with study.start() as run:
        run.ends()
    study.assert_whole()


def test_a_new_head_resumes_from_s3(study, stack, worker, trace, tmp_path, monkeypatch):
    study.out = f"s3://{stack.bucket}/{study.name}"

    def saved_at():
        return stack.s3_client.head_object(Bucket=stack.bucket, Key=f"{study.name}/state/ledger.db")["ETag"]

    with study.start(VOXTUNE_CACHE=str(tmp_path / "old-head")) as run:
        trace.hold_after(60, lambda held: len(held) == 4)
        first = saved_at()
        with suppress(AssertionError):  # it may have been saved just now
            wait_until(lambda: saved_at() != first, seconds=30)
        variables = stack.s3_env | {"VOXTUNE_CACHE": str(tmp_path / "new-head")}
        assert (
            "another voxtune is running" in voxtune("run", study.path, "--out", study.out, status=2, **variables).stderr
        )
        run.kill_with_children()
    trace.clear()
    with study.start(VOXTUNE_CACHE=str(tmp_path / "new-head")) as run:
        assert f"Saved to {study.out}" in run.ends()
    assert len(trace.notes()) < 14 * (4 * 3 + 1) - 30, "saved trials are not run again"
    for name, value in stack.s3_env.items():
        monkeypatch.setenv(name, value)
    download(place_of(study.out), tmp_path / "copy")
    study.assert_whole(tmp_path / "copy")


def test_training_goes_on_while_mlflow_is_down_for_a_minute(study, stack, worker, trace):
    with study.start() as run:
        trace.hold_after(40)
        stack.stop_mlflow()
        stopped = time.monotonic()
        try:
            time.sleep(30)  # the run waits a minute at its end, and the server takes some of that to start
            trace.release()
            wait_until(lambda: "MLflow does not answer" in run.said)
            assert "Training: done" in run.said
            time.sleep(max(0, stopped + 60 - time.monotonic()))
        finally:
            stack.start_mlflow()
        run.ends()
    study.assert_whole()


def test_one_command_uploads_a_run_that_ended_while_mlflow_was_down(study, stack, worker, trace, undisturbed):
    with study.start() as run:
        trace.hold_after(40)
        stack.stop_mlflow()
        try:
            trace.release()
            command = shlex.split(run.ends(status=1).rpartition("To send the rest, run voxtune")[2])
        finally:
            stack.start_mlflow()
    assert_same_numbers(Results(study.out), undisturbed)
    study.path.with_name("traced.py").unlink()
    voxtune(*command, **stack.env)
    study.assert_whole()


def test_the_disk_fills_and_is_freed(study, worker, trace, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=64m none "$0"; echo; exec cat'
    with subprocess.Popen(
        [*OWN_MOUNTS, "sh", "-ec", mount, disk], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as mounts:
        mounts.stdout.readline()
        inside = ["nsenter", f"--target={mounts.pid}", "--mount", "--user", "--preserve-credentials"]
        filler, study.out = Path(f"/proc/{mounts.pid}/root{disk}/filler"), disk / "out"
        with study.start(before=inside) as run:
            trace.hold_after(40)
            with pytest.raises(OSError, match="No space"):
                filler.write_bytes(bytes(2**26))
            trace.release()
            assert "Mend that and run the command again" in run.ends(status=1)
        filler.unlink()
        with study.start(before=inside) as run:
            run.ends()
        subprocess.run([*inside, "cp", "-r", study.out, tmp_path / "copy"], check=True)
    study.assert_whole(tmp_path / "copy")


def test_a_wrong_password_or_address_fails_before_the_data_is_read(stack, tmp_path):
    study = traced_study(tmp_path / "absent.csv", tmp_path)
    for out, wrong, words in (
        ("out", {"MLFLOW_TRACKING_PASSWORD": "not-the-password"}, "Check the login"),
        ("out", {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{free_port()}"}, "cannot be used"),
        (
            "out",
            {
                "MLFLOW_TRACKING_URI": f"postgresql+psycopg://me:not-the-password@127.0.0.1:{free_port()}/db?password=not-the-password"
            },
            "***",
        ),
        ("s3://runs/wrong", {"AWS_SECRET_ACCESS_KEY": "not-the-password"}, "credentials must allow"),
    ):
        said = voxtune("run", study, "--out", out, status=1, cwd=tmp_path, **stack.env | stack.s3_env | wrong).stderr
        assert words in said
        assert "not-the-password" not in said
    assert not (tmp_path / "out").exists()


def test_a_login_that_may_not_write_the_experiment_fails_before_any_training(study, stack, trace):
    stack.client().create_experiment(study.name)
    reader = stack.add_user("reader")
    for _ in ("with no right at all", "with the right to read"):
        with study.start(**reader) as run:
            assert "have it shared with you" in run.ends(status=1)
        script("users.py", "share", "reader", "read", "--experiment", study.name, **stack.env)
    assert not trace.notes()
