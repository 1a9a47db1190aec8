"""A pretrained network as a representation. One pass pools every layer that it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxtune.arrays import Array, Arrays
from voxtune.data.waveform import Waveform
from voxtune.features.representation import Representation

Extract = Callable[[Waveform], Array]


@dataclass(frozen=True)
class Encoder(Representation, ABC):
    """The `span` layers up to `layer`, side by side. `model` is a folder's absolute path, or a name on the hub.

    Only the driver sees the model's folder. Workers and saved models get the arrays that `read` gives.
    """

    model: str
    layer: int
    span: int

    def __post_init__(self) -> None:
        if self.layer < 0 or self.span < 1:
            raise ValueError("`layer` must be 0 or more, and `span` 1 or more")

    @abstractmethod
    def check(self, files: Sequence[Path]) -> None:
        """Raise ValueError if the model cannot give this layer. Its `files` are config.json, then the weights."""

    @abstractmethod
    def read(self, files: Sequence[Path]) -> Arrays:
        """All that it takes to run the model as far as `layer`."""

    @abstractmethod
    def load(self, weights: Arrays, on_gpu: bool) -> Extract:
        """A function that gives (layers, width), from layer 0 to `layer` at least."""

    def chosen(self, layers: Array) -> Array:
        """(..., 1, span * width) from (..., layers, width)."""
        return layers[..., max(0, self.layer - self.span + 1) : self.layer + 1, :].reshape(*layers.shape[:-2], 1, -1)
