"""The one training loop, for every net and every way of learning."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from voxtune.method import Classifier, Context, Params
from voxtune_trainables.nets import storage
from voxtune_trainables.nets.learners.base import Learner
from voxtune_trainables.nets.stepping import Data, Stepper


@dataclass(frozen=True)
class Regime:
    """An epoch is a pass over the segments, or as much longer as it takes to reach `min_steps` in all."""

    lr: float
    epochs: int
    min_steps: int
    batch_size: int
    prefix: str = ""  # of the parameters' names

    @classmethod
    def of(cls, params: Params, prefix: str = "") -> Regime:
        lr, epochs, min_steps = (params[prefix + name] for name in ("lr", "epochs", "min_steps"))
        return cls(lr, epochs, min_steps, params["batch_size"], prefix)

    def steps_an_epoch(self, n_segments: int) -> int:
        return math.ceil(max(n_segments / self.batch_size, self.min_steps / self.epochs))


def train(
    learner: Learner, data: Data, regime: Regime, context: Context, so_far: Callable[[], Classifier] | None = None
) -> None:
    """Run the epochs that are left. `so_far` gives the classifier as it stands."""
    learner.start(data.segments.device.type, regime.lr)
    if context.epochs.done:
        storage.restore(learner, context.epochs.state)
    with Stepper(learner, data, regime.batch_size) as stepper:
        for epoch in range(context.epochs.done, regime.epochs):
            # With a seed of its own, an epoch is the same after an interruption.
            torch.manual_seed(np.random.SeedSequence([context.seed, epoch]).generate_state(1)[0])
            losses = stepper.epoch(regime.steps_an_epoch(len(data.segments)))
            if diverged := [name for name, value in losses.items() if not math.isfinite(value)]:
                raise FloatingPointError(f"{diverged[0]} diverged in epoch {epoch}; lower `{regime.prefix}lr`")
            context.epochs.ended(losses, partial(storage.state_of, learner), so_far)
