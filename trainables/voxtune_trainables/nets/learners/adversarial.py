"""The semi-supervised GAN of Trinh 2021, section 5.1."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from voxtune_trainables.nets.base import Flatten, Shape, scaled
from voxtune_trainables.nets.discriminator import Discriminator
from voxtune_trainables.nets.generator import GROWTH, Generator
from voxtune_trainables.nets.learners.base import Batch, Losses, Supervised


class Adversarial(Supervised):
    """The discriminator and classifier take a step, and then the generator does.

    With D the sigmoid of a logit z, -log D is softplus(-z), and -log(1 - D) is softplus(z).
    """

    def __init__(self, shape: Shape, class_counts: Tensor, width: float, generator_loss: str) -> None:
        net = Discriminator(shape, len(class_counts), width)
        super().__init__(net, class_counts)
        self.realness = nn.Sequential(Flatten(), nn.Linear(net.n_features, 1))
        self.noise_shape = (*scaled(width, 64), shape[0] // GROWTH, shape[1] // GROWTH)
        self.generator = Generator(self.noise_shape[0], width)
        self.generator_loss = generator_loss

    def trained_together(self) -> list[list[nn.Module]]:
        return [[self.net, self.realness], [self.generator]]

    def generate(self, n: int) -> Tensor:
        noise = torch.randn(n, *self.noise_shape, device=self.log_priors.device, dtype=self.log_priors.dtype)
        return torch.sigmoid(self.generator(noise))

    def step(self, batch: Batch) -> Losses:
        trunk, generated = self.net.trunk, self.generate(len(batch.images))
        features = trunk(batch.images)
        class_loss = self.class_loss(self.net.head(features), batch.labels)
        # Equation 5.2.
        loss = softplus(-self.realness(features)).mean() + softplus(self.realness(trunk(generated.detach()))).mean()
        if batch.pool is not None:
            loss = loss + softplus(-self.realness(trunk(batch.pool))).mean()
        self.descend(class_loss + loss)
        generator_loss = self._generator_loss(trunk(generated), batch.unlabelled)
        self.descend(generator_loss, 1)
        return {"class_loss": class_loss, "discriminator_loss": loss, "generator_loss": generator_loss}

    def imitate(self, images: Tensor) -> Tensor:
        return self.generate(len(images))

    def _generator_loss(self, features: Tensor, real: Tensor) -> Tensor:
        if self.generator_loss == "minimax":  # equation 5.4
            return -softplus(self.realness(features)).mean()
        if self.generator_loss == "non-saturating":
            return softplus(-self.realness(features)).mean()
        with torch.no_grad():
            target = self.net.trunk(real).mean(0)
        return nn.functional.mse_loss(features.mean(0), target)
