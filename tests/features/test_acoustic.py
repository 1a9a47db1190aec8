import numpy as np
import pytest
import torch
import torchaudio

from voxtune.data.waveform import Waveform
from voxtune.features.frames import hann, magnitudes
from voxtune.features.voicing import cepstral_peak_prominence_db, periodicity
from voxtune.method import AcousticStatistics

RATE_HZ = 16_000
WINDOW = hann(800)


def voice(pitch_hz=140.0, harmonicity_db=20.0):
    times = np.arange(RATE_HZ) / RATE_HZ
    harmonics = sum(np.sin(2 * np.pi * k * pitch_hz * times) / k for k in range(1, 12))
    noise = np.random.default_rng(0).normal(0, 10 ** (-harmonicity_db / 20), RATE_HZ)
    return (0.1 * (harmonics / harmonics.std() + noise)).astype(np.float32)


def spectra(samples):
    return next(magnitudes(samples, WINDOW, 160, 2048)()) ** 2


def extract(samples):
    return AcousticStatistics().extract(Waveform(samples, RATE_HZ))[0]


@pytest.mark.parametrize(("pitch_hz", "harmonicity_db"), [(85, 20), (140, 10), (233, 25), (410, 15)])
def test_pitch_and_harmonicity_are_those_of_the_signal(pitch_hz, harmonicity_db):
    measured = periodicity(spectra(voice(pitch_hz, harmonicity_db)), WINDOW, RATE_HZ)
    assert np.median(measured.pitch_hz) == pytest.approx(pitch_hz, rel=0.005)
    assert np.median(measured.harmonicity_db) == pytest.approx(harmonicity_db, abs=1.5)


def test_the_cepstral_peak_falls_as_noise_rises():
    peaks = [cepstral_peak_prominence_db(spectra(voice(140, level)), RATE_HZ).mean() for level in (30, 5, -20)]
    assert peaks[0] > peaks[1] + 2 > peaks[2] + 4


def test_the_mean_log_mel_spectrum_is_torchaudios_up_to_the_level():
    bands = {"n_mels": 40, "f_min": 50, "f_max": 7200, "norm": "slaney", "mel_scale": "slaney"}
    transform = torchaudio.transforms.MelSpectrogram(RATE_HZ, 540, 400, 160, center=False, **bands)
    decibels = 10 * transform(torch.from_numpy(voice())).log10().numpy()
    difference = extract(voice())[:40] - decibels.mean(axis=1)
    assert np.ptp(difference) < 0.5


def test_the_gain_changes_nothing():
    np.testing.assert_allclose(extract(voice() / 64), extract(voice()), atol=1e-3)


@pytest.mark.parametrize("samples", [[0.5, -0.5], np.eye(1, 9000, 4000)[0], np.sign(voice())])
def test_odd_audio_gives_finite_features(samples):
    assert np.isfinite(extract(np.asarray(samples, np.float32))).all()
