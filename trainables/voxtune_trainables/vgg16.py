from typing import TYPE_CHECKING

from voxtune.method import Context, Fixed, LogUniform, Params
from voxtune_trainables.neural import THESIS, TRAINING, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor

_CONVOLUTIONS = [f"features.{layer}" for layer in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)]


class Vgg16(NetMethod):
    """VGG-16 on spectrogram segments, from random weights or with ImageNet's convolutions."""

    source = "Simonyan and Zisserman 2015; Trinh 2021, section 5.2"
    space = {**TRAINING, "lr": LogUniform(1e-5, 1e-3, default=2e-4), "width": Fixed(0.125, above=0)}
    presets = {"published": THESIS}
    pretrained = tuple(f"{layer}.{part}" for layer in _CONVOLUTIONS for part in ("weight", "bias"))

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets import base, vgg
        from voxtune_trainables.nets.learners.base import Supervised
        from voxtune_trainables.nets.weights import load_weights

        given, width = context.pretrained, params["width"]
        channels = [len(given[f"{c}.bias"]) for c in _CONVOLUTIONS] if given else base.scaled(width, *vgg.CHANNELS)
        net = vgg.Vgg(shape, len(class_counts), width, channels)
        if given:
            load_weights(net.trunk.get_submodule("features"), given, "features.")
        return Supervised(net, class_counts)
