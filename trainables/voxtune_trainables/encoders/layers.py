"""Running an encoder on one stretch of audio at its true length, for the output of each layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

RATE_HZ = 16_000
_WHISPER_LEVEL = 0.1  # the deviation of ordinary speech; its log-mel input is not normalised


class WaveformLayers(nn.Module):
    """wav2vec2, HuBERT and WavLM."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        model.feature_extractor = TimeMajorConvolutions(model.feature_extractor)
        if parametrize.is_parametrized(positions := model.encoder.pos_conv_embed.conv):
            parametrize.remove_parametrizations(positions, "weight")  # or the weight is normalised on each call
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


class TimeMajorConvolutions(nn.Module):
    """The convolutions over the waveform, on (frames, channels): each tap is then one product, and nothing is copied.

    They are two thirds of the work in a model that is cut after a few layers.
    """

    def __init__(self, extractor: Any) -> None:
        super().__init__()
        self.layers = extractor.conv_layers
        self.taps = nn.ParameterList(layer.conv.weight.permute(2, 1, 0).contiguous() for layer in self.layers)

    def forward(self, samples: Tensor) -> Tensor:
        frames = samples.T
        for layer, taps in zip(self.layers, self.taps, strict=True):
            frames = _convolved(frames, taps, layer.conv.stride[0])
            if layer.conv.bias is not None:
                frames += layer.conv.bias
            norm = getattr(layer, "layer_norm", nn.Identity())
            if isinstance(norm, nn.GroupNorm):  # of one channel to a group
                frames = functional.batch_norm(frames, None, None, norm.weight, norm.bias, True, 0.0, norm.eps)
            else:
                frames = norm(frames)
            frames = layer.activation(frames)
        return frames.T[None]


def _convolved(frames: Tensor, taps: Tensor, stride: int) -> Tensor:
    """`taps` is (kernel, channels in, channels out)."""
    windows = frames.unfold(0, len(taps), stride)
    if frames.shape[1] == 1:
        return windows[:, 0] @ taps[:, 0]
    total = windows[..., 0] @ taps[0]
    for place in range(1, len(taps)):
        total.addmm_(windows[..., place], taps[place])
    return total
