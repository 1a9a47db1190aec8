"""Searching the features' settings along with a method's parameters."""

import json

import pandas as pd
import pytest

from support.in_process import plan_of, run_in_process
from support.studies import SMALL_SPECTROGRAM, small_study
from voxtune import InputError
from voxtune.folder.final import FinalModel
from voxtune.folder.models import DATA
from voxtune_trainables.rf import RandomForest

CHOICES = {
    "scale": {"choice": ["linear", "mfcc"]},
    "bands": 8,
    "segment_seconds": {"choice": [0.2, 0.4]},
}


def study_of(manifest, features, trials=1, **protocol):
    method = {"method": "rf", "features": SMALL_SPECTROGRAM | features, "params": {"trees": 3}}
    return small_study(manifest, [method], trials, {"folds": 2, "budgets": ["all"]} | protocol)


def test_each_trial_gets_its_own_front_end_and_the_final_model_keeps_the_winners(manifest, tmp_path, monkeypatch):
    shapes, fit = {}, RandomForest.fit

    def noting(self, labelled, pool, params, context):
        shapes[context.features.scale, context.features.segment_seconds] = labelled.values().shape[1:]
        return fit(self, labelled, pool, params, context)

    monkeypatch.setattr(RandomForest, "fit", noting)
    results = run_in_process(study_of(manifest, CHOICES, trials=8), tmp_path)
    assert shapes == {
        ("linear", 0.2): (25, 16),
        ("linear", 0.4): (50, 16),
        ("mfcc", 0.2): (25, 8),
        ("mfcc", 0.4): (50, 8),
    }
    assert not results.failures
    model, chosen = FinalModel(results.files.model("voices", "rf") / DATA), json.loads(results.models["params"].item())
    assert all(model.card.features[name] == chosen[f"features.{name}"] for name in ("scale", "segment_seconds"))
    paths = pd.DataFrame({"path": [manifest.parent / "audio" / "synthetic-000-0.wav"]})
    assert 0 <= model.predict(paths)["p_healthy"].item() <= 1


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"hop": {"int": [16, 64]}}, r"hop takes one value or \{choice"),
        ({"hop": {"choice": list(range(10, 75))}}, "65 combinations, and at most 64"),
        ({"scale": {"choice": ["linear", "bark"]}}, "scale must be one of linear, mel, mfcc"),
        ({"scale": {"choice": ["linear", "mel"]}, "bands": 40}, "fills at most 17 mel bands"),
        ({"bands": {"choice": [8, 16]}}, "`bands` has no effect with `scale: linear`"),
    ],
)
def test_a_front_end_that_cannot_be_extracted_is_refused_before_any_work(manifest, features, message):
    with pytest.raises(InputError, match=message):
        plan_of(study_of(manifest, features))


def test_choices_that_give_the_same_features_are_extracted_once(manifest):
    features = {"scale": {"choice": ["linear", "mel"]}, "bands": {"choice": [4, 8]}}
    (method,) = plan_of(study_of(manifest, features)).methods
    assert [(f.scale, f.bands) for f in method.all_features] == [("linear", 32), ("mel", 4), ("mel", 8)]
