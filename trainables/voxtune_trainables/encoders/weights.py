"""An encoder's files, cut to the layers that are needed. This does not import transformers, which takes seconds."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from voxtune.method import Arrays
from voxtune_trainables.encoders.inputs import DEPTH_KEYS

CONFIG = "config.json"
# What only training or a task's head would use.
_UNUSED = {"mask_time_prob": 0.0, "mask_feature_prob": 0.0, "add_adapter": False}
_OF_WHISPER = re.compile(r"(?:model\.)?encoder\.(.*)")
_OF_OTHERS = re.compile(r"(?:\w+\.)??((?:feature_extractor|feature_projection|encoder)\..*)")
_LAYER = re.compile(r"(?:encoder\.)?layers\.(\d+)\.")


def read_cut(files: Sequence[Path], depth: int) -> Arrays:
    settings = json.loads(files[0].read_bytes())
    settings = {key: value for key, value in settings.items() if key not in ("_name_or_path", "auto_map")}
    settings |= _UNUSED | {"num_hidden_layers": depth, DEPTH_KEYS[settings["model_type"]]: depth}
    weights = {CONFIG: np.frombuffer(json.dumps(settings).encode(), np.uint8)}
    for key, tensor in _tensors(files[1:]):
        if own := (_OF_WHISPER if settings["model_type"] == "whisper" else _OF_OTHERS).fullmatch(key):
            layer = _LAYER.match(own[1])
            if layer is None or int(layer[1]) < depth:
                weights[own[1]] = tensor.detach().float().contiguous().numpy()
    return weights


def _tensors(files: Sequence[Path]) -> Iterator[tuple[str, torch.Tensor]]:
    for file in files:
        try:
            tensors = load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)
        except Exception as error:  # each format has errors of its own
            raise ValueError(f"has a damaged {file.name}, or one that holds more than tensors") from error
        yield from tensors.items()
