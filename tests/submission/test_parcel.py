"""What is sent, and what the head makes of it. No cluster is needed: the head only plans."""

import json
import subprocess
import sys
import zipfile

import pytest

from support.commands import environment, wait_until
from support.docs import ROOT, example
from support.studies import small_study, write_study
from voxtune import InputError
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods
from voxtune.submission.parcel import write_parcel
from voxtune.submission.sending import submit


def unpacked_study(source, folder):
    zipfile.ZipFile(write_parcel(folder, source, None, [], [])).extractall(folder)
    return load_study(folder / "study/study.yaml")


def on_head(parcel, home, *arguments, **variables):
    home.mkdir(exist_ok=True)
    command = [sys.executable, parcel, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment(HOME=str(home), **variables))


def test_it_holds_code_and_the_study_but_nothing_else_of_their_folder(own_study, tmp_path):
    study = own_study()
    for name in ("recording.wav", "manifest.csv", "other.py", ".env"):
        (study.parent / name).write_text("private")
    with zipfile.ZipFile(write_parcel(tmp_path, study, None, [], [])) as parcel:
        names = [name.rpartition("/")[2] for name in parcel.namelist() if not name.startswith("lib/")]
        assert sorted(names) == ["__main__.py", "it's $mine.py", "order.json", "study.yaml"]
        assert "lib/voxtune/reporting/page.html.jinja" in parcel.namelist()


@pytest.mark.parametrize("name", ["svd.yaml", "ddslem/figure-4.yaml", "thesis/segment/reduced.yaml"])
def test_a_bundled_study_arrives_unchanged(name, tmp_path):
    assert (
        unpacked_study(ROOT / "studies" / name, tmp_path).model_dump()
        == load_study(ROOT / "studies" / name).model_dump()
    )


def test_a_mapping_arrives_with_the_values_that_yaml_could_lose(tmp_path):
    trees = {"method": "sklearn.ensemble.ExtraTreesClassifier", "params": {"max_features": None, "bootstrap": True}}
    study = small_study("s3://clinic/manifest.csv", [trees])
    study["datasets"]["voices"] |= {"positive": "007", "unlabelled": "none", "labelled": {"task": ["no", "1.0"]}}
    sent, given = unpacked_study(study, tmp_path), load_study(study)
    assert sent.datasets == given.datasets
    assert configure_methods(sent)[0].space == configure_methods(given)[0].space


def test_the_default_study_takes_a_method_from_a_file_here(own_study, manifest, tmp_path):
    method = f"{own_study().parent}/it's $mine.py:Watched"
    done = on_head(write_parcel(tmp_path, manifest, None, [method], ["--dry-run"]), tmp_path / "head")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Watched" in done.stdout


def test_a_detached_run_goes_on_and_leaves_its_log(own_study, tmp_path):
    done = on_head(write_parcel(tmp_path, own_study(), None, [], ["--dry-run"]), tmp_path / "head", "--detach")
    assert done.returncode == 0
    assert "Watched" not in done.stdout
    (logs,) = (tmp_path / "head/voxtune-cluster/logs").iterdir()
    wait_until((logs / "status").exists)
    assert "Watched" in (logs / "log").read_text()


def test_a_head_with_another_version_of_the_users_package_refuses(manifest, tmp_path, monkeypatch):
    for place, version in (("here", 1), ("there", 2)):
        (tmp_path / place).mkdir()
        (tmp_path / place / "sent_along.py").write_text(f"{example('extending.md', 'python')}\nVERSION = {version}")
    monkeypatch.syspath_prepend(tmp_path / "here")
    parcel = write_parcel(tmp_path, small_study(manifest, ["sent_along:NearestCentroid"]), None, [], ["--dry-run"])
    done = on_head(parcel, tmp_path / "head", PYTHONPATH=str(tmp_path / "there"))
    assert done.returncode == 1
    assert "the head has another version of sent_along.py installed" in done.stdout


def test_a_head_with_an_older_python_says_so(own_study, tmp_path):
    with zipfile.ZipFile(write_parcel(tmp_path, own_study(), None, [], [])) as parcel:
        order = json.loads(parcel.read("order.json")) | {"python": [4, 0]}
        with zipfile.ZipFile(tmp_path / "later.pyz", "w") as later:
            later.writestr("__main__.py", parcel.read("__main__.py"))
            later.writestr("order.json", json.dumps(order))
    assert "voxtune needs 4.0" in on_head(tmp_path / "later.pyz", tmp_path / "head").stderr


@pytest.mark.parametrize(
    "uri",
    [
        "http://ada:hunter2@127.0.0.1:9",
        "postgresql://ada:hun/ter2@127.0.0.1:9/db",
        "mysql://127.0.0.1:9?password=hunter2",
    ],
)
def test_a_password_is_refused_and_not_repeated(uri, own_study):
    with pytest.raises(InputError, match="--tracking-uri holds a password") as raised:
        submit(own_study(), "http://127.0.0.1:9", tracking_uri=uri)
    assert "ter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("to", "message"),
    [
        ("absent.yaml", "no launcher file"),
        ("ray://127.0.0.1:9", "http://HEAD:8265"),
        ("http://a:b@127.0.0.1:9", "password"),
    ],
)
def test_a_wrong_destination_is_bad_input(to, message, own_study):
    with pytest.raises(InputError, match=message):
        submit(own_study(), to)


def test_a_mistake_in_the_study_is_found_before_anything_is_sent(manifest, tmp_path):
    with pytest.raises(InputError, match=r"absent\.py cannot be read"):
        submit(write_study(tmp_path / "study.yaml", small_study(manifest, ["absent.py:Mine"])), "http://127.0.0.1:9")
