import numpy as np
import pytest
import torch
import torchaudio

from support.mel import torchaudios_filters
from voxtune.data.waveform import Waveform
from voxtune.features.table import FeatureTable
from voxtune.method import Spectrogram
from voxtune.method.handing import as_unlabelled
from voxtune.protocol.units import THESIS_GRID, WHOLE, Units

RATE_HZ = 44_100


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * RATE_HZ)).astype(np.float32)


def test_it_is_torchaudios_spectrogram_in_decibels_below_the_peak():
    samples = noise(0.3)
    transform = torchaudio.transforms.Spectrogram(n_fft=256, hop_length=64, power=2, pad_mode="constant")
    decibels = torchaudio.transforms.AmplitudeToDB(top_db=80)(transform(torch.from_numpy(samples))[:128]).T.numpy()
    expected = 255 * (1 + (decibels - decibels.max()) / 80)
    np.testing.assert_allclose(Spectrogram().extract(Waveform(samples, RATE_HZ)), expected, atol=0.51)


def test_segments_are_half_overlapping_slices_and_a_short_recording_is_padded():
    seconds = np.array([0.5, 0.05])
    long, short = (Spectrogram().extract(Waveform(noise(length), RATE_HZ)) for length in seconds)
    table = FeatureTable.of(Spectrogram(), enumerate([long, short]), seconds, THESIS_GRID)
    both = np.arange(2)
    samples = as_unlabelled(table, Units(both, np.full(2, WHOLE), both, both, both, both))
    expected = [long[start : start + 96] for start in range(0, len(long) - 95, 48)]
    np.testing.assert_array_equal(samples.values(), [*expected, np.pad(short, ((0, 96 - len(short)), (0, 0)))])
    assert samples.recording.tolist() == [0] * len(expected) + [1]


def test_the_mel_scale_is_torchaudios():
    samples = noise(0.3)
    settings = {"n_mels": 20, "pad_mode": "constant", "norm": "slaney", "mel_scale": "slaney"}
    power = torchaudio.transforms.MelSpectrogram(RATE_HZ, 1024, hop_length=64, **settings)(torch.from_numpy(samples))
    decibels = torchaudio.transforms.AmplitudeToDB(top_db=80)(power).T.numpy()
    ours = Spectrogram(window=1024, scale="mel", bands=20).extract(Waveform(samples, RATE_HZ))
    np.testing.assert_allclose(ours, 255 * (1 + (decibels - decibels.max()) / 80), atol=0.51)


def test_the_cepstra_are_torchaudios_each_on_a_line_of_its_own():
    voice = Waveform(noise(1) * np.linspace(0.01, 1, RATE_HZ, dtype=np.float32), RATE_HZ)
    mel, ours = (Spectrogram(window=1024, scale=scale, bands=20).extract(voice) for scale in ("mel", "mfcc"))
    theirs = (mel @ torchaudio.functional.create_dct(20, 20, "ortho").numpy()).T
    assert min(np.corrcoef(own, other)[0, 1] for own, other in zip(ours.T, theirs, strict=True)) > 0.97


@pytest.mark.filterwarnings("ignore:At least one mel filterbank")
@pytest.mark.parametrize(("rate_hz", "window"), [(44_100, 256), (16_000, 512), (8000, 32), (1500, 64)])
def test_mel_bands_are_refused_from_where_one_would_be_empty(rate_hz, window):
    def is_accepted(bands):
        try:
            return bool(Spectrogram(rate_hz=rate_hz, window=window, scale="mel", bands=bands))
        except ValueError:
            return False

    most = max(filter(is_accepted, range(2, 400)))
    filters = [torchaudios_filters(rate_hz, window, bands, 0, rate_hz / 2) for bands in (most, most + 1)]
    assert [bands.any(axis=1).all() for bands in filters] == [True, False]
