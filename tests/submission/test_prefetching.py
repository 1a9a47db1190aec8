import os
from pathlib import Path

import pytest

from support.commands import voxtune
from support.studies import small_study, write_study
from voxtune.submission.prefetching import prefetch

TINY = "openai/whisper-tiny"


@pytest.mark.slow
def test_a_study_without_its_data_is_fetched_and_then_runs_offline(hub, manifest, tmp_path):
    hub(TINY)
    methods = [{"method": "probe", "features": {"model": TINY, "layer": 2}}]
    own = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub/hub")}
    study = write_study(tmp_path / "study.yaml", small_study("absent.csv", methods))
    offline = ["run", study, "--manifest", manifest, "--dry-run"]  # it reads the encoder, and starts no Ray
    assert "is not cached" in voxtune(*offline, cwd=tmp_path, status=1, HF_HUB_OFFLINE="1", **own).stderr
    if os.environ.get("HF_HUB_OFFLINE"):
        pytest.skip("needs the Hugging Face hub")
    name, _, place = voxtune("prefetch", study, HF_HUB_ETAG_TIMEOUT=str(10**9), **own).stdout.strip().partition(": ")
    assert name == TINY
    assert Path(place).is_relative_to(tmp_path)
    assert (Path(place) / "model.safetensors").exists()
    assert "probe" in voxtune(*offline, cwd=tmp_path, HF_HUB_OFFLINE="1", **own).stdout


@pytest.mark.slow
def test_the_default_study_needs_its_two_encoders(hub):
    names = ["facebook/wav2vec2-base-960h", "openai/whisper-small"]
    assert dict(zip(names, hub(*names), strict=True)) == prefetch() == prefetch("absent.csv")


def test_folders_are_checked_and_listed_and_a_study_may_need_nothing(encoders):
    places = prefetch(small_study("absent.csv", [{"method": "fusion", "features": encoders}]))
    assert set(map(str, places.values())) == set(encoders.values())
    assert prefetch(methods=["acoustic-svm"]) == {}
