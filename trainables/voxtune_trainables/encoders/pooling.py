"""From a recording of any length to each layer's statistics over time."""

import math

import numpy as np
import torch
from numpy.typing import ArrayLike

from voxtune.method import Array, Arrays, Waveform
from voxtune_trainables.encoders.building import built
from voxtune_trainables.encoders.dense import cores_left_to_numpy
from voxtune_trainables.encoders.inputs import RATE_HZ
from voxtune_trainables.encoders.layers import WaveformLayers, WhisperLayers

_LONGEST_SECONDS = 20  # of one pass, which bounds its memory; Whisper has positions for 30
_LEAST_DEVIATION = 1e-4


class Pooler:
    """A recording is never batched or padded beside another, so its vector depends on nothing else."""

    def __init__(self, weights: Arrays, on_gpu: bool) -> None:
        model = built(weights)
        self._device = "cuda" if on_gpu and torch.cuda.is_available() else "cpu"
        self._layers = (WhisperLayers if model.config.model_type == "whisper" else WaveformLayers)(model)
        self._layers.to(self._device)

    def __call__(self, waveform: Waveform) -> Array:
        """(layers, 2 * width): the means, then the logarithms of the deviations."""
        samples = waveform.resampled(RATE_HZ).padded().samples
        parts = np.array_split(samples, math.ceil(len(samples) / (_LONGEST_SECONDS * RATE_HZ)))
        moments = [[moment(part, dtype=np.float64) for part in parts] for moment in (np.mean, np.var)]
        deviation = np.sqrt(_pooled(moments[0], moments[1], list(map(len, parts)))[1]).clip(1e-30)
        counts, means, variances = np.zeros(len(parts), int), np.zeros(0), np.zeros(0)
        # A card's convolutions would otherwise round to TF32, and its vectors differ from a CPU's.
        in_float32 = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
        with torch.inference_mode(), in_float32, cores_left_to_numpy():
            for place, part in enumerate(parts):
                states = self._layers(torch.from_numpy((part / deviation).astype(np.float32)).to(self._device))
                if not place:  # small tensors that outlive a pass would split the heap, which then grows with each
                    means, variances = np.zeros((2, len(parts), len(states), states.shape[2]), np.float32)
                mean = states.mean(dim=1, keepdim=True)
                counts[place], means[place] = states.shape[1], mean[:, 0].cpu().numpy()
                variances[place] = (states - mean).square_().mean(dim=1).cpu().numpy()
                del states, mean
        overall, variance = _pooled(means, variances, counts)
        return np.hstack([overall, np.log(np.sqrt(variance) + _LEAST_DEVIATION)], dtype=np.float32)


def _pooled(means: ArrayLike, variances: ArrayLike, counts: ArrayLike) -> tuple[Array, Array]:
    """The whole's mean and variance, from its parts'."""
    overall = np.average(np.asarray(means), axis=0, weights=np.asarray(counts))
    return overall, np.average(np.add(variances, (means - overall) ** 2), axis=0, weights=np.asarray(counts))
