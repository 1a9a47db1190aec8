"""The GAN's generator (Trinh 2021, figure 5.3), whose stages are also the VAE's decoder's (figure 6.3)."""

from torch import nn

from voxtune_trainables.nets.base import scaled
from voxtune_trainables.nets.layers.norm import BatchNorm
from voxtune_trainables.nets.layers.to_image import NormedToImage
from voxtune_trainables.nets.layers.upsampling import UpsampledConv

GROWTH = 8


class Generator(nn.Sequential):
    """Logits of images (n, 1, 8h, 8w) from maps (n, channels, h, w). Their sigmoid is the image."""

    def __init__(self, channels: int, width: float) -> None:
        first, second, third = scaled(width, 64, 128, 256)
        super().__init__(
            UpsampledConv(channels, first),
            nn.ReLU(inplace=True),
            BatchNorm(first),
            UpsampledConv(first, second),
            nn.ReLU(inplace=True),
            BatchNorm(second),
            UpsampledConv(second, third),
            nn.ReLU(inplace=True),
            NormedToImage(third),
        )
