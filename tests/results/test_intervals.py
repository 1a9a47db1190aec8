import numpy as np
import pytest
from scipy.stats import binomtest, norm

from voxtune.results.intervals import Scored, estimate


def uar(labels, right, speaker, fold):
    """The value, low and high of one repeat in which the rows `right` are classified correctly."""
    probabilities = np.eye(2)[np.where(right, labels, 1 - labels)]
    scored = Scored(labels, probabilities, np.ones(len(labels)), speaker, np.zeros(len(labels), int), fold)
    return [figures[0] for figures in estimate(scored, [1])]


def test_more_recordings_of_the_same_speakers_do_not_narrow_the_interval():
    speaker = np.arange(60)
    columns = [speaker % 2, np.random.default_rng(0).random(60) < 0.7, speaker, speaker % 5]
    assert uar(*(np.repeat(column, 10) for column in columns)) == pytest.approx(uar(*columns))


def test_the_variance_between_cells_over_their_number_is_added():
    speaker = np.arange(200)
    labels, right = speaker % 2, speaker < 140
    (_, even_low, _), (value, uneven_low, _) = (uar(labels, right, speaker, f) for f in (speaker % 5, speaker // 40))
    added = ((value - uneven_low) ** 2 - (value - even_low) ** 2) / norm.ppf(0.975) ** 2
    assert added == pytest.approx(np.var([1, 1, 1, 0.5, 0], ddof=1) / 5)


def test_a_perfect_score_on_few_speakers_is_not_certain():
    speaker = np.arange(12)
    exact = binomtest(12, 12).proportion_ci()
    assert uar(speaker % 2, np.ones(12, bool), speaker, speaker % 3) == pytest.approx([1, exact.low, 1])


def test_intervals_cover_the_truth_when_each_cell_learns_something_else():
    rng, speaker, covered = np.random.default_rng(0), np.arange(150), []
    for _ in range(200):
        skill = rng.uniform(0.5, 0.9, 5)
        _, low, high = uar(speaker % 2, rng.random(150) < skill[speaker % 5], speaker, speaker % 5)
        covered.append(low <= 0.7 <= high)
    assert np.mean(covered) >= 0.93
