"""The variational autoencoder of Trinh 2021, figures 6.2 to 6.4, and the classifier on its encoder (6.5)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from voxtune_trainables.nets.base import ClassLogits, Flatten, Net, Shape, pixels_after, scaled
from voxtune_trainables.nets.generator import GROWTH, Generator
from voxtune_trainables.nets.layers.norm import BatchNorm


class Encoder(nn.Sequential):
    def __init__(self, shape: Shape, width: float) -> None:
        *channels, size = scaled(width, 32, 64, 64, 64, 512)
        super().__init__(
            *(layer for pair in pairwise([1, *channels]) for layer in _stage(*pair)),
            Flatten(),
            nn.Linear(channels[-1] * pixels_after(shape, len(channels)), size),
            nn.ReLU(),
            nn.Dropout(0.3),
        )
        self.size = size


def _stage(channels_in: int, channels_out: int) -> list[nn.Module]:
    return [
        nn.Conv2d(channels_in, channels_out, 3, padding=1),
        nn.ReLU(inplace=True),
        BatchNorm(channels_out),
        nn.MaxPool2d(2),
    ]


class Autoencoder(nn.Module):
    def __init__(self, shape: Shape, width: float) -> None:
        super().__init__()
        self.encoder = Encoder(shape, width)
        size, frames, bins = self.encoder.size, shape[0] // GROWTH, shape[1] // GROWTH
        self.mean, self.log_variance = nn.Linear(size, size), nn.Linear(size, size)
        self.decoder = nn.Sequential(
            nn.Linear(size, frames * bins), nn.Unflatten(1, (1, frames, bins)), Generator(1, width)
        )

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The reconstructions' logits, and the mean and log variance (n, size) of the latent."""
        encoded = self.encoder(images)
        mean, log_variance = self.mean(encoded), self.log_variance(encoded)
        return self.decoder(mean + (log_variance / 2).exp() * torch.randn_like(mean)), mean, log_variance


class EncoderClassifier(Net):
    def __init__(self, shape: Shape, n_classes: int, width: float) -> None:
        super().__init__(shape=shape, n_classes=n_classes, width=width)
        self.trunk = encoder = Encoder(shape, width)
        self.head = nn.Sequential(nn.Linear(encoder.size, 10), nn.ReLU(), ClassLogits(10, n_classes))
