from typing import TYPE_CHECKING

from voxtune.method import Context, Params
from voxtune_trainables.neural import CONFERENCE, THESIS, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor


class SganBaseline(NetMethod):
    """The GAN's discriminator and class head, trained on the labels alone."""

    source = "Trinh 2021, section 5.2; Trinh and O'Brien 2020"
    presets = {"published": THESIS, "conference": CONFERENCE}

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.discriminator import Discriminator
        from voxtune_trainables.nets.learners.base import Supervised

        return Supervised(Discriminator(shape, len(class_counts), params["width"]), class_counts)
