import sys

import numpy as np
import pytest

from support.in_process import plan_of, run_in_process
from support.studies import small_study
from voxtune import VoxtuneError
from voxtune.features.clinical import JITTERS, Egemaps, Praat
from voxtune.method import Waveform


def pulses(jitter=0.0, shimmer=0.0, noise=0.0):
    """A second of bumps at 100 Hz, whose lengths and heights alternate by these shares."""
    sign = (-1.0) ** np.arange(100)
    onsets, times = np.cumsum(0.01 * (1 + jitter / 2 * sign)), np.arange(16_000) / 16_000
    bumps = (1 + shimmer / 2 * sign) @ np.exp(-(((times - onsets[:, None]) / 0.0005) ** 2))
    samples = bumps - bumps.mean() + noise * bumps.std() * np.random.default_rng(0).normal(size=16_000)
    return Waveform(samples.astype(np.float32), 16_000)


def test_praat_measures_the_jitter_shimmer_and_noise_that_were_put_in():
    assert np.exp(Praat().extract(pulses(jitter=0.01))[0, 0]) == pytest.approx(0.01, rel=0.15)
    assert np.exp(Praat().extract(pulses(shimmer=0.05))[0, len(JITTERS)]) == pytest.approx(0.05, rel=0.15)
    assert Praat().extract(pulses(noise=0.1))[0, -1] == pytest.approx(20, abs=2)


def test_egemaps_has_88_columns_that_start_with_the_pitch_and_ignore_the_gain():
    voice = pulses(noise=0.05)
    values = Egemaps().extract(voice)
    assert values.shape == (1, 88)
    assert 27.5 * 2 ** (values[0, 0] / 12) == pytest.approx(100, abs=2)
    np.testing.assert_allclose(Egemaps().extract(Waveform(voice.samples / 32, 16_000)), values)


@pytest.mark.parametrize("features", [Egemaps, Praat])
def test_a_click_gives_a_row_of_the_usual_width(features):
    click = Waveform(np.array([0.5, -0.5], np.float32), 16_000)
    assert features().extract(click).shape == features().extract(pulses()).shape


def test_a_study_fuses_them(manifest, tmp_path):
    study = small_study(manifest, [{"method": "fusion", "input": ["egemaps", "praat"]}], protocol={"budgets": ["all"]})
    assert run_in_process(study, tmp_path).curves.query("metric == 'auc'")["value"].min() > 0.7


@pytest.mark.parametrize(("name", "module"), [("egemaps", "opensmile"), ("praat", "parselmouth")])
def test_a_missing_extra_names_its_install_command(name, module, manifest, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(VoxtuneError, match=f"uv sync --extra {name}"):
        plan_of(small_study(manifest, [{"method": "probe", "input": name}]))
