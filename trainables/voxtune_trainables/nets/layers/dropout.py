"""Dropout that draws a byte for each element. On a CPU, torch draws a float, one at a time."""

import torch
from torch import Tensor, nn


class ByteDropout(nn.Dropout):
    """`Dropout(p)` for a multiple of 1/256."""

    def forward(self, values: Tensor) -> Tensor:
        if values.is_cuda or not self.training:
            return super().forward(values)
        words = torch.empty(-(-values.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.uint8).as_strided(values.shape, values.stride())
        return values * draws.ge_(round(256 * self.p)).to(values.dtype).div_(1 - self.p)
