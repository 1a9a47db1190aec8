"""The part of training that differs from method to method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtune_trainables.nets.base import Net

Losses = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    images: Tensor  # (n, 1, *shape)
    labels: Tensor  # (n,); meaningless in pretraining
    pool: Tensor | None  # images

    @property
    def unlabelled(self) -> Tensor:
        return self.images if self.pool is None else self.pool


class Learner(nn.Module, ABC):
    """Nets, and how a batch changes them. All that changes is in `state_dict` or in an optimiser.

    On a GPU a step is recorded once and replayed, so it must not read a tensor's value or count in Python.
    """

    def __init__(self) -> None:
        super().__init__()
        self.optimisers: list[torch.optim.Optimizer] = []

    @abstractmethod
    def step(self, batch: Batch) -> Losses:
        """Learn from one batch. Returns scalars, whose means over an epoch are reported."""

    def trained_together(self) -> list[list[nn.Module]]:
        """The modules of each optimiser."""
        return [[self]]

    def start(self, device: str, lr: float) -> None:
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = [
            torch.optim.Adam(nn.ModuleList(modules).parameters(), lr=lr, fused=True, capturable=device != "cpu")
            for modules in self.trained_together()
        ]

    def descend(self, loss: Tensor, which: int = 0) -> None:
        """One update by one optimiser. No other weight's gradient is computed."""
        optimiser = self.optimisers[which]
        optimiser.zero_grad()
        with torch.autocast(loss.device.type, enabled=False):
            loss.backward(inputs=optimiser.param_groups[0]["params"])  # type: ignore[no-untyped-call]
            optimiser.step()


class Supervised(Learner):
    """Cross-entropy on the labels alone."""

    def __init__(self, net: Net, class_counts: Tensor) -> None:
        super().__init__()
        self.net = net
        self.log_priors = nn.Buffer(class_counts.log())

    @property
    def classifier(self) -> Net:
        """The net that predicts."""
        return self.net

    def step(self, batch: Batch) -> Losses:
        loss = self.class_loss(self.net(batch.images), batch.labels)
        self.descend(loss)
        return {"class_loss": loss}

    def imitate(self, images: Tensor) -> Tensor | None:
        """As many generated or reconstructed images, if it can make any."""
        return None

    def class_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Equation 5.3 of Trinh 2021 with its negative class, under equal priors.

        The priors are added in training only. Class weights would lose their effect once a net fits every sample.
        """
        return functional.cross_entropy(logits + self.log_priors, labels)
