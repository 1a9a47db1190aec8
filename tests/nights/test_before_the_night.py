"""A night's name, and what stops it before any training."""

import json
import subprocess
import sys

import pytest

import voxtune
from support.commands import free_port
from voxtune.nights.api import nightly, pin_night
from voxtune.nights.naming import commit_of, fresh_name


def test_the_commit_is_the_studys_and_is_marked_when_a_tracked_file_has_changed(new_lab, monkeypatch):
    monkeypatch.setenv("VOXTUNE_COMMIT", "from-the-image")
    lab = new_lab()
    head = lab.git("rev-parse", "--short", "HEAD")
    (lab.folder / "untracked.txt").touch()
    assert commit_of(lab.folder) == head
    lab.damage(0.5)
    assert commit_of(lab.folder) == f"{head}-dirty"


@pytest.mark.parametrize(
    ("given", "commit"),
    [("0123456789" * 4, "0123456"), ("../it's here", "..-it-s-here"), ("", f"v{voxtune.__version__}")],
)
def test_without_git_the_commit_is_the_images_or_else_the_version(given, commit, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("VOXTUNE_COMMIT", given)
    assert commit_of(tmp_path) == commit


def test_a_name_that_is_taken_gets_a_number():
    assert fresh_name(86_399, "abc", {"1970-01-01_abc", "1970-01-01_abc_2"}) == "1970-01-01_abc_3"


@pytest.mark.parametrize(
    ("studies", "options", "words"),
    [
        ([], {}, "name the suite's study files"),
        (["absent.yaml"], {}, "absent.yaml"),
        ([".git"], {}, "holds no study"),
        (["small.yaml", "."], {}, "two studies of the suite are named 'small'"),
        (["small.yaml"], {"name": "a' OR 'b"}, "the suite's name"),
        (["small.yaml"], {"tolerance": float("nan")}, "the tolerance is nan"),
        (["small.yaml"], {"address": "foo"}, "the Ray address is 'foo'"),
        (["small.yaml"], {"keep_folders": 0}, "keep_folders is 0"),
        (["small.yaml"], {"root": "s3://bucket/nights"}, "a folder on this machine"),
        (["small.yaml"], {"root": "small.yaml"}, "is a file"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(studies, options, words, new_lab, monkeypatch):
    lab = new_lab()
    monkeypatch.chdir(lab.folder)
    with pytest.raises(voxtune.InputError, match=words):
        nightly(studies, **options)
    assert not (lab.folder / "runs").exists()


def test_a_pin_needs_nights(tmp_path):
    with pytest.raises(voxtune.InputError, match="holds no nights"):
        pin_night("latest", root=tmp_path)


def test_a_server_that_is_down_leaves_a_failed_night_without_its_password(new_lab, tmp_path):
    night = nightly(new_lab().file, root=tmp_path, tracking_uri=f"http://me:hunter2@127.0.0.1:{free_port()}")
    assert json.loads((tmp_path / "latest" / "verdict.json").read_text())["status"] == night.status == 1
    assert "cannot be used" in (night.folder / "errors.log").read_text()
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert night.scores.empty


def test_the_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "voxtune", "nightly", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"mlflow", "ray", "torch", "pandas"})
