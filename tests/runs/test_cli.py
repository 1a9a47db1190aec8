import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

import voxtune
from support import commands
from support.studies import small_study, write_study
from voxtune.folder.layout import Folder


def imported_by(*arguments, status):
    log = commands.voxtune(*arguments, status=status, PYTHONPROFILEIMPORTTIME="1").stderr
    return set(re.findall(r"^import time:.*\| +(\w+)$", log, re.MULTILINE)), log


def test_help_imports_nothing_heavy():
    modules, _ = imported_by("--help", status=0)
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "torch", "ray", "mlflow"}


def test_bad_input_exits_with_2_and_imports_neither_torch_nor_ray_nor_mlflow(tmp_path):
    (tmp_path / "manifest.csv").write_text("path,speaker,label\na.wav,1,ill\nb.wav,2,well\n")
    study = write_study(tmp_path / "study.yaml", small_study("manifest.csv", ["cnn", "svm"]))
    modules, log = imported_by("run", study, "--out", tmp_path / "out", status=2)
    assert "manifest.csv row 2: a.wav does not exist (paths are relative to the manifest)" in log
    assert not modules & {"torch", "ray", "mlflow"}
    assert not (tmp_path / "out").exists()


def test_methods_lists_each_with_its_source_and_space():
    done = commands.voxtune("methods")
    listing = done.stdout
    assert "Left out: method 'broken' (probes:Absent) fails to import" in done.stderr
    assert re.search(r"^svm\n.*\n +source: +Trinh 2021", listing, re.MULTILINE)
    assert "{log: [0.03, 100.0], default: 1.0}" in listing
    assert re.search(r"^spy$", listing, re.MULTILINE), "another package's method is found by its entry point"


def test_a_second_process_on_the_same_folder_is_refused(manifest, tmp_path):
    study = write_study(tmp_path / "study.yaml", small_study(manifest))
    with Folder(tmp_path / "out").claimed():
        assert "another voxtune" in commands.voxtune("run", study, "--out", tmp_path / "out", status=2).stderr


def test_a_users_own_file_in_the_output_folder_is_not_replaced(manifest, tmp_path):
    study = write_study(tmp_path / "study.yaml", small_study(manifest))
    with pytest.raises(voxtune.InputError, match="would be replaced"):
        voxtune.run(study, tmp_path)
    assert list(tmp_path.iterdir()) == [study]


def test_a_later_releases_folder_is_refused(tmp_path):
    (tmp_path / "voxtune.json").write_text('{"format": 99}')
    with pytest.raises(voxtune.InputError, match="upgrade voxtune"):
        voxtune.load(tmp_path)


def test_the_demo_on_a_terminal_shows_a_bar_learns_and_says_that_it_is_synthetic(tmp_path):
    screen, terminal = pty.openpty()
    variables = commands.environment(TERM="xterm", COLUMNS="120", MLFLOW_TRACKING_URI="http://127.0.0.1:9")
    with subprocess.Popen(
        [*commands.VOXTUNE, "demo"], stdout=terminal, stderr=terminal, cwd=tmp_path, env=variables
    ) as demo:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports the terminal's end
            while part := os.read(screen, 65536):
                shown += part
    os.close(screen)
    text = re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())
    assert demo.returncode == 0, text
    assert re.search(r"Training [━╸╺]+ +\d+/\d+ fits \d+:\d\d", text)
    assert "Note: synthetic voices, not patients" in text
    results = voxtune.load(tmp_path / "runs" / "synthetic-demo")
    uar = results.curves.query("level == 'recording' and metric == 'uar' and budget == 'all'").set_index("method")
    assert 0.75 < uar["value"]["acoustic-svm"] < 0.95
    assert uar["value"]["demographics"] < 0.6
    assert results.curves["note"].str.contains("synthetic").all()
