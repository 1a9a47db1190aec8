"""Nearest-neighbour upsampling and a 3x3 convolution, without the upsampled image."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_ELEMENTS_IN_CACHE = 2**20


class UpsampledConv(nn.Conv2d):
    """`Upsample(scale_factor=2)`, then `Conv2d(channels_in, channels_out, 3, padding=1)`."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(channels_in, channels_out, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        assert self.bias is not None
        # A CPU is short of arithmetic, and a GPU of memory bandwidth.
        return (transposed if images.is_cuda else nine_products)(images, self.weight, self.bias)


def transposed(images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """One 4x4 transposed convolution: 16 products for each input pixel, in place of 36."""
    padded = functional.pad(weight.flip(2, 3).transpose(0, 1), (1, 1, 1, 1))
    rows = padded[:, :, 1:] + padded[:, :, :-1]
    kernel = (rows[..., 1:] + rows[..., :-1]).contiguous(memory_format=torch.channels_last)  # as the result then is
    return functional.conv_transpose2d(images, kernel, bias, stride=2, padding=1)


def nine_products(images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Each of the nine taps is applied once, before upsampling, and the results are shifted and added."""
    pixels, taps = images.permute(0, 2, 3, 1), weight.permute(2, 3, 1, 0).contiguous()
    result: Tensor = _NineProducts.apply(pixels, taps, bias)
    return result


class _NineProducts(torch.autograd.Function):
    """(n, out, 2h, 2w) from pixels (n, h, w, in) and taps (3, 3, in, out)."""

    @staticmethod
    def forward(context: Any, pixels: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(pixels, taps)
        n, height, width, _ = pixels.shape
        # Not a view of the other order: a ReLU in place on a view copies it in the backward pass.
        shape = (n, len(bias), 2 * height, 2 * width)
        result = torch.empty(shape, dtype=taps.dtype, device=taps.device, memory_format=torch.channels_last)
        for part in _parts(result):
            padded = functional.pad(pixels[part], (0, 0, 1, 1, 1, 1))
            products = (padded.flatten(0, 2) @ taps).view(3, 3, *padded.shape[:3], -1)
            products[1, 1] += bias
            tall = pixels.new_empty(3, len(padded), 2 * height, width + 2, len(bias))
            _spread(_spread(products, 2, tall), 2, result[part].permute(0, 2, 3, 1))
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pixels, taps = context.saved_tensors
        flipped = taps.flip(0, 1).transpose(2, 3).flatten(0, 2)
        of_pixels, of_flipped = pixels.new_empty(pixels.shape), torch.zeros_like(flipped)
        of_bias = taps.new_zeros(taps.shape[3])
        for part in _parts(gradient):
            # A tap's product went to a 2x2 block of the result.
            padded = functional.pad(gradient[part].permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
            rows = padded[:, 1:] + padded[:, :-1]
            blocks = rows[:, :, 1:] + rows[:, :, :-1]
            of_products = blocks.unfold(1, 3, 2).unfold(2, 3, 2).movedim(3, 5).reshape(-1, len(flipped))
            torch.mm(of_products, flipped, out=of_pixels[part].flatten(0, 2))
            of_flipped.addmm_(of_products.T, pixels[part].flatten(0, 2))
            of_bias += of_products.view(len(of_products), 9, -1)[:, 4].sum(0)
        return of_pixels, of_flipped.view(3, 3, len(of_bias), -1).transpose(2, 3).flip(0, 1), of_bias


def _spread(taps: Tensor, axis: int, out: Tensor) -> Tensor:
    """Add three taps' products, padded along `axis`, into twice as many places."""
    before, centre, after = taps
    size = centre.shape[axis] - 2
    outer = before.narrow(axis, 0, size + 1) + after.narrow(axis, 1, size + 1)
    for phase, places in enumerate(torch.unflatten(out, axis, (size, 2)).unbind(axis + 1)):
        torch.add(outer.narrow(axis, phase, size), centre.narrow(axis, 1, size), out=places)
    return out


def _parts(batch: Tensor) -> Iterator[slice]:
    step = max(1, _ELEMENTS_IN_CACHE // (4 * batch[0].numel()))
    return (slice(start, start + step) for start in range(0, len(batch), step))
