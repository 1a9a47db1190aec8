"""The fast forms of the thesis's methods, beside the literal ones."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from support.studies import SMALL_SPECTROGRAM
from voxtune.method import Context, Spectrogram
from voxtune_trainables.distances import squared_distances
from voxtune_trainables.rf import FittedForest
from voxtune_trainables.svm import SpectrogramSvm
from voxtune_trainables.trees import Trees


@pytest.fixture(scope="module")
def sides(samples_of):
    samples, _ = samples_of(Spectrogram(**SMALL_SPECTROGRAM))
    return samples[samples.speaker < 15], samples[samples.speaker >= 24]


def flat(samples):
    return samples.values().reshape(len(samples), -1)


def test_distances_are_exact_even_at_the_extremes():
    rows = np.random.default_rng(0).integers(0, 256, (9, 12_288), dtype=np.uint8)
    rows[0], rows[1] = 0, 255
    expected = (cdist(rows, rows, "sqeuclidean") / 255**2).astype(np.float32)
    np.testing.assert_array_equal(squared_distances(rows), expected)
    np.testing.assert_array_equal(squared_distances(rows[:2], rows), expected[:2])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_svms_log_odds_are_a_rising_line_of_plain_svcs_margins(sides, kernel):
    (train, test), method = sides, SpectrogramSvm()
    context = Context(0, prepared=method.prepare(train, {}, Context(0)))
    fitted = method.fit(train, train[:0], {"kernel": kernel, "c": 1.0, "gamma": 0.05}, context)
    plain = SVC(kernel=kernel, C=1.0, gamma=0.05, class_weight="balanced").fit(flat(train) / 255, train.labels)
    margins, odds = plain.decision_function(flat(test) / 255), logit(fitted.predict(test.inputs())[:, 1])
    assert np.corrcoef(margins, odds)[0, 1] > 0.99999


def test_the_forest_as_arrays_predicts_like_scikit_learns(sides):
    train, test = sides
    forest = RandomForestClassifier(7, max_depth=9, random_state=0).fit(flat(train), train.speaker % 3)
    np.testing.assert_allclose(
        FittedForest(Trees.of(forest.estimators_)).predict(test.inputs()), forest.predict_proba(flat(test))
    )
