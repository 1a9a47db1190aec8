import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from voxtune.results.metrics import METRICS, score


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


@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans(), st.booleans())
def test_every_metric_equals_scikit_learns(seed, n_classes, has_positive, has_ties):
    rng = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(n_classes), rng.integers(n_classes, size=30)])
    shares = rng.integers(1, 4, (len(labels), n_classes)) if has_ties else rng.random((len(labels), n_classes))
    probabilities = shares / shares.sum(axis=1, keepdims=True)
    focus = [rng.integers(n_classes)] if has_positive else list(range(n_classes))
    weights = np.stack([np.ones(len(labels)), rng.uniform(0.1, 3, len(labels))])
    for row, values in zip(weights, score(labels, probabilities, focus, weights), strict=True):
        assert dict(zip(METRICS, values, strict=True)) == pytest.approx(by_sklearn(labels, probabilities, focus, row))


def test_a_classifier_that_always_says_the_same_scores_as_in_scikit_learn():
    labels, probabilities, weights = np.array([0, 0, 1]), np.tile([0.9, 0.1], (3, 1)), np.ones(3)
    values = dict(zip(METRICS, score(labels, probabilities, [1], weights[None])[0], strict=True))
    assert values == pytest.approx(by_sklearn(labels, probabilities, [1], weights))
