"""wav2vec2's convolutions in cheaper forms. They are two thirds of the work once it is cut after a few layers."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class TimeMajorConvolutions(nn.Module):
    """Those over the waveform, on (frames, channels): each tap is then one matrix product, and nothing is copied."""

    def __init__(self, extractor: Any, activation: str) -> None:
        super().__init__()
        self.layers, self._is_gelu = extractor.conv_layers, activation == "gelu"
        self.taps = nn.ParameterList(layer.conv.weight.permute(2, 1, 0).contiguous() for layer in self.layers)

    def forward(self, samples: Tensor) -> Tensor:
        frames = samples.T
        for layer, taps in zip(self.layers, self.taps, strict=True):
            windows = frames.unfold(0, len(taps), layer.conv.stride[0])
            norm = getattr(layer, "layer_norm", nn.Identity())
            if isinstance(norm, nn.GroupNorm):
                frames = _normalised_over_time(windows[:, 0], taps[:, 0], norm)
            else:
                frames = norm(_convolved(windows, taps, layer.conv.bias))
            frames = torch.ops.aten.gelu_(frames) if self._is_gelu else layer.activation(frames)
        return frames.T[None]


def _convolved(windows: Tensor, taps: Tensor, bias: Tensor | None) -> Tensor:
    """`windows` is (frames, channels in, kernel), and `taps` (kernel, channels in, channels out)."""
    total = windows[..., 0] @ taps[0]
    for place in range(1, len(taps)):
        total.addmm_(windows[..., place], taps[place])
    return total if bias is None else total.add_(bias)


def _normalised_over_time(windows: Tensor, taps: Tensor, norm: nn.GroupNorm) -> Tensor:
    """The first layer. Each channel's variance follows from the windows' small covariance, and scales its taps."""
    centred = windows - windows.mean(dim=0)
    covariance = (exact := centred.double()).T @ exact / len(exact)
    variances = (taps * (covariance @ taps.double())).sum(dim=0).float()
    return torch.addmm(norm.bias, centred, taps * (norm.weight / (variances + norm.eps).sqrt()))


class FourierConvolution(nn.Module):
    """The grouped convolution of 128 taps that tells the frames their positions, by overlapping blocks."""

    spectra: Tensor  # (groups, frequencies, channels in, channels out)

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        self.bias, self._kernel = convolution.bias, convolution.kernel_size[0]
        spectra = torch.fft.rfft(convolution.weight, 2 * self._kernel).conj().unflatten(0, (convolution.groups, -1))
        self.register_buffer("spectra", spectra.permute(0, 3, 2, 1).resolve_conj().contiguous())

    def forward(self, frames: Tensor) -> Tensor:
        kernel, length = self._kernel, frames.shape[-1] + 1 - self._kernel % 2
        padded = functional.pad(
            frames[0], (kernel // 2, -length % kernel + length - frames.shape[-1] + (kernel + 1) // 2)
        )
        blocks = torch.fft.rfft(padded.unfold(1, 2 * kernel, kernel)).unflatten(0, (len(self.spectra), -1))
        mixed = (blocks.permute(0, 3, 2, 1).contiguous() @ self.spectra).permute(0, 3, 2, 1).flatten(0, 1)
        convolved: Tensor = torch.fft.irfft(mixed)[..., :kernel].flatten(1)[None, :, :length]
        return convolved if self.bias is None else convolved + self.bias[:, None]
