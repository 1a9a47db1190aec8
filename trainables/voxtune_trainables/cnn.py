from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from voxtune.method import (
    Classifier,
    Context,
    Fixed,
    Floats,
    Labelled,
    LogUniform,
    Method,
    Params,
    Resources,
    Samples,
    Spectrogram,
    Unlabelled,
)

# torch is imported where it is used: planning a study reads this file, and must stay quick.
if TYPE_CHECKING:
    from voxtune_trainables.nets.convnet import ConvNet


@dataclass(frozen=True)
class FittedCnn(Classifier):
    net: "ConvNet"

    def predict(self, samples: Samples) -> Floats:
        from voxtune_trainables.nets import training

        return training.predict(self.net, samples)

    def save(self, folder: Path) -> None:
        from voxtune_trainables.nets import storage

        storage.save(self.net, self.net.settings, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from voxtune_trainables.nets import convnet, storage

        return cls(storage.load(convnet.ConvNet, folder))


class Cnn(Method):
    """Three convolutions and two dense layers on spectrogram segments."""

    source = "Trinh 2021, section 4.2"
    features = Spectrogram()
    classifier = FittedCnn
    space = {
        "lr": LogUniform(1e-5, 3e-3, default=3e-4),
        "width": Fixed(0.25),
        "epochs": Fixed(10),
        "batch_size": Fixed(32),
    }
    presets = {"published": {"lr": 1e-3, "width": 1.0, "epochs": 30, "batch_size": 32}}
    resources = Resources(gpus=0.25)
    keeps_training_rows = False

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedCnn:
        from voxtune_trainables.nets import convnet, training

        _, frames, bins = labelled[:1].values().shape
        with training.seeded(context) as device:
            net = convnet.ConvNet(max(frames, bins), labelled.n_classes, params["width"])
            training.train(net, labelled, params["lr"], params["epochs"], params["batch_size"], device)
        return FittedCnn(net)
