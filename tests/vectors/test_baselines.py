"""The scaling and the baselines' stored forms, beside scikit-learn's and pandas'."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from support.tables import voices
from voxtune.method import Context, Imbalance, Labelled
from voxtune.method.space import defaults
from voxtune_trainables.boosting import Boosting
from voxtune_trainables.knn import Knn
from voxtune_trainables.logistic import Logistic
from voxtune_trainables.session_logistic import summarise
from voxtune_trainables.vectors.base import calibration_folds
from voxtune_trainables.vectors.linear import fit_logistic
from voxtune_trainables.vectors.scaling import Scaling

X, NEW = (voices(36, 1, seed=seed).iloc[:, 2:].to_numpy() for seed in (0, 1))


def as_samples(values, labels):
    index = np.arange(len(values))
    return Labelled(values.__getitem__, index, index, index, index, index, 0 * index, labels, index)


def among_deciles(new):
    """Not QuantileTransformer, whose quantiles do not interpolate between rows."""
    deciles = pd.DataFrame(X).quantile(np.linspace(0, 1, 11))
    return np.column_stack([np.interp(new[:, column], deciles[column], deciles.index) for column in deciles])


@pytest.mark.parametrize(
    ("kind", "reference"),
    [
        ("standard", lambda new: StandardScaler().fit(X).transform(new).clip(-4, 4)),
        ("unit", MinMaxScaler(clip=True).fit(X).transform),
        ("ranks", lambda new: (among_deciles(new) - 0.5) * 12**0.5),
    ],
)
def test_a_scaling_equals_its_reference(kind, reference):
    np.testing.assert_allclose(Scaling.of(X, kind)(3 * NEW), reference(3 * NEW), atol=1e-9)


def test_an_empty_cell_takes_the_training_median_and_a_column_that_never_varied_is_dropped():
    training = np.array([[1, 7, np.nan], [2, 7, np.nan], [9, np.nan, np.nan], [np.nan, 7, np.nan]])
    assert Scaling.of(training, "unit")(np.array([[np.nan, 50, 3]])).tolist() == [[1 / 8]]


def test_tied_values_take_the_middle_of_their_ranks():
    training = np.repeat([0.0, 1.0], [65, 36])[:, None]
    ranks = Scaling.of(training, "ranks")(np.array([[0.0], [1.0]])) / 12**0.5 + 0.5
    np.testing.assert_allclose(ranks[:, 0], [0.3, 0.85])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("method", "reference"),
    [
        (Logistic, LogisticRegression(alpha=5 / 3)),
        (Boosting, GradientBoostingClassifier(learning_rate=0.05, max_features="sqrt", init="zero", random_state=0)),
        (Knn, KNeighborsClassifier(7)),
    ],
)
def test_a_baseline_predicts_like_scikit_learns(method, reference, n_classes):
    labels, params = np.arange(36) % n_classes, defaults(method.space) | {"scaling": "standard"}
    labelled = as_samples(X, labels)
    context = Context(0, prepared=method().prepare(labelled, params, Context(0)))
    fitted = method().fit(labelled, labelled[:0], params, context)
    expected = reference.fit(fitted.scaling(X), labels).predict_proba(fitted.scaling(NEW))
    if method is Knn:
        expected = (7 * expected + 0.5) / (7 + n_classes / 2)
    np.testing.assert_allclose(fitted.predict(as_samples(NEW, labels).inputs()), expected, atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_an_l1_penalty_weights_only_the_feature_that_tells_the_class(n_classes):
    labels = np.argsort(np.argsort(X[:, 3])) * n_classes // len(X)
    weights = fit_logistic(X, as_samples(X, labels), 0.15, l1_ratio=1)
    assert weights.shape == (n_classes, 6)
    assert np.flatnonzero(weights[[0, -1], :-1].any(axis=0)).tolist() == [3], "a middle class has no direction"
    assert weights[-1, 3] > weights[0, 3]


def test_only_lopsided_classes_pay_for_calibration():
    labelled = as_samples(X, np.arange(36) // 24)
    assert not calibration_folds(labelled, Imbalance(1.4, 1.4))
    assert len(calibration_folds(labelled, Imbalance(1.0, 2.0))) == 3


def test_a_sessions_summary_is_its_means_and_deviations():
    table = voices(4, 3).sample(frac=1, random_state=0)[:-2].drop(columns="label")
    summaries, _, own = summarise(table.iloc[:, 1:].to_numpy(), table["speaker"].factorize()[0])
    expected = np.hstack([table.groupby("speaker").transform(statistic) for statistic in ("mean", "std")])
    np.testing.assert_allclose(summaries[own], expected, atol=1e-8)
