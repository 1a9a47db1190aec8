"""What every classifying net has: a trunk that gives features, and a head that gives class logits."""

import math

from torch import Tensor, nn
from torch.nn import functional

Shape = tuple[int, int]  # of an image: frames and bins, padded


class Net(nn.Module):
    """Logits (n, classes) from images (n, 1, *shape). `settings` are the arguments that build it again."""

    trunk: nn.Module
    head: nn.Module

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = settings

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.trunk(images))
        return logits


class Flatten(nn.Module):
    """With the channels last, which needs no copy in that memory format."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


class ClassLogits(nn.Linear):
    """One neuron for two classes: a softmax over (0, z) is the papers' sigmoid of z."""

    def __init__(self, features: int, n_classes: int) -> None:
        super().__init__(features, 1 if n_classes == 2 else n_classes)

    def forward(self, features: Tensor) -> Tensor:
        logits = super().forward(features)
        return functional.pad(logits, (1, 0)) if self.out_features == 1 else logits


def scaled(width: float, *published: int) -> list[int]:
    """Layer sizes at this `width`; 1 gives the published ones."""
    return [max(2, round(width * size)) for size in published]


def pixels_after(shape: Shape, halvings: int) -> int:
    return math.prod(math.ceil(side / 2**halvings) for side in shape)
