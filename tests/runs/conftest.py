"""These tests run the real command, with Ray and MLflow. Most read one finished run."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from support.commands import voxtune
from support.studies import EVERY_KIND, small_study, write_study
from voxtune import Results


@dataclass(frozen=True)
class Finished:
    study: Path
    results: Results
    stdout: str
    stderr: str


@pytest.fixture(scope="package")
def finished(manifest, made_once):
    """Every kind of method, with a search and final models, on two workers. Tests must not change it."""

    def run(folder):
        study = write_study(folder / "study.yaml", small_study(manifest, EVERY_KIND, trials=6))
        done = voxtune("run", study, "--workers", 2, cwd=folder)
        (folder / "stdout").write_text(done.stdout)
        (folder / "stderr").write_text(done.stderr)

    folder = made_once("finished", run)
    said = [(folder / name).read_text() for name in ("stdout", "stderr")]
    return Finished(folder / "study.yaml", Results(folder / "runs" / "small"), *said)
