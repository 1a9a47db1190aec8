"""Nights of the real command, each from a fresh root as on a CI runner, against the authenticated server."""

import json
import secrets
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from mlflow.entities import ViewType

from support.commands import VOXTUNE, environment, runs_by_kind, voxtune, wait_until
from support.server import INFRA, mlflow_stack, needs_stack
from voxtune import InputError, VoxtuneError, load
from voxtune.folder.layout import Folder
from voxtune.nights.api import nightly, pin_night
from voxtune.tracking import lease
from voxtune.tracking.nights import Nights
from voxtune.tracking.suite import SuiteStore

pytestmark = [pytest.mark.slow, needs_stack]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with mlflow_stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    return stack.client()


@pytest.fixture(scope="module")
def login(stack):
    """A schedule's account, which is no admin."""
    password = secrets.token_hex(12)
    command = [sys.executable, INFRA / "users.py", "add", "schedule"]
    subprocess.run(command, input=password, text=True, env=environment(**stack.env), check=True)
    return stack.login("schedule", password)


@pytest.fixture(scope="module")
def three(login, new_lab, tmp_path_factory):
    """Two nights on one commit, and a third after the method was damaged."""
    lab, nights = new_lab(), []
    lab.study("small", tracking={"register_models": True})
    commit = lab.commit()
    for status in (0, 0, 3):
        if status:
            lab.damage(0.4)
        root = tmp_path_factory.mktemp("root")
        done = voxtune("nightly", lab.file, "--root", root, "--keep-trials", 1, status=status, **login)
        verdict = json.loads((root / "latest" / "verdict.json").read_text())
        results = load(root / verdict["night"] / "studies" / "small")
        nights.append(SimpleNamespace(done=done, root=root, results=results, commit=commit, verdict=verdict))
    return nights


def of_kind(client, kind, suite="nightly"):
    experiment = client.get_experiment_by_name(f"{suite} (nights)")
    return client.search_runs([experiment.experiment_id], f"tags.`voxtune.kind` = '{kind}'")[::-1] if experiment else []


def nights_of(stack, suite):
    return Nights(SuiteStore(suite, stack.url, Folder(Path())))


def test_two_nights_pass_and_a_third_with_a_damaged_method_exits_3_and_names_it(three, client):
    first, _, third = three
    assert [own.verdict["verdict"] for own in three] == ["baseline", "passed", "regression"]
    assert {own.verdict["baseline"] for own in three} == {first.verdict["night"]}
    assert third.done.stdout.splitlines()[-1] == "Regression in small: Centroid on voices."
    assert third.verdict["regressions"] == [{"study": "small", "dataset": "voices", "method": "Centroid"}]
    recorded = [(run.info.status, run.data.metrics["exit_status"]) for run in of_kind(client, "night")]
    assert recorded == [("FINISHED", 0), ("FINISHED", 0), ("FAILED", 3)]


def test_each_night_trains_afresh_under_its_date_and_commit(three, client):
    dates = [datetime.fromisoformat(own.verdict["started"]).astimezone(UTC).date() for own in three]
    commit = three[0].commit
    names = [
        f"{dates[0]}_{commit}",
        f"{dates[1]}_{commit}{'_2' * (dates[0] == dates[1])}",
        f"{dates[2]}_{commit}-dirty",
    ]
    assert [run.info.run_name for run in of_kind(client, "night")] == names
    assert [run.data.tags["night"] for run in runs_by_kind(client, "nightly.small")["summary"][::-1]] == names
    assert all("Training" in own.done.stderr for own in three)


def test_the_trend_has_each_nights_score_and_time(three, client):
    runs = {run.info.run_name: run.info.run_id for run in of_kind(client, "trend")}
    assert set(runs) == {"small", "small: Centroid on voices", "small: logistic on voices"}

    def trend(name, key):
        return {point.step: point.value for point in client.get_metric_history(runs[name], key)}

    point = "method == 'Centroid' and budget == '20' and level == 'recording' and metric == 'uar'"
    scores = {number: own.results.curves.query(point)["value"].item() for number, own in enumerate(three, 1)}
    assert trend("small: Centroid on voices", "uar_20") == pytest.approx(scores)
    cells, trials = (own.query("method == 'logistic'") for own in (three[1].results.cells, three[1].results.trials))
    work = cells["seconds"].sum() + cells["stage_seconds"].sum() + trials["seconds"].sum()
    assert trend("small: logistic on voices", "work_seconds")[2] == pytest.approx(work)
    assert work < trend("small", "wall_seconds")[2] < three[1].verdict["seconds"]


def test_only_trial_runs_are_pruned_never_the_baselines_and_gc_then_erases_them(three, stack, client):
    folders = [own.results.files.marker().id for own in three]

    def counts(view):
        runs = runs_by_kind(client, "nightly.small", run_view_type=view)
        return {
            kind: [sum(run.data.tags["voxtune.folder"] == folder for run in own) for folder in folders]
            for kind, own in runs.items()
            if own
        }

    kept = {"method": [2] * 3, "cell": [8] * 3, "summary": [1] * 3, "trial": [16, 0, 16]}
    assert (counts(ViewType.ACTIVE_ONLY), counts(ViewType.DELETED_ONLY)) == (kept, {"trial": [0, 16, 0]})
    database = f"postgresql+psycopg://mlflow@{stack.settings['VOXTUNE_POSTGRES_ADDRESS']}/mlflow"
    command = [sys.executable, "-m", "mlflow", "gc", "--backend-store-uri", database, "--tracking-uri", stack.url]
    subprocess.run(command, env=environment(PGPASSWORD=stack.settings["VOXTUNE_POSTGRES_PASSWORD"]), check=True)
    assert counts(ViewType.ALL) == kept


def test_nights_leave_the_studys_own_experiment_and_the_registry_alone(three, client):
    assert client.get_experiment_by_name("small") is None
    assert not client.search_registered_models()
    assert not client.search_logged_models([client.get_experiment_by_name("nightly.small").experiment_id])


def test_the_server_gets_the_report_and_no_speaker_path_or_password(three, login, client, tmp_path):
    runs = of_kind(client, "night") + of_kind(client, "trend")
    sent = Path(client.download_artifacts(runs[2].info.run_id, "", tmp_path))
    files = {str(path.relative_to(sent)): path.read_text() for path in sent.rglob("*.*")}
    assert set(files) == {"report.html", "verdict.json", "scores.csv", "comparison.csv", "studies/small.html"}
    assert files == {name: (three[2].root / "latest" / name).read_text() for name in files}
    assert "Regression in small: Centroid on voices." in files["report.html"]
    assert 'alt="The trend"' in files["report.html"]
    everything, password = "".join([*files.values(), *map(repr, runs)]), login["MLFLOW_TRACKING_PASSWORD"]
    for private in ("patient-", "private-table", "centroid.py", str(three[2].root.parent), password):
        assert private not in everything
    assert not any(password in own.done.stdout + own.done.stderr for own in three)


def test_a_night_is_pinned_on_purpose_from_any_machine(three, stack, client, tmp_path):
    said = voxtune("nightly", "--pin", "latest", cwd=tmp_path, **stack.env).stdout
    assert three[2].verdict["night"] in said
    assert nights_of(stack, "nightly").pinned() == three[2].verdict["night"]
    assert not [*tmp_path.iterdir()]
    with pytest.raises(InputError, match="has no ended night 'yesterday'"):
        pin_night("yesterday", tracking_uri=stack.url)
    with pytest.raises(InputError, match="no suite 'nigthly'"):
        pin_night("latest", name="nigthly", tracking_uri=stack.url)
    pin_night(three[0].verdict["night"], tracking_uri=stack.url)
    assert nights_of(stack, "nightly").pinned() == three[0].verdict["night"]


def test_a_running_night_refuses_others_and_ends_cleanly_when_it_is_stopped(stack, client, new_lab, tmp_path):
    lab, root = new_lab(), tmp_path / "root"
    command = [*VOXTUNE, "nightly", lab.file, "--name", "busy", "--root", root]
    with subprocess.Popen(command, env=environment(**stack.env), stderr=subprocess.PIPE, text=True) as running:
        try:
            wait_until(lambda: [*root.glob("*/studies/small/state/tracking.log")] or running.poll() is not None)
            for other, words in ((root, "another night is running in"), (tmp_path / "other", "running elsewhere")):
                with pytest.raises(InputError, match=words):
                    nightly(lab.file, name="busy", root=other, tracking_uri=stack.url)
        finally:
            running.send_signal(signal.SIGTERM)
            said = running.communicate()[1]
    assert (running.returncode, "Traceback" in said) == (130, False), said
    assert [run.info.status for run in of_kind(client, "night", "busy")] == ["KILLED"]
    assert json.loads((root / "latest" / "verdict.json").read_text())["verdict"] == "interrupted"
    assert not (tmp_path / "other" / "latest").exists()
    with pytest.raises(InputError, match="did not finish"):
        pin_night("latest", name="busy", tracking_uri=stack.url)


def test_of_nights_that_start_at_once_exactly_one_gets_the_turn(stack, client):
    nights, barrier = nights_of(stack, "race"), threading.Barrier(4, timeout=60)

    def start(machine):
        barrier.wait()
        try:
            with nights.begun("night", 1, "commit", f"machine {machine}"):
                barrier.wait()
                return True
        except InputError:
            barrier.wait()
            return False

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(start, range(4))) == 1


def test_a_night_holds_its_turn_for_as_long_as_it_is_heard_from(stack, client, monkeypatch):
    nights = nights_of(stack, "silent")
    long_ago = str(time.time() - 601)
    with nights.begun("first", 1, "commit", "here") as silent:
        client.set_tag(silent, lease.HEARD, long_ago)
        monkeypatch.setattr(lease, "_BEAT_SECONDS", 0.2)
        with nights.begun("second", 2, "commit", "there") as beating:
            with pytest.raises(VoxtuneError, match="another may have taken its place"):
                nights.check_held(silent)
            client.set_tag(beating, lease.HEARD, long_ago)
            wait_until(lambda: client.get_run(beating).data.tags[lease.HEARD] != long_ago, seconds=20)
            with pytest.raises(InputError, match="the night second"), nights.begun("third", 3, "commit", "here"):
                pass


def test_a_wrong_password_fails_before_training_and_leaves_a_record(stack, new_lab, tmp_path):
    login = stack.login("admin", "not-the-password")
    done = voxtune("nightly", new_lab().file, "--root", tmp_path, status=1, **login)
    assert "Training" not in done.stderr
    assert "not-the-password" not in done.stdout + done.stderr
    assert json.loads((tmp_path / "latest" / "verdict.json").read_text())["verdict"] == "failed"
