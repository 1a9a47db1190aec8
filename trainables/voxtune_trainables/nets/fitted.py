"""A trained net as voxtune's classifier. Planning a study imports this file, so torch is imported on use."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scipy.special import softmax

from voxtune.method import Classifier, Floats, Samples

if TYPE_CHECKING:
    from torch import Tensor

    from voxtune_trainables.nets.base import Net


@dataclass(frozen=True)
class FittedNet(Classifier):
    """The imitator is not saved. A generator or a decoder serves the pictures, and could reproduce training audio."""

    net: Net
    offsets: tuple[float, ...]  # of the logits
    imitator: Callable[[Tensor], Tensor | None] | None = None

    def predict(self, samples: Samples) -> Floats:
        from voxtune_trainables.nets import inference

        logits: Floats = inference.logits_of(self.net, samples) + self.offsets
        return softmax(logits, axis=1)

    def embed(self, samples: Samples) -> Floats:
        from voxtune_trainables.nets import inference

        return inference.embed(self.net, samples)

    def imitate(self, samples: Samples) -> Floats | None:
        from voxtune_trainables.nets import inference

        return None if self.imitator is None else inference.imitate(self.net, self.imitator, samples)

    def save(self, folder: Path) -> None:
        from voxtune_trainables.nets import storage

        storage.save(self.net, self.offsets, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from voxtune_trainables.nets import storage

        return cls(*storage.load(folder))
