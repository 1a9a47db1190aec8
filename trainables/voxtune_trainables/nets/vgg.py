"""VGG-16 (Simonyan and Zisserman 2015, configuration D), with torchvision's layer numbers."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from voxtune_trainables.nets.base import ClassLogits, Flatten, Net, Shape, pixels_after, scaled

CHANNELS = (64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
_POOLED = (1, 3, 6, 9, 12)


class Vgg(Net):
    """`channels` are those of the 13 convolutions. `width` scales the dense layers."""

    def __init__(self, shape: Shape, n_classes: int, width: float, channels: Sequence[int]) -> None:
        super().__init__(shape=shape, n_classes=n_classes, width=width, channels=channels)
        (dense,) = scaled(width, 4096)
        features = nn.Sequential()
        for number, (channels_in, channels_out) in enumerate(pairwise([3, *channels])):
            features.extend([nn.Conv2d(channels_in, channels_out, 3, padding=1), nn.ReLU(inplace=True)])
            if number in _POOLED:
                features.append(nn.MaxPool2d(2, ceil_mode=True))
        self.trunk = nn.Sequential(_AsPhotograph())
        self.trunk.add_module("features", features)
        self.trunk.append(Flatten())
        for size in (channels[-1] * pixels_after(shape, len(_POOLED)), dense):
            self.trunk.extend([nn.Linear(size, dense), nn.ReLU(inplace=True), nn.Dropout(0.5)])
        self.head = ClassLogits(dense, n_classes)
        # With no batch norm, torch's default weights would let the signal die out in 15 layers.
        for layer in self.trunk.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.bias)


class _AsPhotograph(nn.Module):
    """Three equal colours, standardised as ImageNet's weights expect."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor([0.485, 0.456, 0.406])[:, None, None], persistent=False)
        self.deviation = nn.Buffer(torch.tensor([0.229, 0.224, 0.225])[:, None, None], persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.deviation
