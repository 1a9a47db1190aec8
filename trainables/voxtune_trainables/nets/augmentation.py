"""Changes that leave a voice's pathology audible: gain, a shift in time, and masks.

Nothing stretches time or frequency or adds noise, since jitter, pitch and breathiness are what is to be
detected. A shift brings in silence: wrapping round would break the voice's period.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from voxtune.method import Context, Spectrogram

_GAIN_DB = 6
_SHIFT = 1 / 8


@dataclass(frozen=True)
class Augmentation:
    gain: float  # the most that is added or taken away
    masked: float  # the largest share of each axis

    @classmethod
    def of(cls, context: Context, masked: float) -> Augmentation:
        features = context.features
        # Adding a constant is a gain only where the values are levels.
        has_levels = isinstance(features, Spectrogram) and features.scale != "mfcc"
        return cls(has_levels * _GAIN_DB / Spectrogram.RANGE_DB, masked)

    def weak(self, images: Tensor) -> Tensor:
        """Each image louder or softer, and earlier or later by up to an eighth. Silence stays silent."""
        n, _, frames, _ = images.shape
        images = (images + self.gain * (2 * _uniform(images) - 1)).clamp(0, 1) * (images > 0)
        most = int(_SHIFT * frames)
        source = _places(images, 2) + torch.randint(-most, most + 1, (n, 1, 1, 1), device=images.device)
        return images.gather(2, source.clamp(0, frames - 1).expand_as(images)) * ((source >= 0) & (source < frames))

    def strong(self, images: Tensor) -> Tensor:
        """`weak`, with one stretch of time and one band silenced."""
        images = self.weak(images)
        for axis in (2, 3):
            length = self.masked * _uniform(images)
            offset = (_places(images, axis) + 0.5) / images.shape[axis] - (1 - length) * _uniform(images)
            images = images * ((offset < 0) | (offset >= length))
        return images


def _uniform(images: Tensor) -> Tensor:
    return torch.rand(len(images), 1, 1, 1, device=images.device)


def _places(images: Tensor, axis: int) -> Tensor:
    return torch.arange(images.shape[axis], device=images.device).view(-1, *[1] * (3 - axis))
