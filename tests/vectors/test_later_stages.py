"""Stages 2 to 4 of ddslem against Li et al.'s equations 5 to 7 and table 3, and all four as estimators."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel as plain_kernel
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from support.tables import voices
from voxtune_trainables.ddslem import (
    BaggedSvmEnsemble,
    EmbeddedSparseAutoencoder,
    IterativeMeansClustering,
    L1Selector,
    ensemble,
)
from voxtune_trainables.ddslem.clustering import distances_to_centres, kernel_k_means
from voxtune_trainables.vectors.kernels import rbf_kernel

TABLE = voices(20, 2, 6)[2:]
X, Y = TABLE.iloc[:, 2:].to_numpy(), (TABLE["label"] == "ill").to_numpy(int)


@pytest.mark.parametrize(
    "estimator",
    [
        EmbeddedSparseAutoencoder(iterations=20, tuning_iterations=20),
        L1Selector(),
        L1Selector(count=2),
        IterativeMeansClustering(),
        BaggedSvmEnsemble(IterativeMeansClustering(), bags=3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_each_stage_passes_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_the_stages_make_a_pipeline():
    fused = make_union("passthrough", EmbeddedSparseAutoencoder(iterations=100, random_state=0))
    last = BaggedSvmEnsemble(IterativeMeansClustering(), random_state=0)
    model = make_pipeline(MinMaxScaler(clip=True), fused, L1Selector(random_state=0), last).fit(X, Y)
    unseen = voices(40, 1, 6, seed=1)
    assert model.score(unseen.iloc[:, 2:].to_numpy(), unseen["label"] == "ill") > 0.75


def test_the_weights_minimise_equation_5():
    """At the minimum, the squared error's slope is -alpha sign(weight), or within alpha where the weight is 0."""
    selector = L1Selector(alpha=0.05, noise=0).fit(X, Y)
    (weights,), chosen, alpha = selector.coef_, selector.get_support(), 2 * len(X) * 0.05
    centred = X - X.mean(axis=0)
    slope = -2 * centred.T @ (Y - Y.mean() - centred @ weights)
    assert 0 < chosen.sum() < 6
    np.testing.assert_allclose(slope[chosen], -alpha * np.sign(weights[chosen]))
    assert (np.abs(slope[~chosen]) < alpha).all()


def test_the_selection_is_never_empty():
    selector = L1Selector(alpha=100, noise=0).fit(X, Y)
    assert selector.get_support(indices=True) == [np.abs(np.cov(X.T, Y)[-1, :-1]).argmax()]


def test_a_count_takes_the_features_that_a_falling_alpha_lets_in_first():
    for alpha in (0.3, 0.05, 0.01):
        chosen = L1Selector(alpha, noise=0).fit(X, Y).get_support()
        np.testing.assert_array_equal(L1Selector(noise=0, count=chosen.sum()).fit(X, Y).get_support(), chosen)


@pytest.mark.parametrize(("count", "expected"), [(5, 5), (99, 6)])
def test_a_count_may_exceed_the_rows_or_the_features(count, expected):
    assert L1Selector(count=count).fit(X[:4], Y[:4]).get_support().sum() == expected


def test_equation_7_gives_the_distance_to_the_mean_in_feature_space():
    mapped, cluster = np.hstack([X, X**2]), np.arange(len(X)) % 5
    centres = [mapped[cluster == own].mean(axis=0) for own in range(5)]
    np.testing.assert_allclose(distances_to_centres(mapped @ mapped.T, cluster), cdist(centres, mapped, "sqeuclidean"))


def test_kernel_k_means_ends_with_each_sample_at_its_nearest_centre():
    kernel = rbf_kernel(X, 0.1)
    np.testing.assert_allclose(kernel, plain_kernel(X, gamma=0.1))
    cluster = kernel_k_means(kernel, 4, np.random.default_rng(0))
    assert len(set(cluster)) == 4
    np.testing.assert_array_equal(distances_to_centres(kernel, cluster).argmin(axis=0), cluster)


def test_a_layer_is_the_cluster_means_of_the_one_before_within_each_class():
    values, labels = np.array([[0.0, 2, 100, 102, 1, 3, 50, 52]]).T, np.repeat(["a", "b"], 4)
    layers = IterativeMeansClustering(random_state=0).fit(values, labels).layers_
    found = [sorted(zip(own, samples[:, 0], strict=True)) for samples, own in layers]
    assert found[0] == sorted(zip(labels, values[:, 0], strict=True))
    assert found[1:] == [[("a", 1), ("a", 101), ("b", 2), ("b", 51)], [("a", 51), ("b", 26.5)]]


def plain_margins(values, labels):
    svm = SVC(C=2.0, gamma=1 / X.var(axis=0).sum(), class_weight="balanced").fit(values, labels)
    return svm.decision_function(X + 0.3)


def test_one_bag_on_one_layer_is_a_plain_svm():
    ours = BaggedSvmEnsemble(bags=1, c=2.0).fit(X, Y)
    np.testing.assert_allclose(ours.decision_function(X + 0.3), plain_margins(X, Y), atol=5e-3)


def test_the_ensemble_is_the_mean_of_plain_svms_on_bootstraps_of_every_layer(monkeypatch):
    kernels_of, bags, draw = [], [], ensemble.bootstraps

    def noted_kernel(samples, gamma):
        kernels_of.append(samples)
        return rbf_kernel(samples, gamma)

    def noted_bootstraps(labels, *others):
        for drawn, counts in draw(labels, *others):
            bags.append((kernels_of[-1][np.repeat(drawn, counts)], labels[np.repeat(drawn, counts)]))
            yield drawn, counts

    monkeypatch.setattr(ensemble, "rbf_kernel", noted_kernel)
    monkeypatch.setattr(ensemble, "bootstraps", noted_bootstraps)
    ours = BaggedSvmEnsemble(IterativeMeansClustering(), bags=4, c=2.0, random_state=0).fit(X, Y)
    assert [len(values) for values, _ in bags] == [38] * 4 + [19] * 4 + [10] * 4
    assert len({values.tobytes() for values, _ in bags}) == 12
    expected = np.mean([plain_margins(*bag) for bag in bags], axis=0)
    np.testing.assert_allclose(ours.decision_function(X + 0.3), expected, atol=5e-3)
