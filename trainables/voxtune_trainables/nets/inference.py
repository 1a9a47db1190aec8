"""What a trained net says of segments."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from voxtune.method import Floats, Samples
from voxtune_trainables.nets.base import Net
from voxtune_trainables.nets.images import as_images, on_device

_BATCH = 64


def logits_of(net: Net, samples: Samples) -> Floats:
    """(n, classes)."""
    return np.asarray(_outputs(net, samples).double().numpy())


def embed(net: Net, samples: Samples) -> Floats:
    """(n, features) that the head is given."""
    return np.asarray(_outputs(net.trunk, samples).flatten(1).numpy())


@torch.no_grad()
def imitate(net: Net, imitator: Callable[[Tensor], Tensor | None], samples: Samples) -> Floats | None:
    """(n, frames, bins), without the padding."""
    segments = on_device(samples, next(net.parameters()).device)
    with torch.random.fork_rng([segments.device] if segments.is_cuda else []):
        torch.manual_seed(0)
        images = imitator(as_images(segments))
    return None if images is None else images[:, 0, : segments.shape[1], : segments.shape[2]].cpu().numpy()


@torch.inference_mode()
def _outputs(module: torch.nn.Module, samples: Samples) -> Tensor:
    """No batch spans two recordings, so not even rounding passes from one to another."""
    device = next(module.parameters()).device
    outputs = [
        module(as_images(batch))
        for recording in samples.by_recording()
        for batch in on_device(recording, device).split(_BATCH)  # type: ignore[no-untyped-call]
    ]
    return torch.cat(outputs).cpu()
