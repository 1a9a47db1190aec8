"""The supervised CNN of Trinh 2021, figure 4.2."""

from torch import Tensor, nn
from torch.nn import functional


class ConvNet(nn.Module):
    """Logits (n, classes) from images (n, 1, frames, bins), which it pads with zeros to a square.

    `width` scales every layer; 1 is the published size.
    """

    def __init__(self, side: int, n_classes: int, width: float) -> None:
        super().__init__()
        self.settings = {"side": side, "n_classes": n_classes, "width": width}
        self.side = side
        first, second, third, wide, narrow = (max(2, round(width * size)) for size in (16, 32, 64, 128, 64))
        self.convolutions = nn.Sequential(
            *_convolution(1, first),
            nn.ReLU(inplace=True),
            *_convolution(first, second),
            nn.ReLU(inplace=True),
            *_convolution(second, third),
            # ReLU commutes with the maximum, and after it has a quarter of the work.
            nn.MaxPool2d(2),
            nn.ReLU(),
        )
        self.dense = nn.Sequential(
            nn.Linear(third * (side // 2) ** 2, wide),
            nn.ReLU(),
            nn.Linear(wide, narrow),
            nn.ReLU(),
            nn.Linear(narrow, 1 if n_classes == 2 else n_classes),
        )

    def forward(self, images: Tensor) -> Tensor:
        square = functional.pad(images, (0, self.side - images.shape[3], 0, self.side - images.shape[2]))
        # Flattening with the channels last needs no copy in that memory format.
        logits: Tensor = self.dense(self.convolutions(square).permute(0, 2, 3, 1).flatten(1))
        # A softmax over (0, z) is the paper's sigmoid of z.
        return functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits


def _convolution(channels_in: int, channels_out: int) -> list[nn.Module]:
    return [nn.Conv2d(channels_in, channels_out, 3, padding=1), nn.BatchNorm2d(channels_out)]
