"""Pretraining a variational autoencoder, and fine-tuning its encoder (Trinh 2021, section 6.1)."""

from torch import Tensor
from torch.nn import functional

from voxtune.method import Arrays
from voxtune_trainables.nets.autoencoder import Autoencoder, EncoderClassifier
from voxtune_trainables.nets.base import Shape
from voxtune_trainables.nets.layers.norm import settle
from voxtune_trainables.nets.learners.base import Batch, Learner, Losses, Supervised
from voxtune_trainables.nets.weights import load_weights


class Variational(Learner):
    """The negative of equation 6.1 for each image, with Bernoulli pixels and `beta` times its divergence."""

    def __init__(self, shape: Shape, width: float, beta: float) -> None:
        super().__init__()
        self.autoencoder, self.beta = Autoencoder(shape, width), beta

    def step(self, batch: Batch) -> Losses:
        logits, mean, log_variance = self.autoencoder(batch.images)
        n = len(logits)
        reconstruction = functional.binary_cross_entropy_with_logits(logits, batch.images, reduction="sum") / n
        divergence = (mean.pow(2) + log_variance.exp() - 1 - log_variance).sum() / (2 * n)
        self.descend(reconstruction + self.beta * divergence)
        return {"reconstruction_loss": reconstruction, "divergence": divergence}


class FineTuning(Supervised):
    """The classifier of figure 6.5, on the encoder among a `Variational`'s weights."""

    def __init__(self, shape: Shape, class_counts: Tensor, width: float, pretrained: Arrays) -> None:
        super().__init__(EncoderClassifier(shape, len(class_counts), width), class_counts)
        self._shape, self._width, self._pretrained = shape, width, pretrained
        load_weights(self.net.trunk, pretrained, "autoencoder.encoder.")

    def imitate(self, images: Tensor) -> Tensor:
        """Reconstructions by the autoencoder as it was pretrained."""
        autoencoder = Autoencoder(self._shape, self._width).to(images.device)
        load_weights(autoencoder, self._pretrained, "autoencoder.")
        settle(autoencoder.encoder, [images])
        logits: Tensor = autoencoder(images)[0]
        return logits.sigmoid()
