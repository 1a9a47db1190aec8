"""A learner's steps over data that stays on the device. Nothing here waits for the device inside an epoch."""

from dataclasses import dataclass

import torch
from torch import Tensor

from voxtune_trainables.nets.devices import Replayed, mixed_precision
from voxtune_trainables.nets.images import as_images
from voxtune_trainables.nets.learners.base import Batch, Learner


@dataclass(frozen=True)
class Data:
    """Bytes (n, frames, bins), their labels (n,), and the pool's bytes, which may be none."""

    segments: Tensor
    labels: Tensor
    pool: Tensor


class Stepper:
    """Every batch is full: a graph has one shape, and a last batch of one segment would upset batch norm."""

    def __init__(self, learner: Learner, data: Data, batch_size: int) -> None:
        self._learner, self._data, self._device = learner, data, data.segments.device
        self._chosen = torch.zeros(2, min(batch_size, len(data.segments)), dtype=torch.int64, device=self._device)
        self._totals: dict[str, Tensor] = {}

    def __enter__(self) -> Stepper:
        self._run = Replayed(self._step) if self._device.type == "cuda" else self._step
        return self

    def __exit__(self, *_: object) -> None:
        del self._run  # it refers to this object, and the cycle would keep the graph's memory

    def epoch(self, steps: int) -> dict[str, float]:
        """Take the steps, and give the mean of each loss."""
        self._learner.train()
        for chosen in torch.stack(
            [self._order(len(side), steps) for side in (self._data.segments, self._data.pool)], 1
        ):
            self._chosen.copy_(chosen)
            self._run()
        means = {name: total.item() / steps for name, total in self._totals.items()}
        for total in self._totals.values():
            total.zero_()
        return means

    def _order(self, n: int, steps: int) -> Tensor:
        """(steps, batch size): shuffled passes over n samples, end to end."""
        n, wanted = max(n, 1), steps * self._chosen.shape[1]
        passes = torch.rand(-(-wanted // n), n, device=self._device).argsort(1)
        return passes.flatten()[:wanted].view(steps, -1)

    def _step(self) -> None:
        data, (own, pooled) = self._data, self._chosen
        pool = as_images(data.pool[pooled]) if len(data.pool) else None
        with mixed_precision(self._device.type):
            losses = self._learner.step(Batch(as_images(data.segments[own]), data.labels[own], pool))
        for name, loss in losses.items():
            if name not in self._totals:
                self._totals[name] = torch.zeros((), device=self._device)
            self._totals[name] += loss.detach()
