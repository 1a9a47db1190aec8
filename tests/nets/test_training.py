"""The one loop, under every net and on each device."""

import numpy as np
import pytest

from support.nets import BRIEFLY, NETS, SEMI_SUPERVISED, Noted, bands, fit, on_each_device
from voxtune.method import Epochs
from voxtune_trainables.cnn import Cnn
from voxtune_trainables.nets.fitted import FittedNet
from voxtune_trainables.nets.training import Regime
from voxtune_trainables.sgan import Sgan
from voxtune_trainables.vae import Vae

LABELLED, POOL, TEST = bands(32, seed=0), bands(32, seed=1), bands(8, seed=2)


def predictions(method, device, pool=POOL, **given):
    return fit(method, LABELLED, pool, device, **BRIEFLY | given).predict(TEST.inputs())


@on_each_device
@pytest.mark.parametrize("method", NETS)
def test_neither_an_interruption_nor_validation_changes_a_fit(method, device):
    watched, resumed = Noted(validation=TEST), Epochs()
    expected = predictions(method, device)
    np.testing.assert_array_equal(predictions(method, device, watch=watched), expected)
    for resumed.done, resumed.state in enumerate(watched.states, 1):
        np.testing.assert_array_equal(predictions(method, device, watch=resumed), expected)


@on_each_device
@pytest.mark.parametrize("method", SEMI_SUPERVISED)
def test_the_result_changes_with_the_pool_unless_the_pool_is_switched_off(method, device):
    def with_each_pool(**given):
        given |= {"threshold": 0.5, "ramp_steps": 1}
        return [predictions(method, device, pool, **given) for pool in (POOL, bands(32, seed=3))]

    assert not np.allclose(*with_each_pool())
    np.testing.assert_array_equal(*with_each_pool(unlabelled=False))


@on_each_device
@pytest.mark.parametrize("method", [Cnn, Sgan])
def test_a_fit_that_diverges_says_so(method, device):
    with pytest.raises(FloatingPointError, match=r"_loss diverged in epoch 0; lower `lr`"):
        predictions(method, device, lr=1e30)


@on_each_device
@pytest.mark.parametrize("method", [Sgan, Vae])
def test_a_generator_draws_pictures_and_is_not_saved(method, device, tmp_path):
    odd = bands(8, seed=0, side=13)
    fitted = fit(method, odd, odd, device, **BRIEFLY)
    pictures = fitted.imitate(odd.inputs())
    assert pictures.shape == (8, 13, 13)
    assert 0 <= pictures.min() < pictures.max() <= 1
    fitted.save(tmp_path)
    loaded = FittedNet.load(tmp_path)
    assert loaded.imitate(odd.inputs()) is None
    np.testing.assert_allclose(loaded.predict(odd.inputs()), fitted.predict(odd.inputs()), atol=1e-3)


def test_an_epoch_is_one_pass_unless_that_would_leave_too_few_steps():
    assert Regime(1e-3, epochs=100, min_steps=0, batch_size=32).steps_an_epoch(200) == 7
    assert Regime(1e-3, epochs=10, min_steps=500, batch_size=32).steps_an_epoch(200) == 50
    assert Regime(1e-3, epochs=10, min_steps=500, batch_size=32).steps_an_epoch(3200) == 100
