"""The encoders that a study can name. They differ only in their defaults: the model's files tell its kind."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voxtune.method import Arrays, Encoder, Extract

RATE_HZ = 16_000
DEPTH_KEYS = {
    "wav2vec2": "num_hidden_layers",
    "hubert": "num_hidden_layers",
    "wavlm": "num_hidden_layers",
    "whisper": "encoder_layers",
}


@dataclass(frozen=True)
class SpeechEncoder(Encoder):
    """Each layer's mean and log deviation over time. Layer 0 is what the first transformer layer is given."""

    @property
    def highest_rate_hz(self) -> float:
        return RATE_HZ

    def check(self, files: Sequence[Path]) -> None:
        config = json.loads(files[0].read_bytes())
        if (kind := config.get("model_type")) not in DEPTH_KEYS:
            raise ValueError(f"is of the type {kind!r}; voxtune runs {', '.join(DEPTH_KEYS)}")
        if self.layer > (depth := config[DEPTH_KEYS[kind]]):
            raise ValueError(f"has the layers 0 to {depth}, and no layer {self.layer}; lower `layer`")

    def read(self, files: Sequence[Path]) -> Arrays:
        from voxtune_trainables.encoders.weights import read_cut

        return read_cut(files, max(1, self.layer))

    def load(self, weights: Arrays, on_gpu: bool) -> Extract:
        from voxtune_trainables.encoders.pooling import Pooler

        return Pooler(weights, on_gpu)


@dataclass(frozen=True)
class Wav2Vec2(SpeechEncoder):
    model: str = "facebook/wav2vec2-base-960h"
    layer: int = 3
    span: int = 3


@dataclass(frozen=True)
class Hubert(Wav2Vec2):
    model: str = "facebook/hubert-base-ls960"


@dataclass(frozen=True)
class WavLm(Wav2Vec2):
    model: str = "microsoft/wavlm-base-plus"


@dataclass(frozen=True)
class Whisper(SpeechEncoder):
    model: str = "openai/whisper-small"
    layer: int = 4
    span: int = 4
