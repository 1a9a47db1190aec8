"""What only a GPU does. docs/nets.md has the command for a host without the platform's libraries."""

import numpy as np
import pytest
import torch

from support.nets import BRIEFLY, NETS, Noted, accuracy, bands, fit, needs_gpu
from voxtune_trainables.nets import stepping
from voxtune_trainables.sgan import Sgan

pytestmark = needs_gpu
LABELLED, POOL, TEST = bands(32, seed=0), bands(200, seed=1), bands(100, seed=2)


@pytest.mark.parametrize("method", NETS)
def test_it_learns_in_bfloat16_on_the_card(method):
    types = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda layer, inputs, output: types.add(output.dtype) if isinstance(layer, torch.nn.Conv2d) else None
    ):
        fitted = fit(method, LABELLED, POOL, "cuda")
    assert torch.bfloat16 in types
    assert all(weights.is_cuda for weights in fitted.net.parameters())
    assert accuracy(fitted, TEST) > 0.95


@pytest.mark.parametrize("method", NETS)
def test_a_replayed_graph_trains_as_the_steps_themselves_do(method, monkeypatch):
    replayed, eager = Noted(), Noted()
    fit(method, LABELLED, POOL, "cuda", watch=replayed, **BRIEFLY)
    monkeypatch.setattr(stepping, "Replayed", lambda step: step)
    fit(method, LABELLED, POOL, "cuda", watch=eager, **BRIEFLY)
    assert replayed.losses == eager.losses
    np.testing.assert_equal(replayed.states[-1], eager.states[-1])


def test_a_fit_that_outgrows_its_share_fails_with_advice_and_the_next_one_runs():
    large = bands(4096, seed=0, side=128)
    with pytest.raises(torch.OutOfMemoryError, match=r"more than its 0\.25 of the GPU's memory; raise `gpus`"):
        fit(Sgan, large, large, "cuda", width=1.0, batch_size=4096)
    assert accuracy(fit(Sgan, LABELLED, POOL, "cuda"), TEST) > 0.95


def test_fits_leave_no_memory_behind():
    held = []
    for seed in range(6):
        fit(Sgan, LABELLED, POOL, "cuda", seed, **BRIEFLY)
        held.append(torch.cuda.memory_allocated())
    assert held[-1] <= held[1]
