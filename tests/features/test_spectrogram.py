import numpy as np
import torch
import torchaudio

from voxtune.data.audio import Waveform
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
    table = FeatureTable.of(Spectrogram(), [long, short], seconds, THESIS_GRID)
    both = np.arange(2)
    samples = as_unlabelled(table, Units(both, np.full(2, WHOLE), both, both))
    expected = [long[start : start + 96] for start in range(0, len(long) - 95, 48)]
    np.testing.assert_array_equal(samples.values(), [*expected, np.pad(short, ((0, 96 - len(short)), (0, 0)))])
    assert samples.recording.tolist() == [0] * len(expected) + [1]
