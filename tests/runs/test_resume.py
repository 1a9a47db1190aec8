import os
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
import yaml
from mlflow.entities import ViewType

from support.commands import VOXTUNE, embedded_client, environment, free_port, runs_by_kind, voxtune, wait_until
from support.studies import assert_same_numbers, small_study, write_study
from voxtune import Results, report
from voxtune.folder.ledger import Ledger

pytestmark = pytest.mark.slow


def saved_trials(out):
    if not (out / "state" / "tracking.log").exists():
        return []
    with closing(Ledger(out / "state" / "ledger.db")) as ledger:
        return [trial for _, trial in ledger.trials()]


def statuses(out):
    return {run.info.status for runs in runs_by_kind(embedded_client(out)).values() for run in runs}


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def running(study, out, *arguments, until_trials):
    """A run that has finished that many trials. The block must end it, and its processes must then go."""
    command = [*VOXTUNE, "run", str(study), "--out", str(out), *arguments]
    options = {"stderr": subprocess.PIPE, "text": True, "env": environment(), "start_new_session": True}
    with psutil.Popen(command, **options) as run:
        family = [run]
        try:
            wait_until(lambda: run.poll() is not None or len(saved_trials(out)) >= until_trials)
            family += run.children(recursive=True)
            # Two of Ray's helpers idle for a minute before they notice that their node is gone.
            working = [process for process in family if "Agent" not in "".join(process.cmdline()[:1])]
            yield run
            wait_until(lambda: all(map(is_gone, working)), 60)
        finally:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_one_worker_gives_the_numbers_of_two_though_the_study_is_reported_as_it_runs(finished, tmp_path):
    with running(finished.study, tmp_path, "--workers=1", until_trials=20) as run:
        said = report(tmp_path).summary
        run.communicate()
    assert "The study is unfinished" in said
    assert run.returncode == 0
    assert_same_numbers(Results(tmp_path), finished.results)
    assert "unfinished" not in Results(tmp_path).summary


def test_a_run_that_is_killed_and_interrupted_resumes_to_the_same_numbers(finished, tmp_path):
    with running(finished.study, tmp_path, until_trials=40) as run:
        run.kill()
    after_kill = saved_trials(tmp_path)
    assert "RUNNING" not in statuses(tmp_path)

    with running(finished.study, tmp_path, until_trials=len(after_kill) + 40) as run:
        os.killpg(run.pid, signal.SIGINT)  # as a terminal sends Ctrl-C
        message = run.communicate()[1]
    assert run.returncode == 130
    assert message.endswith("run the same command to resume.\n")
    assert "Traceback" not in message
    kept = saved_trials(tmp_path)
    assert "RUNNING" not in statuses(tmp_path)

    voxtune("run", finished.study, "--out", tmp_path)
    assert len(after_kill) < len(kept) < len(saved_trials(tmp_path))
    assert saved_trials(tmp_path)[: len(kept)] == kept, "finished trials are not run again"
    assert_same_numbers(Results(tmp_path), finished.results)
    runs = runs_by_kind(embedded_client(tmp_path), run_view_type=ViewType.ALL)
    assert {kind: len(own) for kind, own in runs.items()} == {"method": 5, "cell": 30, "trial": 180, "summary": 1}
    assert statuses(tmp_path) == {"FINISHED"}


def run_ids(folder, **options):
    return {r.info.run_id for runs in runs_by_kind(embedded_client(folder), **options).values() for r in runs}


def test_sigterm_stops_a_run_like_ctrl_c(finished, tmp_path):
    with running(finished.study, tmp_path, until_trials=1) as run:
        run.terminate()
        run.communicate()
    assert run.returncode == 130


def test_sigterm_while_ray_is_starting_stops_it_the_same_way(manifest, tmp_path):
    study = write_study(tmp_path / "study.yaml", small_study(manifest))
    command = [*VOXTUNE, "run", str(study), "--out", str(tmp_path / "out")]
    with psutil.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as run:

        def has_begun():
            with suppress(psutil.NoSuchProcess):
                return run.poll() is not None or "gcs_server" in [own.name() for own in run.children()]

        wait_until(has_begun)
        run.terminate()
    assert run.returncode == 130


def test_running_a_finished_study_again_trains_and_logs_nothing(finished, tmp_path):
    copy = shutil.copytree(finished.results.folder, tmp_path / "moved")
    assert "Training" not in voxtune("run", finished.study, "--out", copy).stderr
    assert run_ids(copy, run_view_type=ViewType.ALL) == run_ids(finished.results.folder)
    (summary,) = runs_by_kind(embedded_client(copy))["summary"]
    assert summary.info.artifact_uri.startswith(copy.as_uri())


def test_refresh_recomputes_only_stale_cells_and_soft_deletes_their_runs(finished, tmp_path):
    copy, study = (
        shutil.copytree(finished.results.folder, tmp_path / "copy"),
        yaml.safe_load(finished.study.read_text()),
    )
    study["methods"][1] = {"method": "demographics", "params": {"c": 0.001}}
    changed = write_study(tmp_path / "changed.yaml", study)
    assert (
        "voices / demographics: a change in the method's parameters"
        in voxtune("run", changed, "--out", copy, status=2).stderr
    )
    for option, nowhere in (("--address", "127.0.0.1:{}"), ("--tracking-uri", "http://127.0.0.1:{}")):
        voxtune("run", changed, "--out", copy, "--refresh", option, nowhere.format(free_port()), status=1)
    assert_same_numbers(Results(copy), finished.results)

    voxtune("run", changed, "--out", copy, "--refresh")
    old, new = finished.results, Results(copy)
    is_redone = new.predictions["p_healthy"] != old.predictions["p_healthy"]
    assert set(new.predictions["method"][is_redone]) == {"demographics"}
    assert new.trials.query("method != 'demographics'")["seconds"].isin(old.trials["seconds"]).all()
    deleted = runs_by_kind(embedded_client(copy), run_view_type=ViewType.DELETED_ONLY)
    assert {kind: len(own) for kind, own in deleted.items()} == {"method": 1, "cell": 6, "trial": 36, "summary": 1}
    assert len(runs_by_kind(embedded_client(copy))["cell"]) == 30
