import numpy as np
import pytest
from scipy.stats import binomtest, norm

from voxtune.results.intervals import Scored, estimate, estimate_difference


def scored(labels, right, speaker, fold):
    """One repeat in which the rows `right` are classified correctly."""
    probabilities = np.eye(2)[np.where(right, labels, 1 - labels)]
    return Scored(labels, probabilities, np.ones(len(labels)), speaker, np.zeros(len(labels), int), fold)


def uar(*columns):
    """The value, low and high."""
    return [figures[0] for figures in estimate(scored(*columns), [1])]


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


def test_a_paired_difference_covers_the_truth_and_leaves_out_what_both_methods_share():
    rng, speaker, intervals = np.random.default_rng(0), np.arange(300), []
    for _ in range(100):
        ease = rng.random(300)
        first, second = (scored(speaker % 2, ease < skill, speaker, speaker % 5) for skill in (0.7, 0.6))
        intervals.append([figures[0] for figures in estimate_difference(first, second, [1])])
    value, low, high = np.transpose(intervals)
    assert np.mean((low <= 0.1) & (high >= 0.1)) >= 0.93
    alone = uar(speaker % 2, ease < 0.7, speaker, speaker % 5)
    assert np.mean(high - value) < 2 * norm.ppf(0.975) * value.std()
    assert np.mean(high - value) < 0.8 * (alone[2] - alone[0])
