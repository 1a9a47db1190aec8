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
def finished(manifest, tmp_path_factory):
    """Every kind of method, with a search and final models, on two workers. Tests must not change it."""
    folder = tmp_path_factory.mktemp("finished")
    study = write_study(folder / "study.yaml", small_study(manifest, EVERY_KIND, trials=6))
    done = voxtune("run", study, "--workers", 2, cwd=folder)
    return Finished(study, Results(folder / "runs" / "small"), done.stdout, done.stderr)
