"""An encoder's files, cut to the layers that are needed. The driver does this, and torch takes seconds to import."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from voxtune.method import Array, Arrays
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
    for file in files[1:]:
        try:
            for key, read in _readers(file).items():
                if own := (_OF_WHISPER if settings["model_type"] == "whisper" else _OF_OTHERS).fullmatch(key):
                    layer = _LAYER.match(own[1])
                    if layer is None or int(layer[1]) < depth:
                        weights[own[1]] = read().astype(np.float32, order="C", copy=False)
        except Exception as error:  # each format has errors of its own
            raise ValueError(f"has a damaged {file.name}, or one that holds more than tensors") from error
    return weights


def _readers(file: Path) -> dict[str, Callable[[], Array]]:
    if file.suffix == ".safetensors":
        opened: Any = safe_open(file, "numpy")
        keys = opened.keys()
        if all(opened.get_slice(key).get_dtype() != "BF16" for key in keys):  # NumPy has no bfloat16
            return {key: partial(opened.get_tensor, key) for key in keys}
    import torch

    tensors = torch.load(file, "cpu", weights_only=True)
    return {key: partial(lambda own: own.detach().float().numpy(), tensor) for key, tensor in tensors.items()}
