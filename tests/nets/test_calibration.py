from dataclasses import replace

import numpy as np
import pytest

from support.nets import Noted, as_samples, context_for, fit
from voxtune_trainables.cnn import Cnn
from voxtune_trainables.nets.calibration import offsets_for, set_aside
from voxtune_trainables.nets.fitted import FittedNet
from voxtune_trainables.vae_baseline import VaeBaseline


def voices(n, one_in, seed):
    """Three segments a speaker. Nothing but the speaker tells of the class."""
    rng, speaker = np.random.default_rng(seed), np.repeat(np.arange(n), 3)
    images = rng.normal(0.5, 0.15, (n, 16, 16))[speaker] + rng.normal(0, 0.02, (3 * n, 16, 16))
    return replace(as_samples(images, (speaker % one_in == 0).astype(int)), speaker=speaker, group=speaker)


@pytest.mark.parametrize("method", [Cnn, VaeBaseline])
def test_a_net_that_has_memorised_its_speakers_does_not_lean_to_the_common_class(method, tmp_path):
    labelled, new, shares = voices(240, one_in=6, seed=0), voices(300, one_in=2, seed=1).inputs(), []
    for seed in range(2):
        fitted = fit(method, labelled, labelled[:0], seed=seed, watch=(noted := Noted()), lr=3e-3, min_steps=300)
        assert noted.figures == pytest.approx(
            {"training_uar": 1, "set_aside": len(labelled) / 5, "on_gpu": 0}, abs=0.01
        )
        assert replace(fitted, offsets=(0,)).predict(new)[:, 1].mean() < 0.3
        shares.append(fitted.predict(new)[:, 1].mean())
    assert np.mean(shares) == pytest.approx(0.5, abs=0.12)
    fitted.save(tmp_path)
    np.testing.assert_array_equal(FittedNet.load(tmp_path).predict(new), fitted.predict(new))


def test_the_published_preset_trains_on_every_label():
    labelled, noted = voices(60, one_in=6, seed=0), Noted()
    fitted = fit(Cnn, labelled, labelled[:0], watch=noted, **Cnn.presets["published"] | {"epochs": 1})
    assert (noted.figures["set_aside"], any(fitted.offsets)) == (0, False)


def test_speakers_set_aside_are_in_neither_the_training_samples_nor_the_pool():
    labelled = voices(60, one_in=4, seed=0)
    kept, pool, held = set_aside(labelled, labelled, context_for(labelled))
    assert np.bincount(held.labels).tolist() == [3 * 9, 3 * 3]
    assert set(kept.speaker) == set(pool.speaker) == set(range(60)) - set(held.speaker)


@pytest.mark.parametrize(("n", "one_in"), [(60, 2), (60, 3), (6, 6)])
def test_none_are_set_aside_from_classes_of_about_equal_size_or_of_one_speaker(n, one_in):
    labelled = voices(n, one_in, seed=0)
    assert list(map(len, set_aside(labelled, labelled, context_for(labelled)))) == [3 * n, 3 * n, 0]


def test_the_offsets_undo_the_log_priors_in_exact_posteriors():
    rng, priors = np.random.default_rng(0), np.array([0.7, 0.2, 0.1])
    labels = rng.choice(3, 20_000, p=priors)
    likelihoods = -((rng.normal(labels)[:, None] - np.arange(3)) ** 2) / 2
    offsets = offsets_for(likelihoods + np.log(priors), as_samples(np.zeros((len(labels), 1, 1)), labels))
    assert np.diff(offsets) == pytest.approx(-np.diff(np.log(priors)), abs=0.05)
