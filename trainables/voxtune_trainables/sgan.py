from typing import TYPE_CHECKING

from voxtune.method import Choice, Context, Params
from voxtune_trainables.neural import CONFERENCE, POOL, THESIS, TRAINING, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor


class Sgan(NetMethod):
    """Semi-supervised GAN: one trunk tells the classes apart, and real segments from generated ones."""

    source = "Trinh 2021, chapter 5; Trinh and O'Brien 2020"
    space = {
        **TRAINING,
        **POOL,
        "generator_loss": Choice(("feature-matching", "non-saturating", "minimax"), default="feature-matching"),
    }
    presets = {
        "published": {**THESIS, "generator_loss": "minimax"},
        "conference": {**CONFERENCE, "generator_loss": "minimax", "unlabelled": False},
    }
    uses_pool = True
    twin = "sgan-baseline"

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.learners.adversarial import Adversarial

        return Adversarial(shape, class_counts, params["width"], params["generator_loss"])
