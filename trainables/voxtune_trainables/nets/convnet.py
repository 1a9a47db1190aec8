"""The supervised CNN of Trinh 2021, figure 4.2."""

from torch import nn

from voxtune_trainables.nets.base import ClassLogits, Flatten, Net, Shape, pixels_after, scaled
from voxtune_trainables.nets.layers.norm import BatchNorm


class ConvNet(Net):
    def __init__(self, shape: Shape, n_classes: int, width: float) -> None:
        super().__init__(shape=shape, n_classes=n_classes, width=width)
        first, second, third, wide, narrow = scaled(width, 16, 32, 64, 128, 64)
        self.trunk = nn.Sequential(
            *_convolution(1, first),
            nn.ReLU(inplace=True),
            *_convolution(first, second),
            nn.ReLU(inplace=True),
            *_convolution(second, third),
            # ReLU commutes with the maximum, and after it has a quarter of the work.
            nn.MaxPool2d(2),
            nn.ReLU(),
            Flatten(),
            nn.Linear(third * pixels_after(shape, 1), wide),
            nn.ReLU(),
            nn.Linear(wide, narrow),
            nn.ReLU(),
        )
        self.head = ClassLogits(narrow, n_classes)


def _convolution(channels_in: int, channels_out: int) -> list[nn.Module]:
    return [nn.Conv2d(channels_in, channels_out, 3, padding=1), BatchNorm(channels_out)]
