import subprocess

import pytest

from support.in_process import run_in_process
from support.studies import write_study
from support.tables import saved, table_study, voices
from voxtune.pipeline.steps import run_study
from voxtune.tracking.fetching import mlflow_settings

METHOD = """from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax

from voxtune.method import AcousticStatistics, ArrayClassifier, LogUniform, Method


@dataclass(frozen=True)
class Centroids(ArrayClassifier):
    means: np.ndarray

    def predict(self, samples):
        values = samples.values()
        right = softmax(-((values[:, None] - self.means) ** 2).sum(axis=2), axis=1)
        return np.where(ndtr(values[:, -1:]) < {damage}, right[:, ::-1], right)


class Centroid(Method):
    features = AcousticStatistics()
    any_vector = True
    classifier = Centroids
    space = {{"unused": LogUniform(0.1, 10, default=1.0)}}

    def fit(self, labelled, pool, params, context):
        return Centroids(np.stack([labelled.values()[labelled.labels == c].mean(axis=0) for c in (0, 1)]))
"""


class Lab:
    """A git repository with a table, a study, and a method of the lab's own beside one of voxtune's."""

    def __init__(self, folder):
        self.folder, self.method = folder, folder / "centroid.py"
        folder.mkdir()
        table = voices(200, rows=1, distance=4)
        self.table = saved(table.assign(speaker="patient-" + table["speaker"]), folder / "private-table.csv")
        self.file = self.study("small")
        self.damage(0)
        self.git("init", "--quiet")
        self.commit()

    def study(self, name, methods=("centroid.py:Centroid", "logistic"), budgets=(20, "all"), **sections):
        study = table_study(self.table, methods, trials=2, protocol={"folds": 2, "budgets": [*budgets]}, **sections)
        return write_study(self.folder / f"{name}.yaml", study | {"name": name})

    def damage(self, share):
        """The method gets about this share of its answers the wrong way round."""
        self.method.write_text(METHOD.format(damage=share))

    def commit(self):
        self.git("add", ".")
        self.git("-c", "user.name=Lab", "-c", "user.email=lab@example.org", "commit", "--no-gpg-sign", "-m", "Change")
        return self.git("rev-parse", "--short", "HEAD")

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.folder, check=True, capture_output=True, text=True)
        return done.stdout.strip()


@pytest.fixture(scope="module")
def new_lab(tmp_path_factory):
    return lambda: Lab(tmp_path_factory.mktemp("lab") / "repository")


@pytest.fixture(scope="module")
def without_ray():
    """Nights of this process train in it, which saves Ray's start. The real run then finds its cells done."""

    def run(study, options, progress):
        run_in_process(study.model_dump(exclude_unset=True), options.out)
        return run_study(study, options, progress)

    with pytest.MonkeyPatch.context() as patch, mlflow_settings():
        patch.setattr("voxtune.nights.steps.run_study", run)
        yield
