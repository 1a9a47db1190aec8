from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from voxtune.method import Arrays, Choice, Context, Fixed, Params, Space, Stage, Unlabelled
from voxtune_trainables.neural import POOL, THESIS, TRAINING, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor

_PRETRAINING: Space = {
    # A choice and not a range, since every value costs a pretraining in every fold.
    "beta": Choice((0.1, 1.0, 4.0), default=1.0, above=0),
    "pretraining_lr": Fixed(1e-3, above=0),
    "pretraining_epochs": Fixed(5, above=0),
    "pretraining_min_steps": TRAINING["min_steps"],
}
_STAGE = Stage(over="pool", params=(*_PRETRAINING, "width", "batch_size", "pool_segments"))


class Vae(NetMethod):
    """A variational autoencoder is pretrained without labels, and its encoder is fine-tuned on them."""

    source = "Trinh 2021, chapter 6"
    space = {**TRAINING, **POOL, **_PRETRAINING}
    presets = {
        "published": {
            **THESIS,
            "beta": 1.0,
            "pretraining_lr": 2e-5,
            "pretraining_epochs": 20,
            "pretraining_min_steps": 0,
        }
    }
    stage = _STAGE
    twin = "vae-baseline"

    @classmethod
    def stage_for(cls, params: Params) -> Stage:
        return _STAGE if params["unlabelled"] else replace(_STAGE, over="budget")

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        from voxtune_trainables.nets import fitting
        from voxtune_trainables.nets.learners.variational import Variational

        build = partial(Variational, width=params["width"], beta=params["beta"])
        return fitting.pretrain(build, samples, params, context)

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.learners.variational import FineTuning

        return FineTuning(shape, class_counts, params["width"], context.prepared)
