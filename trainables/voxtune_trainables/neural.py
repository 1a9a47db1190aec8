"""What the neural methods share. Planning a study reads their files, so they import torch only to fit."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING

from voxtune.method import (
    Context,
    Fixed,
    Labelled,
    LogUniform,
    Method,
    Params,
    Resources,
    Share,
    Space,
    Spectrogram,
    Unlabelled,
)
from voxtune_trainables.nets.fitted import FittedNet

if TYPE_CHECKING:
    from torch import Tensor as Tensor

    from voxtune_trainables.nets.base import Shape as Shape
    from voxtune_trainables.nets.learners.base import Supervised as Supervised

TRAINING: Space = {
    "lr": LogUniform(1e-5, 3e-3, default=1e-3),
    "width": Fixed(0.25, above=0),
    "epochs": Fixed(10, above=0),
    "min_steps": Fixed(500, above=-1),
    "batch_size": Fixed(32, above=1),
    "calibrate": Fixed(True),
}
POOL: Space = {"unlabelled": Fixed(True), "pool_segments": Fixed(20_000, above=1)}
MASKED = Share(0.05, 0.5, default=0.25)
# Trinh 2021, sections 5.2.2 and 6.2.2; and Trinh and O'Brien 2020, whose 10,000 "epochs" are read as steps.
THESIS: Params = {"lr": 2e-5, "width": 1.0, "epochs": 100, "min_steps": 0, "batch_size": 32, "calibrate": False}
CONFERENCE: Params = {**THESIS, "min_steps": 10_000}


class NetMethod(Method):
    """A net on spectrogram segments, trained by the common loop."""

    features = Spectrogram()
    classifier = FittedNet
    space = TRAINING
    resources = Resources(gpus=0.25)
    keeps_training_rows = False

    @abstractmethod
    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        """The untrained nets, and what a step does to them."""

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedNet:
        from voxtune_trainables.nets import fitting

        return fitting.fit(partial(self.learner, params=params, context=context), labelled, pool, params, context)
