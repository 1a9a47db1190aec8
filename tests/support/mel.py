"""The reference for mel filters."""

import torch
from torchaudio.functional import melscale_fbanks


def torchaudios_filters(rate_hz, n_fft, bands, lowest_hz, highest_hz):
    """(bands, bins), in float64. torchaudio puts the last bin at half the rate, which for an odd `n_fft` it is not."""
    last_bin_hz = rate_hz * (n_fft // 2) / n_fft
    assert last_bin_hz.is_integer()
    torch.set_default_dtype(torch.float64)
    try:
        return melscale_fbanks(
            n_fft // 2 + 1, lowest_hz, highest_hz, bands, 2 * last_bin_hz, "slaney", "slaney"
        ).T.numpy()
    finally:
        torch.set_default_dtype(torch.float32)
