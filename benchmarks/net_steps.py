"""A training step of `sgan` and `vae` at batch 32 on 128 x 128 images, beside its literal form.

It uses a GPU if there is one, and else one CPU thread. Each side runs in a process of its own, since voxtune
sets up the allocator. It needs torch, NumPy and SciPy, and from a bare clone `PYTHONPATH=platform:trainables`.
"""

import argparse
import multiprocessing
import statistics
import time

import torch
from torch import nn

import literal_nets
from voxtune.method import Context
from voxtune_trainables.nets.devices import seeded
from voxtune_trainables.nets.learners.adversarial import Adversarial
from voxtune_trainables.nets.learners.base import Batch
from voxtune_trainables.nets.learners.variational import Variational
from voxtune_trainables.nets.stepping import Data, Stepper

SIDE, BATCH, LR = 128, 32, 2e-5
LITERAL = {"sgan": literal_nets.Gan, "vae": literal_nets.Vae}


def tuned(name, side, width):
    shape = (side, side)
    return Adversarial(shape, torch.ones(2), width, "minimax") if name == "sgan" else Variational(shape, width, 1.0)


def difference(name, side, width, device):
    """The largest relative difference, in float64, of two steps' losses, images and gradients."""
    torch.manual_seed(0)
    ours, literal = tuned(name, side, width).double(), LITERAL[name](side, width, LR).to(device, torch.float64)
    ours.start(device, LR)
    for own, other in zip(ours.parameters(), literal.parameters(), strict=True):
        other.data.copy_(own.data.add_(0.02 * torch.randn_like(own)))  # off 1 and 0, where batch norm starts
    images, pool = torch.rand(2, 4, 1, side, side, dtype=torch.float64, device=device)
    labels = torch.arange(4, device=device) % 2
    mine = traced(ours, lambda: ours.step(Batch(images, labels, pool)))
    theirs = traced(literal, lambda: literal.step(images, labels, pool))
    return max(((a - b).norm() / b.norm()).item() for a, b in zip(mine, theirs, strict=True))


def traced(net, step):
    """What two steps compute, with the same noise and dropout masks on either side."""
    seen, masks = [], torch.Generator().manual_seed(0)

    def drop(layer, inputs, output):
        return output * (torch.rand(output.shape, generator=masks) >= layer.p).to(output) / (1 - layer.p)

    def note_gradients(optimiser, *_):
        seen.append(torch.cat([weights.grad.flatten() for weights in optimiser.param_groups[0]["params"]]))

    for name, layer in net.named_modules():
        if isinstance(layer, nn.Dropout):
            layer.eval().register_forward_hook(drop)
        if name.endswith(("generator", "decoder")):
            layer.register_forward_hook(lambda layer, inputs, output: seen.append(output.detach()))
    for optimiser in net.optimisers:
        optimiser.register_step_pre_hook(note_gradients)
    torch.manual_seed(1)
    losses = [loss.detach() for _ in range(2) for loss in step().values()]
    return seen + losses


def seconds_a_step(side, name, width, device):
    segments = torch.randint(256, (4 * BATCH, SIDE, SIDE), dtype=torch.uint8, device=device)
    labels = torch.arange(len(segments), device=device) % 2
    if side == "literal":
        torch.set_num_threads(1)
        net, images = LITERAL[name](SIDE, width, LR).to(device), segments[:, None] / 255

        def epoch(steps):
            for _ in range(steps):
                own, pooled = torch.randint(len(images), (2, BATCH), device=device)
                losses = net.step(images[own], labels[own], images[pooled])
            return [loss.item() for loss in losses.values()]

        return median_seconds(epoch, device)
    with seeded(Context(0, gpus=float(device == "cuda"))):
        learner = tuned(name, SIDE, width)
        learner.start(device, LR)
        with Stepper(learner, Data(segments, labels, segments if name == "sgan" else segments[:0]), BATCH) as stepper:
            return median_seconds(stepper.epoch, device)


def median_seconds(epoch, device):
    """Of three epochs, after one to warm up. An epoch ends by reading its losses, which waits for the device."""
    steps, times = 50 if device == "cuda" else 1, []
    for _ in range(4):
        started = time.perf_counter()
        epoch(steps)
        times.append((time.perf_counter() - started) / steps)
    return statistics.median(times[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--widths", type=float, nargs="+", default=[0.125, 1.0])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda" if torch.cuda.is_available() else "cpu")
    given = parser.parse_args()
    print(torch.cuda.get_device_name() if given.device == "cuda" else "One CPU thread", "with torch", torch.__version__)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as processes:
        for width in given.widths:
            for name in LITERAL:
                apart = difference(name, SIDE, width, given.device)
                literal, ours = (
                    processes.apply(seconds_a_step, (side, name, width, given.device))
                    for side in ("literal", "voxtune")
                )
                print(
                    f"{name} at width {width}: literal {1000 * literal:.2f} ms, voxtune {1000 * ours:.2f} ms, "
                    f"{literal / ours:.1f} times faster; float64 results differ by {apart:.0e}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
