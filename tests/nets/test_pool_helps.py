"""Tasks that few labels leave open, and a pool settles."""

import numpy as np
import pytest

from support.nets import accuracy, as_samples, fit
from voxtune_trainables.fixmatch import FixMatch
from voxtune_trainables.mean_teacher import MeanTeacher
from voxtune_trainables.sgan import Sgan
from voxtune_trainables.vae import Vae

pytestmark = pytest.mark.slow


def stripes(n, seed):
    """Along time in one class and along frequency in the other, at any period and phase."""
    labels, rng = np.arange(n) % 2, np.random.default_rng(seed)
    wave = np.sin(np.arange(16) * rng.uniform(0.8, 2.5, (n, 1)) + rng.uniform(0, 7, (n, 1)))
    pattern = np.where(labels[:, None, None], wave[:, :, None], wave[:, None, :])
    return as_samples(0.5 + 0.4 * pattern + rng.normal(0, 0.05, (n, 16, 16)), labels)


@pytest.mark.parametrize(
    ("method", "n_labels", "params"),
    [(Sgan, 16, {"min_steps": 300}), (Vae, 4, {"min_steps": 50, "pretraining_min_steps": 300})],
)
def test_a_generative_model_learns_from_the_pool_the_stripes_that_the_labels_lack(method, n_labels, params):
    def error(seed, unlabelled):
        labelled, pool = stripes(n_labels, seed), stripes(1000, 100 + seed)
        fitted = fit(method, labelled, pool, seed=seed, unlabelled=unlabelled, **params)
        return 1 - accuracy(fitted, stripes(400, 200))

    with_pool, without = (np.mean([error(seed, used) for seed in range(3)]) for used in (True, False))
    assert with_pool < min(0.05, without / 2)


def cues(n, seed, low, high):
    """The class shows in the low bins, the high bins, or both. -1 turns a cue round."""
    labels = np.arange(n) % 2
    pattern = (2 * labels - 1)[:, None, None] * np.repeat([low, -low, high, -high], [2, 2, 6, 6])
    return as_samples(0.5 + 0.4 * pattern + np.random.default_rng(seed).normal(0, 0.05, (n, 16, 16)), labels)


@pytest.mark.parametrize("high", [1, -1])
@pytest.mark.parametrize("method", [FixMatch, MeanTeacher])
def test_consistency_carries_the_labels_over_to_a_cue_that_only_the_pool_ties_to_them(method, high):
    """The labels are the same whichever way round the high cue is, so without the pool the two scores sum to 1."""
    params = {"min_steps": 200, "masked": 0.5, "ramp_steps": 20, "teacher_steps": 10}
    fitted = fit(method, cues(32, 0, low=1, high=0), cues(500, 1, low=1, high=high), **params)
    assert accuracy(fitted, cues(200, 2, low=0, high=high)) > 0.95
