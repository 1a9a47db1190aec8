"""Saving a net as its settings and its weights, without pickle."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import nn

Net = TypeVar("Net", bound=nn.Module)


def save(net: nn.Module, settings: Mapping[str, object], folder: Path) -> None:
    (folder / "net.json").write_text(json.dumps(settings))
    weights = {name: tensor.cpu().contiguous() for name, tensor in net.state_dict().items()}
    save_file(weights, folder / "net.safetensors")


def load(build: Callable[..., Net], folder: Path) -> Net:
    net = build(**json.loads((folder / "net.json").read_text()))
    net.load_state_dict(load_file(folder / "net.safetensors"))
    net.to(memory_format=torch.channels_last)
    return net.eval()
