"""Learning from the pool by giving the same answer on two views of a segment.

Without a pool, the labelled segments stand in for it.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtune_trainables.nets.augmentation import Augmentation
from voxtune_trainables.nets.base import Net
from voxtune_trainables.nets.learners.base import Batch, Losses, Supervised


class PseudoLabelling(Supervised):
    """FixMatch (Sohn et al. 2020): a confident answer on the weak view is the label of the strong view."""

    def __init__(self, net: Net, class_counts: Tensor, views: Augmentation, weight: float, threshold: float) -> None:
        super().__init__(net, class_counts)
        self.views, self.weight, self.threshold = views, weight, threshold

    def step(self, batch: Batch) -> Losses:
        class_loss = self.class_loss(self.net(self.views.weak(batch.images)), batch.labels)
        with torch.no_grad():
            confidence, guesses = self.net(self.views.weak(batch.unlabelled)).softmax(1).max(1)
        losses = functional.cross_entropy(self.net(self.views.strong(batch.unlabelled)), guesses, reduction="none")
        is_confident = (confidence >= self.threshold).to(losses.dtype)
        pool_loss = (losses * is_confident).mean()
        self.descend(class_loss + self.weight * pool_loss)
        return {"class_loss": class_loss, "pool_loss": pool_loss, "confident_share": is_confident.mean()}


class Teaching(Supervised):
    """Mean Teacher (Tarvainen and Valpola 2017). The teacher averages about `memory` steps, and predicts."""

    def __init__(
        self, net: Net, class_counts: Tensor, views: Augmentation, weight: float, memory: float, ramp_steps: int
    ) -> None:
        super().__init__(net, class_counts)
        self.teacher = copy.deepcopy(net)
        self.views, self.weight, self.memory, self.ramp_steps = views, weight, max(1, memory), ramp_steps
        self.steps = nn.Buffer(torch.zeros(()))

    @property
    def classifier(self) -> Net:
        return self.teacher

    def trained_together(self) -> list[list[nn.Module]]:
        return [[self.net]]

    def step(self, batch: Batch) -> Losses:
        self.steps.add_(1)
        class_loss = self.class_loss(self.net(self.views.weak(batch.images)), batch.labels)
        with torch.no_grad():
            target = self.teacher(self.views.weak(batch.unlabelled)).softmax(1)
        pool_loss = functional.mse_loss(self.net(self.views.strong(batch.unlabelled)).softmax(1), target)
        ramp = torch.exp(-5 * (1 - self.steps / self.ramp_steps).clamp(min=0) ** 2)
        self.descend(class_loss + self.weight * ramp * pool_loss)
        # A plain mean at first, so that the random start is forgotten.
        share = 1 / self.steps.clamp(max=self.memory)
        for average, current in zip(self.teacher.parameters(), self.net.parameters(), strict=True):
            average.detach().lerp_(current.detach(), share)
        return {"class_loss": class_loss, "pool_loss": pool_loss}
