"""An encoder cut to the layers that are needed, as arrays, and built again from them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.utils import logging

from voxtune.method import Arrays
from voxtune_trainables.encoders.inputs import DEPTH_KEYS

_CONFIG = "config.json"
# What only training, or Whisper's decoder, would use.
_UNUSED = {"mask_time_prob": 0.0, "mask_feature_prob": 0.0, "add_adapter": False, "decoder_layers": 0}


def read_cut(folder: Path, depth: int) -> Arrays:
    settings = json.loads((folder / _CONFIG).read_bytes())
    settings = {key: value for key, value in settings.items() if key not in ("_name_or_path", "auto_map")}
    settings |= _UNUSED | {"num_hidden_layers": depth, DEPTH_KEYS[settings["model_type"]]: depth}
    config = transformers.AutoConfig.for_model(**settings)
    try:
        model = _loaded(transformers.AutoModel, folder, config)
    except Exception as error:  # each file format has errors of its own
        raise ValueError(f"cannot be loaded: {str(error).splitlines()[0][:300]}") from error
    encoder = model.encoder if config.model_type == "whisper" else model
    weights = {name: tensor.contiguous().numpy() for name, tensor in encoder.state_dict().items()}
    return weights | {_CONFIG: np.frombuffer(json.dumps(settings).encode(), np.uint8)}


def built(weights: Arrays) -> Any:
    config = transformers.AutoConfig.for_model(**json.loads(weights[_CONFIG].tobytes()))
    if config.model_type == "whisper":
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        kind: Any = WhisperEncoder
    else:
        kind = transformers.MODEL_MAPPING[type(config)]
    state = {name: torch.tensor(array) for name, array in weights.items() if name != _CONFIG}
    return _loaded(kind, None, config, state_dict=state)


def _loaded(kind: Any, folder: Path | None, config: Any, **options: Any) -> Any:
    """transformers would fill a missing tensor with random numbers."""
    with _quiet():
        model, report = kind.from_pretrained(
            folder, config=config, dtype=torch.float32, output_loading_info=True, local_files_only=True, **options
        )
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("decoder.")):
        raise ValueError(f"it lacks the tensor {missing[0]}")
    return model.eval().requires_grad_(False)


@contextmanager
def _quiet() -> Iterator[None]:
    """It reports each layer that was left out, under a progress bar."""
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
