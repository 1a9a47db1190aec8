"""Each rewritten layer beside the literal one: the same outputs and gradients in float64."""

import pytest
import torch
from torch import nn
from torch.nn import functional

from support.nets import on_each_device
from voxtune_trainables.nets.layers import upsampling
from voxtune_trainables.nets.layers.dropout import ByteDropout
from voxtune_trainables.nets.layers.norm import BatchNorm, settle
from voxtune_trainables.nets.layers.to_image import NormedToImage


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def random(*shape, device):
    return torch.randn(shape, dtype=torch.float64, device=device, requires_grad=True)


def assert_same(fast, literal, inputs):
    direction = torch.randn_like(literal)
    results = [(output, *torch.autograd.grad(output, inputs, direction)) for output in (fast, literal)]
    torch.testing.assert_close(*results, rtol=1e-10, atol=1e-10)


@on_each_device
@pytest.mark.parametrize("form", [upsampling.transposed, upsampling.nine_products])
@pytest.mark.parametrize("size", [(1, 1), (3, 5)])
def test_upsampling_and_convolution(form, size, device, monkeypatch):
    monkeypatch.setattr(upsampling, "_ELEMENTS_IN_CACHE", 2000)  # so that the batch is cut unevenly
    images, weight, bias = inputs = [random(*shape, device=device) for shape in [(5, 3, *size), (4, 3, 3, 3), (4,)]]
    literal = functional.conv2d(functional.interpolate(images, scale_factor=2), weight, bias, padding=1)
    assert_same(form(*inputs), literal, inputs)
    assert device == "cuda" or form(*inputs).is_contiguous(memory_format=torch.channels_last)  # cuDNN's float64 is not


@on_each_device
def test_batch_norm_and_the_last_convolution(device):
    layer, activations = NormedToImage(5).to(device, torch.float64), random(3, 5, 4, 6, device=device)
    for weights in layer.parameters():
        nn.init.normal_(weights)
    normed = functional.batch_norm(activations + 2, None, None, layer.norm.weight, layer.norm.bias, training=True)
    assert_same(layer(activations + 2), layer.conv(normed), [activations, *layer.parameters()])


@on_each_device
def test_dropout_drops_its_share_independently_and_keeps_the_mean(device):
    ones = torch.ones(50, 3, 41, 33, device=device).contiguous(memory_format=torch.channels_last)
    kept = ByteDropout(0.25)(ones)
    assert kept.unique().tolist() == pytest.approx([0, 4 / 3])
    dropped = (kept == 0).permute(0, 2, 3, 1).flatten().float()
    assert [dropped[byte::8].mean().item() for byte in range(8)] == pytest.approx([0.25] * 8, abs=0.012)
    assert (dropped[1:] * dropped[:-1]).mean().item() == pytest.approx(0.25**2, abs=0.003)
    assert ByteDropout(0.25).eval()(ones).equal(ones)


def test_statistics_for_prediction_come_from_the_settling_batches_alone_without_dropout():
    net, real = nn.Sequential(nn.Dropout(0.5), BatchNorm(2)), 3 + 2 * torch.randn(400, 2, 4, 4)
    net(100 + torch.randn(8, 2, 4, 4))  # as a generated batch might be
    assert net[1].running_mean.tolist() == [0, 0]
    settle(net, [torch.randn(8, 2, 4, 4)])
    settle(net, real.split(50))
    torch.testing.assert_close(net[1].running_mean, real.mean((0, 2, 3)))
    torch.testing.assert_close(net[1].running_var, real.var((0, 2, 3)), rtol=0.01, atol=0)
    torch.testing.assert_close(net(real[:1]), net(real)[:1])
