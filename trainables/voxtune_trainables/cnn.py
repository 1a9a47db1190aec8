from typing import TYPE_CHECKING

from voxtune.method import Context, LogUniform, Params
from voxtune_trainables.neural import THESIS, TRAINING, NetMethod

if TYPE_CHECKING:
    from voxtune_trainables.neural import Shape, Supervised, Tensor


class Cnn(NetMethod):
    """Three convolutions and two dense layers on spectrogram segments."""

    source = "Trinh 2021, section 4.2"
    space = {**TRAINING, "lr": LogUniform(1e-5, 3e-3, default=3e-4)}
    presets = {"published": {**THESIS, "lr": 1e-3, "epochs": 30}}

    def learner(self, shape: Shape, class_counts: Tensor, params: Params, context: Context) -> Supervised:
        from voxtune_trainables.nets.convnet import ConvNet
        from voxtune_trainables.nets.learners.base import Supervised

        return Supervised(ConvNet(shape, len(class_counts), params["width"]), class_counts)
