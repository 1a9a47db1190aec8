"""Pretrained weights, from a folder laid out like a model on the hub."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support.in_process import plan_of, run_in_process
from support.studies import small_study, tiny_net, write_study
from voxtune import InputError
from voxtune_trainables.vgg16 import Vgg16


def write_weights(folder, seed=0, without=""):
    rng = np.random.default_rng(seed)
    shapes = {name: (4,) if "bias" in name else (4, 3 if ".0." in name else 4, 3, 3) for name in Vgg16.pretrained}
    weights = {name: rng.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items() if name != without}
    folder.mkdir(exist_ok=True)
    save_file(weights | {"head.fc.bias": np.zeros(1000, np.float32)}, folder / "model.safetensors")
    return weights


def study_in(folder, manifest, method="vgg16"):
    entry = tiny_net(method, lr=1e-9, width=0.01) | {"weights": "imagenet"}
    return write_study(folder / "study.yaml", small_study(manifest, [entry], protocol={"folds": 2, "budgets": [4]}))


def test_vgg_starts_from_the_given_convolutions_and_new_ones_make_its_results_stale(manifest, tmp_path):
    given = write_weights(tmp_path / "imagenet")
    results = run_in_process(study_in(tmp_path, manifest), tmp_path / "out")
    (saved,) = map(load_file, results.files.model("voices", "vgg16").rglob("net.safetensors"))
    for name, weights in given.items():
        np.testing.assert_allclose(saved[f"trunk.{name}"], weights, atol=1e-6)
    write_weights(tmp_path / "imagenet", seed=1)
    with pytest.raises(InputError, match="weights"):
        run_in_process(study_in(tmp_path, manifest), tmp_path / "out")


def test_weights_that_do_not_fit_are_refused_with_the_cause(manifest, tmp_path):
    def assert_refused(message, method="vgg16"):
        with pytest.raises(InputError, match=message):
            plan_of(study_in(tmp_path, manifest, method))

    (tmp_path / "imagenet").mkdir()
    assert_refused(r"model\.safetensors does not exist")
    (tmp_path / "imagenet" / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    assert_refused("is not a safetensors file")
    write_weights(tmp_path / "imagenet", without="features.28.bias")
    assert_refused(r"has no tensor 'features\.28\.bias'")
    assert_refused("takes no pretrained weights", "cnn")
