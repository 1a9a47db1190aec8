from typing import TYPE_CHECKING

from voxtune.method import Context, Params
from voxtune_trainables.neural import THESIS, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor


class VaeBaseline(NetMethod):
    """The VAE's encoder and two dense layers, trained from random weights on the labels alone."""

    source = "Trinh 2021, section 6.2"
    presets = {"published": THESIS}

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.autoencoder import EncoderClassifier
        from voxtune_trainables.nets.learners.base import Supervised

        return Supervised(EncoderClassifier(shape, len(class_counts), params["width"]), class_counts)
