"""An augmentation may change the level, the start and what is heard. It must not change the voice."""

import torch

from support.nets import on_each_device
from voxtune.method import Context, Spectrogram
from voxtune_trainables.nets.augmentation import Augmentation

SIX_DB = 6 / 80


def voices(device):
    torch.manual_seed(0)
    return 0.2 + 0.6 * torch.rand(60, 1, 32, 16, device=device)


@on_each_device
def test_the_weak_view_is_the_same_frames_in_order_under_one_gain(device):
    images, shifts, gains = voices(device), set(), []
    for (image,), (view,) in zip(images, Augmentation(SIX_DB, 0.25).weak(images), strict=True):
        is_heard = view.any(1)
        shift = int((~is_heard).sum()) * (1 if is_heard[-1] else -1)
        change = (view - image.roll(shift, 0))[is_heard]
        assert change.std() < 1e-6
        shifts.add(shift)
        gains.append(change.mean().item() / SIX_DB)
    assert shifts == set(range(-4, 5))
    assert -1 <= min(gains) < -0.8
    assert 0.8 < max(gains) <= 1


@on_each_device
def test_the_strong_view_only_silences_a_stretch_and_a_band_of_the_weak_one(device):
    views = Augmentation(SIX_DB, masked=0.25)
    weak, strong = views.weak(voices(device)), views.strong(voices(device))
    frames, bins = strong.any(3, keepdim=True), strong.any(2, keepdim=True)
    assert strong.equal(weak * frames * bins)
    assert (weak.any(3, keepdim=True) & ~frames).sum(2).max() == 32 / 4
    assert (~bins).sum(3).max() == 16 / 4


def test_silence_stays_silent():
    assert not Augmentation(SIX_DB, 0.25).weak(torch.zeros(20, 1, 16, 16)).any()


def test_cepstra_get_no_gain():
    gains = [
        Augmentation.of(Context(0, features=Spectrogram(scale=scale)), 0.25).gain for scale in ("linear", "mel", "mfcc")
    ]
    assert gains == [SIX_DB, SIX_DB, 0]
