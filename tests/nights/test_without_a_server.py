"""Nights in their root's own store."""

import html
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from support.commands import runs_by_kind
from support.tables import HOSTILE
from voxtune import InputError
from voxtune.folder.layout import Folder
from voxtune.nights.api import nightly, pin_night
from voxtune.tracking.lease import HEARD, HOLDER
from voxtune.tracking.nights import Nights
from voxtune.tracking.suite import SuiteStore

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_ray")]
TOLERANCE = 0.18
ODD = "C++ 2.0"  # MLflow refuses a plus in a metric's key


def nights_in(root):
    return Nights(SuiteStore("nightly", None, Folder(root)))


@pytest.fixture(scope="module")
def drift(new_lab, tmp_path_factory):
    """Three nights of a method that gets a little worse each time. The root's name would break a URI."""
    lab, root, nights = new_lab(), tmp_path_factory.mktemp("root") / "50%20 of it?", []
    lab.study("small", [{"method": "centroid.py:Centroid", "name": ODD}])
    (root / "notes").mkdir(parents=True)
    for share in (0, 0.12, 0.26):
        lab.damage(share)
        lab.commit()
        nights.append(nightly(lab.file, root=root, tolerance=TOLERANCE, keep_folders=1, progress=False))
    return SimpleNamespace(lab=lab, root=root, nights=nights)


@pytest.fixture
def later(drift, new_lab, tmp_path):
    """A lab with the same study, and the root after those nights, moved."""
    lab = new_lab()
    lab.study("small", [{"method": "centroid.py:Centroid", "name": ODD}])
    return lab, shutil.copytree(drift.root, tmp_path / "moved", symlinks=True)


def test_slow_drift_is_caught_though_no_night_is_much_below_the_one_before(drift):
    steps = pd.DataFrame([night.scores["uar"] for night in drift.nights]).diff().dropna()
    assert ((steps < 0) & (steps > -TOLERANCE)).all(axis=None)
    assert [(night.status, night.baseline) for night in drift.nights] == [(s, drift.nights[0].name) for s in (0, 0, 3)]
    assert set(drift.nights[2].comparison.query("verdict == 'regression'")["method"]) == {ODD}
    assert nights_in(drift.root).pinned() == drift.nights[0].name


def test_all_nights_share_one_store_with_one_trend(drift):
    store = nights_in(drift.root).store
    (run,) = [run for run in store.of_kind("trend") if run.data.tags.get("method") == ODD]
    history = sorted((point.step, point.value) for point in store.client.get_metric_history(run.info.run_id, "uar_all"))
    assert history == [(n, night.scores["uar"].iloc[-1]) for n, night in enumerate(drift.nights, 1)]
    assert [*drift.root.rglob("mlflow.db")] == [drift.root / "mlflow.db"]
    assert len(runs_by_kind(store.client, "nightly.small")["trial"]) == 3 * 8
    assert not Path("mlruns").exists()


def test_old_folders_go_on_request_but_not_the_baselines_or_anyone_elses(drift):
    assert [night.folder.exists() for night in drift.nights] == [True, False, True]
    assert (drift.root / "notes").exists()
    assert json.loads((drift.root / "latest" / "verdict.json").read_text())["night"] == drift.nights[2].name


def test_a_night_after_a_crash_uses_the_new_pin_and_names_what_is_new_and_gone(drift, later):
    (lab, root), worst = later, drift.nights[2].name
    assert pin_night("latest", root=root) == worst
    nights = nights_in(root)
    client = nights.store.client
    crashed = {"voxtune.kind": "night", "night": "crashed", "voxtune.number": "4", HOLDER: "root", HEARD: "4e9"}
    night_id = client.create_run(nights.store.nights_id, tags=crashed).info.run_id
    experiment = nights.add_study(night_id, "small", "nightly.small", "abc").experiment_id
    left_open, someone_elses = (
        client.create_run(experiment, tags={"voxtune.kind": "trial", "voxtune.folder": folder}).info.run_id
        for folder in ("abc", "def")
    )
    lab.damage(0.26)
    lab.study("small", [{"method": "centroid.py:Centroid", "name": ODD}, "logistic"], budgets=[40, "all"])
    night = nightly(lab.file, root=root, keep_trials=1, progress=False)
    assert (night.status, night.baseline) == (0, worst)
    assert night.comparison[["method", "budget", "difference"]].to_numpy().tolist() == [[ODD, "all", 0]]
    assert night.notes[:2] == [
        f"New in small, and not compared: budget 40 of {ODD} on voices, logistic on voices.",
        f"Gone from small: budget 20 of {ODD} on voices.",
    ]
    runs = [client.get_run(own).info for own in (night_id, left_open, someone_elses)]
    assert [(run.status, run.lifecycle_stage) for run in runs] == [
        ("KILLED", "active"),
        ("KILLED", "deleted"),
        ("RUNNING", "active"),
    ]


@pytest.mark.parametrize("lost", ["night", "summary", "pin", "store"])
def test_a_missing_baseline_is_an_error_and_is_never_replaced_unasked(drift, later, lost):
    (lab, root), first = later, drift.nights[0].name
    nights = nights_in(root)
    client = nights.store.client
    if lost == "night":
        client.delete_run(nights.all()[0].run_id)
    elif lost == "summary":
        client.delete_run(runs_by_kind(client, "nightly.small")["summary"][-1].info.run_id)
    elif lost == "pin":
        client.delete_experiment_tag(nights.store.nights_id, "voxtune.baseline")
        (root / "state" / "suite.json").unlink()
    else:
        client.rename_experiment(nights.store.nights_id, "elsewhere")
    night = nightly(lab.file, root=root, progress=False)
    assert (night.status, night.baseline) == (1, first)
    assert first in night.problems[0].words + night.problems[0].details
    assert nights_in(root).pinned() in ("", first)
    assert pin_night("latest", root=root) == night.name


def test_other_data_give_no_verdict_and_name_no_speaker(later):
    lab, root = later
    table = pd.read_csv(lab.table)
    table.assign(F0=table["F0"].mask(table.index == 3, 0)).to_csv(lab.table, index=False)
    night = nightly(lab.file, root=root, progress=False)
    assert (night.status, night.verdict) == (2, "not judged")
    assert "small cannot be compared" in night.lines[-1]
    assert "patient-" not in night.lines[-1]


def test_a_label_stays_text_in_the_nights_report(later):
    lab, root = later
    pd.read_csv(lab.table).replace("ill", HOSTILE[0]).to_csv(lab.table, index=False)
    page = (nightly(lab.file, root=root, progress=False).folder / "published" / "report.html").read_text()
    assert html.escape(HOSTILE[0]) in page
    assert "<script" not in page


def test_a_suite_of_other_studies_does_not_pass_against_this_baseline(later):
    lab, root = later
    night = nightly(lab.study("other", ["logistic"], budgets=["all"]), root=root, models=True, progress=False)
    assert night.status == 2
    assert [note.partition(",")[0] for note in night.notes] == [
        "The study small is gone from the suite.",
        "The study other is new",
    ]
    assert (night.folder / "studies" / "other" / "models" / "voices" / "logistic" / "MLmodel").exists()


def test_failures_stop_no_other_study_leave_a_record_and_make_no_baseline(new_lab, tmp_path):
    lab = new_lab()
    lab.method.write_text(lab.method.read_text().replace("return Centroids(", "return open('secret.wav') or ("))
    (lab.folder / "a-typo.yaml").write_text("datasets: [")
    (lab.folder / "no-data.yaml").write_text("datasets: {voices: {table: secret.csv}}")
    night = nightly(lab.folder, root=tmp_path, progress=False)
    assert (night.status, night.baseline) == (1, "")
    assert night.lines[-3:] == [
        "The study a-typo did not finish (InputError).",
        "The study no-data did not finish (InputError).",
        "Failed cells in small: Centroid on voices.",
    ]
    assert night.scores.dropna()["method"].tolist() == ["logistic"] * 2
    assert all(name in (night.folder / "errors.log").read_text() for name in ("secret.wav", "secret.csv"))
    for path in [tmp_path / "mlflow.db", *(tmp_path / "mlflow-artifacts").rglob("*.*")]:
        assert b"secret." not in path.read_bytes()
    (record,) = nights_in(tmp_path).store.of_kind("night")
    assert (record.info.status, record.data.tags["verdict"], nights_in(tmp_path).pinned()) == ("FAILED", "failed", "")
    with pytest.raises(InputError, match="has failed cells"):
        pin_night("latest", root=tmp_path)

    lab.damage(0)
    mended = nightly(lab.file, root=tmp_path, progress=False)
    assert (mended.verdict, nights_in(tmp_path).pinned()) == ("baseline", mended.name)


def test_a_root_serves_one_suite(drift):
    with pytest.raises(InputError, match="holds the suite 'nightly'"):
        nightly(drift.lab.file, name="weekly", root=drift.root)
