"""Batch norm whose statistics for prediction come from one pass over real, labelled segments."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn


class BatchNorm(nn.BatchNorm2d):
    """Training leaves its running statistics alone, so no generated or augmented batch can reach them."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self.track_running_stats = False


@torch.no_grad()
def settle(net: nn.Module, batches: Iterable[Tensor]) -> None:
    """Make the net ready to predict.

    Dropout is off, as it will be then. A running average would lag behind the weights of a short fit,
    and would hold the variance that dropout adds.
    """
    net.eval()
    norms = [module for module in net.modules() if isinstance(module, BatchNorm)]
    for norm in norms:
        norm.train().track_running_stats = True
        norm.reset_running_stats()
    for number, batch in enumerate(batches if norms else (), 1):
        for norm in norms:
            norm.momentum = 1 / number
        net(batch)
    for norm in norms:
        norm.eval().track_running_stats = False
