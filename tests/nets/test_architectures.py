"""At width 1, on 128 x 128 images, each net has the layers of its figure in Trinh 2021."""

import pytest
import torch
from torch import nn

from voxtune.method import Context
from voxtune.method.space import defaults
from voxtune_trainables.cnn import Cnn
from voxtune_trainables.nets.autoencoder import Autoencoder
from voxtune_trainables.nets.images import as_images
from voxtune_trainables.nets.layers.to_image import NormedToImage
from voxtune_trainables.sgan import Sgan
from voxtune_trainables.sgan_baseline import SganBaseline
from voxtune_trainables.vae_baseline import VaeBaseline
from voxtune_trainables.vgg16 import Vgg16

SHAPE = (128, 128)
UPSAMPLING = [(64, 32, 32), (128, 64, 64), (256, 128, 128), (1, 128, 128)]
DISCRIMINATOR = [(32, 64, 64), (64, 32, 32), (128, 16, 16), (256, 8, 8), (512, 4, 4), (8192, 1)]
ENCODER = [(32, 128, 128), (64, 64, 64), (64, 32, 32), (64, 16, 16), (4096, 512)]
VGG = [
    *[(64, 128, 128)] * 2,
    *[(128, 64, 64)] * 2,
    *[(256, 32, 32)] * 3,
    *[(512, 16, 16)] * 3,
    *[(512, 8, 8)] * 3,
    *[(8192, 4096), (4096, 4096), (4096, 1)],
]


def published(method):
    return method().learner(SHAPE, torch.ones(2), defaults(method.space) | method.presets["published"], Context(0))


@torch.no_grad()
def shapes(module, run):
    """A convolution's output, and a dense layer's inputs and outputs, in the order in which they run."""
    seen = []

    def note(layer, inputs, output):
        is_dense = isinstance(layer, nn.Linear)
        seen.append((inputs[0].shape[1], layer.out_features) if is_dense else tuple(output.shape[1:]))

    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear | NormedToImage):
            layer.register_forward_hook(note)
    run(torch.rand(2, 1, *SHAPE))
    assert {layer.kernel_size for layer in module.modules() if isinstance(layer, nn.Conv2d)} == {(3, 3)}
    return seen


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (Cnn, [(16, 128, 128), (32, 128, 128), (64, 128, 128), (64 * 64 * 64, 128), (128, 64), (64, 1)]),
        (Vgg16, VGG),
        (SganBaseline, DISCRIMINATOR),
        (Sgan, DISCRIMINATOR),
        (VaeBaseline, [*ENCODER, (512, 10), (10, 1)]),
    ],
)
def test_the_classifier(method, expected):
    net = published(method).classifier
    assert shapes(net, net) == expected


def test_the_generator_and_the_second_head():
    gan = published(Sgan)
    assert gan.noise_shape == (64, 16, 16)
    assert shapes(gan, lambda images: gan.realness(gan.net.trunk(gan.generate(2)))) == UPSAMPLING + DISCRIMINATOR


def test_the_autoencoder():
    net = Autoencoder(SHAPE, width=1.0)
    assert shapes(net, net) == [*ENCODER, (512, 512), (512, 512), (512, 16 * 16), *UPSAMPLING]


def test_activations_and_dropout():
    def settings(method):
        layers = list(published(method).classifier.modules())
        slopes = [layer.negative_slope for layer in layers if isinstance(layer, nn.LeakyReLU)]
        dropped = [layer.p for layer in layers if isinstance(layer, nn.Dropout)]
        return slopes, dropped, sum(isinstance(layer, nn.BatchNorm2d) for layer in layers)

    assert settings(Cnn) == ([], [], 3)
    assert settings(Sgan) == ([0.2] * 5, [0.25] * 5, 5)
    assert settings(VaeBaseline) == ([], [0.3], 4)


def test_a_segment_of_96_frames_is_padded_with_zeros_to_128():
    images = as_images(torch.full((2, 96, 128), 255, dtype=torch.uint8))
    assert images.shape == (2, 1, *SHAPE)
    assert (images[:, :, :96] == 1).all()
    assert (images[:, :, 96:] == 0).all()
