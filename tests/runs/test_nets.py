"""The GAN and the VAE through the real command, saved and sent out again after every epoch."""

import pandas as pd
import pytest
from matplotlib.image import imread

from support.commands import embedded_client, runs_by_kind, voxtune
from support.in_process import run_in_process
from support.studies import TINY_NETS, assert_same_numbers, small_study, write_study
from voxtune import Results

pytestmark = pytest.mark.slow
PICTURES = ["features.png", "losses.png", "spectrograms.png"]


def study_of(manifest):
    return small_study(manifest, TINY_NETS, 2, {"folds": 2, "budgets": ["all"]})


@pytest.fixture(scope="module")
def results(manifest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nets")
    study = write_study(folder / "study.yaml", study_of("elsewhere.csv") | {"checkpoint_seconds": 0})
    voxtune("run", study, "--manifest", manifest.name, "--out", folder / "out", cwd=manifest.parent)
    return Results(folder / "out")


def test_moving_between_workers_changes_no_number(results, manifest, tmp_path):
    assert_same_numbers(results, run_in_process(study_of(manifest), tmp_path))


def test_mlflow_has_each_epochs_losses_and_validation_score(results):
    client = embedded_client(results.folder)
    runs = runs_by_kind(client)

    def logged(kind, method):
        own = [run for run in runs[kind] if run.data.tags["method"] == method]
        return pd.DataFrame(
            (point.key, point.step, point.value)
            for run in own
            for name in run.data.metrics
            if not name.startswith(("test_", "inner_"))
            for point in client.get_metric_history(run.info.run_id, name)
        )

    for method, epochs in results.epochs.query("repeat >= 0").groupby("method"):
        names = ("fold" + epochs["inner_fold"].astype("string") + "/").fillna("") + epochs["metric"]
        points = pd.concat([logged("trial", method), logged("cell", method)])
        assert sorted(points.itertuples(index=False)) == sorted(
            zip(names, epochs["epoch"], epochs["value"], strict=True)
        )
    assert {"fold2/validation_uar", "fold0/generator_loss"} <= set(logged("trial", "sgan")[0])
    assert {"pretraining_divergence", "class_loss", "training_uar"} <= set(logged("cell", "vae")[0])


def test_each_final_model_has_its_pictures_in_the_folder_and_in_mlflow(results):
    client = embedded_client(results.folder)
    parents = runs_by_kind(client)["method"]
    assert len(parents) == 2
    for parent in parents:
        folder = results.files.pictures("voices", parent.data.tags["method"])
        assert all(imread(folder / name).std() > 0.05 for name in PICTURES)
        sent = [artifact.path for artifact in client.list_artifacts(parent.info.run_id, "pictures")]
        assert sent == [f"pictures/{name}" for name in PICTURES]
