"""The stacked discriminator and classifier of Trinh 2021, figure 5.4."""

from itertools import pairwise

from torch import nn

from voxtune_trainables.nets.base import ClassLogits, Flatten, Net, Shape, pixels_after, scaled
from voxtune_trainables.nets.layers.dropout import ByteDropout
from voxtune_trainables.nets.layers.norm import BatchNorm


class Discriminator(Net):
    """The trunk and the class head. The GAN adds the real/fake head, on the trunk's `n_features`.

    The last batch norm is in the class head. In the trunk it would give every batch, real or generated,
    the same mean, which is all that feature matching compares and most of what a linear head sees.
    """

    def __init__(self, shape: Shape, n_classes: int, width: float) -> None:
        super().__init__(shape=shape, n_classes=n_classes, width=width)
        channels = scaled(width, 32, 64, 128, 256, 512)
        *layers, last_norm = (layer for pair in pairwise([1, *channels]) for layer in _stage(*pair))
        self.n_features = channels[-1] * pixels_after(shape, len(channels))
        self.trunk = nn.Sequential(*layers)
        self.head = nn.Sequential(last_norm, Flatten(), ClassLogits(self.n_features, n_classes))


def _stage(channels_in: int, channels_out: int) -> list[nn.Module]:
    return [
        nn.Conv2d(channels_in, channels_out, 3, stride=2, padding=1),
        nn.LeakyReLU(0.2, inplace=True),
        ByteDropout(0.25),
        BatchNorm(channels_out),
    ]
