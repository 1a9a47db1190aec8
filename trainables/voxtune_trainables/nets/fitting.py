"""From a method's samples to a trained net."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from voxtune.method import Arrays, Context, Labelled, Params, Unlabelled
from voxtune_trainables.nets import calibration
from voxtune_trainables.nets.base import Shape
from voxtune_trainables.nets.devices import seeded
from voxtune_trainables.nets.fitted import FittedNet
from voxtune_trainables.nets.images import as_images, on_device, shape_of
from voxtune_trainables.nets.inference import logits_of
from voxtune_trainables.nets.layers.norm import settle
from voxtune_trainables.nets.learners.base import Learner, Supervised
from voxtune_trainables.nets.stepping import Data
from voxtune_trainables.nets.training import Regime, train
from voxtune_trainables.nets.weights import weights_of

# Segments for batch norm's statistics: after the last epoch, and before each epoch's validation.
_TO_SETTLE, _TO_SETTLE_ROUGHLY = 2048, 128


def fit(
    build: Callable[[Shape, Tensor], Supervised], labelled: Labelled, pool: Unlabelled, params: Params, context: Context
) -> FittedNet:
    """`build` takes the images' shape and the count of each class."""
    held = labelled[:0]
    if params["calibrate"]:
        labelled, pool, held = calibration.set_aside(labelled, pool, context)
    with seeded(context) as device:
        labels = torch.tensor(labelled.labels, dtype=torch.int64)
        learner = build(shape_of(labelled), labels.bincount().float())
        pool = _drawn(pool, params["pool_segments"], context.seed) if params.get("unlabelled") else pool[:0]
        data = Data(on_device(labelled, device), labels.to(device), on_device(pool, device))
        order = torch.randperm(len(labelled)).to(device)

        def settled(n: int) -> FittedNet:
            batches = order[:n].tensor_split(max(1, min(n, len(order)) // max(2, params["batch_size"])))
            settle(learner.classifier, (as_images(data.segments[batch]) for batch in batches))
            offsets = calibration.offsets_for(logits_of(learner.classifier, held), held) if len(held) else (0.0,)
            return FittedNet(learner.classifier, offsets, learner.imitate)

        train(learner, data, Regime.of(params), context, lambda: settled(_TO_SETTLE_ROUGHLY))
        fitted = settled(_TO_SETTLE)
        is_right = logits_of(fitted.net, labelled).argmax(axis=1) == labelled.labels
        own_uar = np.average(is_right, weights=labelled.weights)
        context.epochs.note({"training_uar": own_uar, "set_aside": len(held), "on_gpu": device != "cpu"})
        return fitted


def pretrain(build: Callable[[Shape], Learner], samples: Unlabelled, params: Params, context: Context) -> Arrays:
    """The learner's weights, after training without labels by the parameters named `pretraining_`."""
    with seeded(context) as device:
        learner = build(shape_of(samples))
        segments = on_device(_drawn(samples, params["pool_segments"], context.seed), device)
        data = Data(segments, torch.zeros(len(segments), device=device), segments[:0])
        train(learner, data, Regime.of(params, "pretraining_"), context)
        return weights_of(learner)


def _drawn(samples: Unlabelled, most: int, seed: int) -> Unlabelled:
    return samples[np.sort(np.random.default_rng(seed).permutation(len(samples))[:most])]
