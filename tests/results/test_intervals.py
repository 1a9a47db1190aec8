from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, norm, t
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from support.scores import scored
from voxtune.results.intervals import Estimator, holm


def estimate(labels, right, speaker, fold):
    """The UAR of one repeat in which the rows `right` are classified correctly."""
    probabilities = np.eye(2)[np.where(right, labels, 1 - labels)]
    return Estimator(scored(labels, probabilities, speaker=speaker, fold=fold), [1]).estimates()["uar"]


def uar(*columns):
    return list(estimate(*columns).bounded())


def test_the_first_term_is_the_variance_over_resamples_of_the_speakers():
    rng = np.random.default_rng(0)
    speaker = np.repeat(np.arange(80), rng.integers(1, 6, 80))
    labels = (speaker < 30).astype(int)
    shares = norm.cdf(rng.normal(size=80)[speaker] + rng.normal(labels - 0.5, 0.5))
    found = Estimator(scored(labels, np.column_stack([1 - shares, shares]), speaker=speaker), [1]).estimates()
    weights = rng.multinomial(80, np.full(80, 1 / 80), 500)[:, speaker]
    for name, measure, given in (("uar", balanced_accuracy_score, shares > 0.5), ("auc", roc_auc_score, shares)):
        resampled = [measure(labels, given, sample_weight=own) for own in weights]
        assert found[name].error == pytest.approx(np.std(resampled), rel=0.08)


def test_more_recordings_of_the_same_speakers_do_not_narrow_the_interval():
    speaker = np.arange(60)
    columns = [speaker % 2, np.random.default_rng(0).random(60) < 0.7, speaker, speaker % 5]
    assert uar(*(np.repeat(column, 10) for column in columns)) == pytest.approx(uar(*columns))


def test_the_variance_between_cells_over_their_number_is_added():
    speaker = np.arange(200)
    labels, right = speaker % 2, speaker < 140
    (_, even_low, _), (value, uneven_low, _) = (uar(labels, right, speaker, f) for f in (speaker % 5, speaker // 40))
    added = ((value - uneven_low) ** 2 - (value - even_low) ** 2) / t.ppf(0.975, 199) ** 2
    assert added == pytest.approx(np.var([1, 1, 1, 0.5, 0], ddof=1) / 5)


def test_repeats_that_label_the_same_speakers_again_do_not_narrow_the_interval():
    speaker = np.arange(40)
    once = scored(speaker % 2, np.eye(2)[np.random.default_rng(0).integers(2, size=40)], fold=speaker)
    thrice = replace(once[np.tile(speaker, 3)], repeat=np.arange(120) // 40, shape=(40, 3, 40))
    errors = [
        Estimator(own, [1]).estimates()["uar"].error for own in (once, thrice.with_budget(39), thrice.with_budget(2))
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.02)
    assert errors[2] < 0.85 * errors[0]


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
        first, second = (estimate(speaker % 2, ease < skill, speaker, speaker % 5) for skill in (0.7, 0.6))
        intervals.append(first.minus(second).interval)
    value, low, high = np.transpose(intervals)
    assert np.mean((low <= 0.1) & (high >= 0.1)) >= 0.93
    alone = uar(speaker % 2, ease < 0.7, speaker, speaker % 5)
    assert np.mean(high - value) < 2 * norm.ppf(0.975) * value.std()
    assert np.mean(high - value) < 0.8 * (alone[2] - alone[0])


def test_a_small_class_that_is_all_wrong_is_not_certain_either():
    speaker = np.arange(105)
    value, _, high = uar((speaker < 5) * 1, speaker >= 5, speaker, speaker % 5)
    assert high - value == pytest.approx(binomtest(0, 5).proportion_ci().high / 2)


def test_equal_predictions_do_not_differ_and_four_speakers_prove_nothing():
    speaker = np.arange(4)
    right, wrong = (estimate(speaker % 2, np.full(4, own), speaker, speaker // 2) for own in (True, False))
    assert right.minus(right).p() == 1
    assert right.minus(wrong).p() == pytest.approx(binomtest(4, 4).pvalue)


def test_holms_correction_steps_down_from_the_smallest_p():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
