"""Training and prediction for any net that maps spectrogram segments to class logits."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtune.method import Context, Floats, Labelled, Samples

_PREDICTION_BATCH = 64


@contextmanager
def seeded(context: Context) -> Iterator[str]:
    """Give the device, and make what follows depend on the seed and on nothing the worker did before."""
    # Ray hands out any card that it finds, also beside a CPU-only build of torch.
    device = context.device if torch.cuda.is_available() else "cpu"
    torch.set_num_threads(context.threads)
    with torch.random.fork_rng(devices=[] if device == "cpu" else [device]):
        torch.manual_seed(context.seed)
        yield device


def train(net: nn.Module, labelled: Labelled, lr: float, epochs: int, batch_size: int, device: str) -> None:
    """Adam on cross-entropy under equal priors. The data stays on the device, and no step waits for it."""
    net.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    segments = torch.from_numpy(labelled.values()).to(device)
    labels = torch.tensor(labelled.labels, dtype=torch.int64, device=device)
    # Added to the logits in training only. Class weights would lose their effect once a net fits every sample.
    log_priors = labels.bincount().log()
    optimiser = torch.optim.Adam(net.parameters(), lr=lr, fused=True)

    def batches() -> tuple[Tensor, ...]:
        # Near-equal batches: a last one of a single segment would upset batch norm.
        return torch.randperm(len(labels), device=device).tensor_split(-(-len(labels) // batch_size))

    for epoch in range(epochs):
        total = torch.zeros((), device=device)
        for batch in batches():
            loss = functional.cross_entropy(net(_images(segments[batch])) + log_priors, labels[batch])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            total += loss.detach()
        if not total.isfinite():
            raise FloatingPointError(f"the loss diverged in epoch {epoch}; lower `lr`")
    # A small budget takes too few steps for batch norm's running averages to catch up with the weights.
    torch.optim.swa_utils.update_bn((_images(segments[batch]) for batch in batches()), net)
    net.eval()


@torch.inference_mode()
def predict(net: nn.Module, samples: Samples) -> Floats:
    """(n, classes). No batch spans two recordings, so not even rounding passes from one to another."""
    device = next(net.parameters()).device
    logits = [
        net(_images(batch.to(device)))
        for recording in samples.by_recording()
        for batch in torch.from_numpy(recording.values()).split(_PREDICTION_BATCH)  # type: ignore[no-untyped-call]
    ]
    return np.asarray(torch.cat(logits).double().softmax(dim=1).cpu().numpy())


def _images(segments: Tensor) -> Tensor:
    return segments[:, None] / 255
