"""Segments as the nets take them."""

import torch
from torch import Tensor
from torch.nn import functional

from voxtune.method import Samples
from voxtune_trainables.nets.base import Shape


def shape_of(samples: Samples) -> Shape:
    _, frames, bins = samples[:1].values().shape
    return _padded(frames), _padded(bins)


def on_device(samples: Samples, device: torch.device | str) -> Tensor:
    """Bytes, (n, frames, bins)."""
    return torch.from_numpy(samples.values()).to(device)


def as_images(segments: Tensor) -> Tensor:
    """(n, 1, *shape) from 0 to 1, padded with zeros."""
    _, frames, bins = segments.shape
    return functional.pad(segments, (0, _padded(bins) - bins, 0, _padded(frames) - frames))[:, None] / 255


def _padded(side: int) -> int:
    """A size that every net can halve, and the thesis's 128 for its 96 frames."""
    return side + -side % (16 if side <= 64 else 64)
