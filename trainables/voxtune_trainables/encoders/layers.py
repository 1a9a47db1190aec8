"""Running an encoder on one stretch of audio at its true length, for the output of each layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtune_trainables.encoders.convolutions import FourierConvolution, TimeMajorConvolutions
from voxtune_trainables.encoders.inputs import RATE_HZ

_WHISPER_LEVEL = 0.1  # the deviation of ordinary speech; its log-mel input is not normalised


class WaveformLayers(nn.Module):
    """wav2vec2, HuBERT and WavLM."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        model.feature_extractor = TimeMajorConvolutions(model.feature_extractor, model.config.feat_extract_activation)
        model.encoder.pos_conv_embed.conv = FourierConvolution(model.encoder.pos_conv_embed.conv)
        if model.config.do_stable_layer_norm:
            model.encoder.layer_norm = nn.Identity()  # it would follow whichever layer is now the last
        self.model = model

    def forward(self, samples: Tensor) -> Tensor:
        """(layers, frames, width) from (n,) samples of unit variance."""
        return torch.cat(self.model(samples[None], output_hidden_states=True).hidden_states)


class WhisperLayers(nn.Module):
    """Whisper's own `forward` insists on 30 seconds."""

    def __init__(self, model: Any) -> None:
        from transformers import WhisperFeatureExtractor

        super().__init__()
        self.model, self._log_mel = model, WhisperFeatureExtractor(model.config.num_mel_bins)  # type: ignore[no-untyped-call]

    def forward(self, samples: Tensor) -> Tensor:
        quiet = (_WHISPER_LEVEL * samples).cpu().numpy()
        mel = self._log_mel(quiet, sampling_rate=RATE_HZ, padding="longest", return_tensors="pt").input_features
        frames = functional.gelu(self.model.conv2(functional.gelu(self.model.conv1(mel.to(samples.device))))).mT
        states = [frames + self.model.embed_positions.weight[: frames.shape[1]]]
        for layer in self.model.layers:
            states.append(layer(states[-1], None))
        return torch.cat(states)
