"""wav2vec2's convolutions in cheaper forms. They are two thirds of the work once it is cut after a few layers."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtune_trainables.encoders.dense import Dense

_GELU_FRAMES = 512


class TimeMajorConvolutions(nn.Module):
    """Those over the waveform, on (frames, channels): each is then a dense layer over windows of frames."""

    def __init__(self, extractor: Any, activation: str) -> None:
        super().__init__()
        self.layers, self._is_gelu = extractor.conv_layers, activation == "gelu"
        self.forms = nn.ModuleList(map(_cheapest, self.layers))

    def forward(self, samples: Tensor) -> Tensor:
        frames = samples.T
        for layer, form in zip(self.layers, self.forms, strict=True):
            frames = form(frames.unfold(0, layer.conv.kernel_size[0], layer.conv.stride[0]).mT)
            frames = _gelu_in_place(frames) if self._is_gelu else layer.activation(frames)
        return frames.T[None]


def _gelu_in_place(frames: Tensor) -> Tensor:
    """In blocks of one shape. oneDNN keeps a kernel for each shape, and those split the heap: 7 MB a recording."""
    *blocks, last = torch.split(frames, _GELU_FRAMES)
    for block in blocks:
        torch.ops.aten.gelu_(block)
    last.copy_(functional.gelu(functional.pad(last, (0, 0, 0, _GELU_FRAMES - len(last))))[: len(last)])
    return frames


def _cheapest(layer: Any) -> nn.Module:
    """A layer's convolution and norm, from (frames, kernel, channels in) to (frames, channels out)."""
    taps, bias, norm = layer.conv.weight.mT, layer.conv.bias, getattr(layer, "layer_norm", nn.Identity())
    if isinstance(norm, nn.GroupNorm):
        return _NormalisedOverTime(taps[..., 0], norm)
    if (layer.conv.kernel_size, layer.conv.stride) == ((3,), (2,)):
        return nn.Sequential(_InPairs(taps, bias), norm)
    return nn.Sequential(nn.Flatten(), Dense(taps.flatten(1), bias), norm)


class _InPairs(nn.Module):
    """Three taps at a stride of two, with five products for two windows in place of six (Winograd's F(2, 2)).

    The windows (a, b, c) and (c, d, e) share c (w0 + w2), and add (a - c) w0 + b w1, and d w1 + (e - c) w2.
    """

    def __init__(self, taps: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.shared = Dense(taps[:, 0] + taps[:, 2], bias)
        self.first, self.second = Dense(taps[:, :2].flatten(1)), Dense(taps[:, 1:].flatten(1))

    def forward(self, windows: Tensor) -> Tensor:
        middle, first, second = windows[::2, 2], windows[::2, :2].clone(), windows[1::2, 1:].clone()
        first[:, 0] -= middle
        second[:, 1] -= middle[: len(second)]
        shared: Tensor = self.shared(middle)
        frames = shared.new_empty(len(windows), shared.shape[1])
        torch.add(shared, self.first(first.flatten(1)), out=frames[::2])
        torch.add(shared[: len(second)], self.second(second.flatten(1)), out=frames[1::2])
        return frames


class _NormalisedOverTime(nn.Module):
    """The first layer. Each channel's variance follows from the windows' small covariance, and scales its taps."""

    taps: Tensor  # (kernel, channels out)

    def __init__(self, taps: Tensor, norm: nn.GroupNorm) -> None:
        super().__init__()
        self.norm = norm
        self.register_buffer("taps", taps.T.contiguous())

    def forward(self, windows: Tensor) -> Tensor:
        centred, taps, norm = (windows - windows.mean(dim=0))[..., 0], self.taps, self.norm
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
