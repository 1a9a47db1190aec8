"""A module's weights, to and from arrays."""

import torch
from torch import nn

from voxtune.method import Array, Arrays


def weights_of(module: nn.Module) -> dict[str, Array]:
    return {name: tensor.cpu().contiguous().numpy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, arrays: Arrays, prefix: str = "") -> None:
    """Take each of the module's weights from the array of that name, after `prefix`."""
    module.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in module.state_dict()})
