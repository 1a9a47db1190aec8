import numpy as np
import pytest

from support.mel import torchaudios_filters
from voxtune.features.mel import mel_filters


@pytest.mark.parametrize(
    ("rate_hz", "n_fft", "bands", "lowest_hz", "highest_hz"),
    [(16_000, 540, 40, 50, 7200), (44_100, 1024, 64, 0, 22_050), (7650, 255, 20, 0, 3825), (1500, 64, 8, 50, 675)],
)
def test_the_filters_are_torchaudios(rate_hz, n_fft, bands, lowest_hz, highest_hz):
    theirs = torchaudios_filters(rate_hz, n_fft, bands, lowest_hz, highest_hz)
    np.testing.assert_allclose(mel_filters(rate_hz, n_fft, bands, lowest_hz, highest_hz), theirs, 1e-6, 1e-12)
