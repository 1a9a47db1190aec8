"""Building transformers' model from the arrays of a cut encoder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.utils import logging

from voxtune.method import Arrays
from voxtune_trainables.encoders.dense import replace_linear_layers
from voxtune_trainables.encoders.weights import CONFIG


def built(weights: Arrays) -> Any:
    config = transformers.AutoConfig.for_model(**json.loads(weights[CONFIG].tobytes()))
    if config.model_type == "whisper":
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        kind: Any = WhisperEncoder
    else:
        kind = transformers.MODEL_MAPPING[type(config)]
    state = {name: torch.tensor(array) for name, array in weights.items() if name != CONFIG}
    with _quiet():
        model, report = kind.from_pretrained(
            None, config=config, state_dict=state, dtype=torch.float32, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):  # transformers has filled them with random numbers
        raise ValueError(f"the encoder's files lack the tensor {missing[0]}")
    replace_linear_layers(model.requires_grad_(False))
    return model.eval()


@contextmanager
def _quiet() -> Iterator[None]:
    """It would draw a progress bar in the middle of our own output."""
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
