"""Batch norm and a 3x3 convolution to one channel, without the normalised activations."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtune_trainables.nets.layers.norm import BatchNorm


class NormedToImage(nn.Module):
    """`BatchNorm(channels)` on the batch's statistics, then `Conv2d(channels, 1, 3, padding=1)`.

    Its input is the largest tensor of the generator. The norm's scale and shift move into the nine
    taps, and one matrix product applies those.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm, self.conv = BatchNorm(channels), nn.Conv2d(channels, 1, 3, padding=1)

    def forward(self, activations: Tensor) -> Tensor:
        n, _, height, width = activations.shape
        taps = self.conv.weight[0].flatten(1).T
        with torch.autocast(activations.device.type, enabled=False):
            products = _Standardised.apply(activations, taps * self.norm.weight, taps @ self.norm.bias, self.norm.eps)
        image: Tensor = _Shifted.apply(products.view(3, 3, n, height, width))
        assert self.conv.bias is not None
        return image[:, None] + self.conv.bias


class _Standardised(torch.autograd.Function):
    """(taps, pixels): `weights @ standardised channels + offsets`."""

    @staticmethod
    def forward(context: Any, activations: Tensor, weights: Tensor, offsets: Tensor, eps: float) -> Tensor:
        mean, variance = torch.batch_norm_update_stats(activations, None, None, 0.0)
        pixels, scale = activations.permute(0, 2, 3, 1).flatten(0, 2), (variance + eps).rsqrt()
        scaled = (weights * scale).to(pixels.dtype)
        context.save_for_backward(pixels, weights, mean, scale)
        context.shape = activations.permute(0, 2, 3, 1).shape
        return (scaled @ pixels.T).to(weights.dtype).add_((offsets - scaled.to(mean.dtype) @ mean)[:, None])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        pixels, weights, mean, scale = context.saved_tensors
        of_offsets = gradient.sum(1)
        # Standardising removes a gradient's mean. What is left meets the channels' means with a sum of 0.
        centred = (gradient - of_offsets[:, None] / len(pixels)).to(pixels.dtype)
        of_weights = (centred @ pixels) * scale
        slope = -(of_weights * weights).sum(0) * scale**2 / len(pixels)
        of_pixels = torch.addcmul((-slope * mean).to(pixels.dtype), pixels, slope.to(pixels.dtype))
        of_pixels.addmm_(centred.T, (weights * scale).to(pixels.dtype))
        return of_pixels.view(context.shape).permute(0, 3, 1, 2), of_weights, of_offsets, None


class _Shifted(torch.autograd.Function):
    """(n, h, w): the sum of the taps' products (3, 3, n, h, w), each moved by its offset."""

    @staticmethod
    def forward(context: Any, products: Tensor) -> Tensor:
        for axis in (2, 2):
            before, centre, after = products
            size, products = centre.shape[axis] - 1, centre.clone()
            products.narrow(axis, 1, size).add_(before.narrow(axis, 0, size))
            products.narrow(axis, 0, size).add_(after.narrow(axis, 1, size))
        return products

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        _, height, width = gradient.shape
        windows = functional.pad(gradient, (1, 1, 1, 1)).unfold(1, height, 1).unfold(2, width, 1)
        return windows.movedim(0, 2).flip(0, 1).contiguous()
