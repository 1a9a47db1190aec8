import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from support.scores import scored
from voxtune.results.intervals import Estimator
from voxtune.results.metrics import auc, counted, matched_auc, sensitivity_at
from voxtune.results.probabilities import FALSE_POSITIVE_RATES, calibration, confusions, roc


def by_sklearn(labels, probabilities, focus, weights):
    predicted, weighted = probabilities.argmax(axis=1), {"sample_weight": weights}

    def against_rest(measure):
        return np.mean([measure(labels == c, predicted == c, probabilities[:, c]) for c in focus])

    return {
        "uar": metrics.balanced_accuracy_score(labels, predicted, **weighted),
        "accuracy": metrics.accuracy_score(labels, predicted, **weighted),
        "auc": against_rest(lambda true, _, p: metrics.roc_auc_score(true, p, **weighted)),
        "sensitivity": against_rest(lambda true, called, _: metrics.recall_score(true, called, **weighted)),
        "specificity": against_rest(lambda true, called, _: metrics.recall_score(~true, ~called, **weighted)),
        "f1": against_rest(lambda true, called, _: metrics.f1_score(true, called, **weighted)),
        "mcc": metrics.matthews_corrcoef(labels, predicted, **weighted),
    }


def values_of(labels, probabilities, focus, weights):
    estimates = Estimator(scored(labels, probabilities, weights=weights), focus).estimates()
    return {name: estimate.value for name, estimate in estimates.items()}


def drawn(seed, n_classes=2, has_ties=False):
    """Labels, probabilities and weights."""
    rng = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(n_classes), rng.integers(n_classes, size=30)])
    shares = rng.integers(1, 4, (len(labels), n_classes)) if has_ties else rng.random((len(labels), n_classes))
    return labels, shares / shares.sum(axis=1, keepdims=True), rng.uniform(0.1, 3, len(labels))


@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans(), st.booleans())
def test_every_metric_equals_scikit_learns(seed, n_classes, has_positive, has_ties):
    labels, probabilities, weights = drawn(seed, n_classes, has_ties)
    case = labels, probabilities, [seed % n_classes] if has_positive else list(range(n_classes)), weights
    assert values_of(*case) == pytest.approx(by_sklearn(*case))


def test_a_classifier_that_always_says_the_same_scores_as_in_scikit_learn():
    case = np.array([0, 0, 1]), np.tile([0.9, 0.1], (3, 1)), [1], np.ones(3)
    assert values_of(*case) == pytest.approx(by_sklearn(*case))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rows_influence_is_how_scikit_learns_metric_moves_with_its_weight(n_classes):
    labels, probabilities, weights = drawn(0, n_classes, has_ties=True)
    zeros = np.zeros(len(labels), int)
    found = counted(labels, probabilities, [1], weights, zeros)
    found["auc"] = auc(labels == 1, probabilities[:, 1], weights, zeros)
    before = by_sklearn(labels, probabilities, [1], weights)
    for row in range(8):
        after = by_sklearn(labels, probabilities, [1], weights * (1 + 1e-6 * (np.arange(len(labels)) == row)))
        slopes = {name: (after[name] - before[name]) / 1e-6 for name in before}
        assert {name: own.influence[row] for name, own in found.items()} == pytest.approx(slopes, abs=1e-6)


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([1, 0.1]))
def test_the_matched_auc_of_each_repeat_equals_a_count_of_its_pairs(seed, has_ties, step):
    (labels, probabilities, weights), rng = drawn(seed, has_ties=has_ties), np.random.default_rng(seed)
    steps, repeat, scores = rng.integers(round(12 / step), size=32), np.arange(32) // 16, probabilities[:, 1]
    is_pair = (
        (np.abs(steps[:, None] - steps) <= round(3 / step)) & (labels[:, None] > labels) & (repeat[:, None] == repeat)
    )
    pairs, wins = is_pair * np.outer(weights, weights), (np.sign(scores[:, None] - scores) + 1) / 2
    with np.errstate(invalid="ignore"):
        expected = np.bincount(repeat, (pairs * wins).sum(axis=1)) / np.bincount(repeat, pairs.sum(axis=1))
    np.testing.assert_allclose(
        matched_auc(labels == 1, scores, weights, repeat, 40 + steps * step, 3).values, expected, atol=1e-12
    )


@given(st.integers(0, 10**6), st.booleans())
def test_the_auc_of_several_repeats_is_the_matched_one_with_every_pair_in_reach(seed, has_ties):
    labels, probabilities, weights = drawn(seed, has_ties=has_ties)
    case = labels == 1, probabilities[:, 1], weights, np.random.default_rng(seed).choice([0, 1, 3], 32)
    for found, expected in zip(auc(*case), matched_auc(*case, np.zeros(32), 0), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0.5, 0.8, 0.95]))
def test_the_sensitivity_at_a_specificity_is_the_best_on_scikit_learns_roc_curve(seed, has_ties, specificity):
    labels, probabilities, _ = drawn(seed, has_ties=has_ties)
    false, true, _ = metrics.roc_curve(labels, probabilities[:, 1], drop_intermediate=False)
    found = sensitivity_at(specificity, labels == 1, probabilities[:, 1], np.ones(32), np.zeros(32, int))
    assert found.values == pytest.approx([true[false <= 1 - specificity + 1e-9].max()])


def test_the_roc_curve_and_the_confusions_equal_scikit_learns():
    labels, probabilities, _ = drawn(1, has_ties=True)
    area = np.trapezoid(roc(scored(labels, probabilities), [1]), FALSE_POSITIVE_RATES)
    assert area == pytest.approx(metrics.roc_auc_score(labels, probabilities[:, 1]), abs=0.003)
    twice = scored(np.tile(labels, 2), np.tile(probabilities, (2, 1)), repeat=np.arange(64) // 32)
    np.testing.assert_array_equal(confusions(twice), metrics.confusion_matrix(labels, probabilities.argmax(axis=1)))


def test_calibration_is_judged_at_equal_priors():
    rng = np.random.default_rng(0)
    labels = (rng.random(50_000) < 0.1).astype(int)
    odds = np.exp(rng.normal(labels - 0.5))  # the likelihood ratio of two unit Gaussians
    for factor, is_calibrated in ((1, True), (1 / 9, False)):
        shares = factor * odds / (1 + factor * odds)
        assert (calibration(scored(labels, np.column_stack([1 - shares, shares])), [1])[2] < 0.015) == is_calibrated
