"""A user goes through the manual in one folder, and runs its commands and its Python as they are written."""

import re
import shlex
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

import voxtune
from support.docs import PAGES, blocks, voxtune_lines
from support.studies import copy_corpus, write_study
from support.tables import voices
from voxtune.cli.app import app

NOT_HERE = {
    "demo": "tests/runs/test_cli.py runs it",
    "ui.*": "tests/runs/test_ui.py opens it in a browser",
    "import (svd|sakar|lsvt) .*": "the data are not distributed",
    "run (svd/study.yaml|thesis/speaker/reduced .*|ddslem/table-6)": "the same",
    "prefetch STUDY.yaml": "it is a step on a cluster",
}
SPEAKERS = 10


@pytest.fixture
def folder(manifest, tmp_path, monkeypatch):
    """The files that the manual takes for granted."""
    monkeypatch.chdir(tmp_path)
    rows = pd.read_csv(manifest).drop_duplicates("speaker").head(SPEAKERS + 3)
    rows = rows.assign(source=[manifest.parent / path for path in rows["path"]], speaker=range(len(rows)))
    known, new = rows[:SPEAKERS], rows[SPEAKERS:]
    names = [f"clinic/{row.label}/{row.speaker}_a.wav" for row in known.itertuples()]
    later = ["new.wav", "more-audio/1.wav", "more-audio/2.wav"]
    for source, name in zip(rows["source"], [*names, *later], strict=True):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, name)
    new[["speaker"]].assign(path=later).to_csv("visits.csv", index=False)
    status = (known["label"] == "dysphonic").astype(int)
    pd.DataFrame({"ID": known["speaker"], "Status": status}).to_excel("patients.xlsx", index=False)
    copy_corpus(manifest, tmp_path / "svd", lambda table: table.assign(task="a_n"))
    (tmp_path / "suite").mkdir()
    voices().to_csv("suite/table.csv", index=False)
    small = {"protocol": {"repeats": 1, "budgets": ["all"]}, "search": {"trials": 1}, "methods": ["logistic"]}
    write_study(tmp_path / "suite/small.yaml", {"datasets": {"voices": {"table": "table.csv"}}, **small})
    Path("runs").mkdir()
    Path("runs/last-week").symlink_to("clinic")
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield tmp_path
    for number, handler in handlers.items():
        signal.signal(number, handler)


def steps():
    """Each once, in the order of the pages. The README comes first, and makes the run that the others use."""
    found = {}
    for block in (block for page in PAGES for block in blocks(page, "sh", "python")):
        if block.info == "python":
            found[block.content] = None
        else:
            found |= {shlex.join(words): words for words in voxtune_lines(block.content)}
    return found


def is_left_out(line):
    return any(re.fullmatch(pattern, line) for pattern in NOT_HERE)


def test_what_the_walk_leaves_out_is_still_in_the_manual():
    assert all(any(re.fullmatch(pattern, line) for line in steps()) for pattern in NOT_HERE)


@pytest.mark.slow
def test_the_manuals_commands_and_python_run_in_one_folder(folder, hub, capfd):
    hub("facebook/wav2vec2-base-960h", "openai/whisper-small")
    printed = {}
    for step, words in steps().items():
        if words is None:
            exec(step, {"__name__": "__main__"})
        elif not is_left_out(step):
            assert not app(words, standalone_mode=False), step
        printed[step] = capfd.readouterr().out

    results = voxtune.load("runs/clinic")
    assert not results.failures
    assert set(results.curves["method"]) == {"auto", "acoustic-svm"}
    assert results.predictions["speaker"].nunique() == SPEAKERS
    assert pd.read_csv("with-metadata/manifest.csv")["label"].equals(pd.read_csv("clinic/manifest.csv")["label"])
    for part, words in {
        "voxtune.run(": "acoustic-svm",
        ".predict(model, ": "p_dysphonic",
        "model.predict(": "p_dysphonic",
        "predict runs/": "p_dysphonic",
        "--dry-run": "Cells: ",
        "compare runs/": "No significant drop",
        "--pin": "The baseline of nightly is now",
    }.items():
        outputs = [output for step, output in printed.items() if part in step]
        assert outputs, part
        assert all(words in output for output in outputs), part
