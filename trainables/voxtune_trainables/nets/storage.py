"""Nets as plain arrays and files, without pickle."""

import json
from pathlib import Path

import torch
from safetensors.numpy import load_file, save_file
from torch import nn

from voxtune.method import Array, Arrays
from voxtune_trainables.nets.autoencoder import EncoderClassifier
from voxtune_trainables.nets.base import Net
from voxtune_trainables.nets.convnet import ConvNet
from voxtune_trainables.nets.discriminator import Discriminator
from voxtune_trainables.nets.learners.base import Learner
from voxtune_trainables.nets.vgg import Vgg
from voxtune_trainables.nets.weights import load_weights, weights_of

_ARCHITECTURES: dict[str, type[Net]] = {net.__name__: net for net in (ConvNet, Discriminator, EncoderClassifier, Vgg)}


def save(net: Net, offsets: tuple[float, ...], folder: Path) -> None:
    settings = {"architecture": type(net).__name__, "offsets": offsets, **net.settings}
    (folder / "net.json").write_text(json.dumps(settings))
    save_file(weights_of(net), folder / "net.safetensors")


def load(folder: Path) -> tuple[Net, tuple[float, ...]]:
    settings = json.loads((folder / "net.json").read_text())
    offsets = tuple(settings.pop("offsets"))
    with torch.random.fork_rng([]):
        net = _ARCHITECTURES[settings.pop("architecture")](**settings)
    load_weights(net, load_file(folder / "net.safetensors"))
    net.to(memory_format=torch.channels_last)
    return net.eval(), offsets


def state_of(learner: Learner) -> dict[str, Array]:
    """The weights, and Adam's moments under `<weight>:<moment>`."""
    state = weights_of(learner)
    for name, _, moments in _moments(learner):
        state |= {f"{name}:{key}": value.cpu().contiguous().numpy() for key, value in moments.items()}
    return state


def restore(learner: Learner, state: Arrays) -> None:
    load_weights(learner, state)
    for name, weight, moments in _moments(learner):
        moments["step"] = torch.tensor(state[f"{name}:step"], device=weight.device)
        for key in ("exp_avg", "exp_avg_sq"):
            # Fused Adam walks a weight and its moments in the order of their memory.
            moments[key] = torch.empty_like(weight).copy_(torch.tensor(state[f"{name}:{key}"]))


def _moments(learner: Learner) -> list[tuple[str, nn.Parameter, dict[str, torch.Tensor]]]:
    names = {weight: name for name, weight in learner.named_parameters()}
    return [
        (names[weight], weight, optimiser.state[weight])
        for optimiser in learner.optimisers
        for weight in optimiser.param_groups[0]["params"]
    ]
