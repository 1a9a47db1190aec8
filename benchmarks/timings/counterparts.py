"""For each method, the scikit-learn model that comes nearest to its arithmetic."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import BernoulliRBM, MLPClassifier, MLPRegressor
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, QuantileTransformer, StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC

from voxtune.method import Params

_RBM_BATCH = 32


class RbfKernel(TransformerMixin, BaseEstimator):
    """As a matrix product, which is far faster than SVC's own."""

    def fit(self, X, y=None):
        self.rows_ = X
        return self

    def transform(self, X):
        return rbf_kernel(X, self.rows_, gamma=1 / X.shape[1] / self.rows_.var())


class Autoencoder(TransformerMixin, BaseEstimator):
    def __init__(self, units, iterations):
        self.units, self.iterations = units, iterations

    def fit(self, X, y=None):
        self.net_ = _net(MLPRegressor, [self.units], self.iterations).fit(X, X)
        return self

    def transform(self, X):
        return expit(X @ self.net_.coefs_[0] + self.net_.intercepts_[0])


class Rbm(Autoencoder):
    def fit(self, X, y=None):
        rows = X[np.random.default_rng(0).integers(len(X), size=self.iterations * _RBM_BATCH)]
        self.net_ = BernoulliRBM(self.units, batch_size=_RBM_BATCH, n_iter=1).fit(rows)
        return self

    def transform(self, X):
        return self.net_.transform(X)


def _net(kind, units, iterations):
    """On the whole batch, without an early stop."""
    steps = {"batch_size": 10**6, "max_iter": iterations, "n_iter_no_change": iterations}
    return kind(hidden_layer_sizes=units, activation="logistic", **steps)


def _svm():
    return [RbfKernel(), CalibratedClassifierCV(SVC(kernel="precomputed"), cv=3, ensemble=False)]


def _stack(layer, params, depth=2):
    return [MinMaxScaler(), *(layer(128 // 2**number, params["iterations"]) for number in range(depth))]


def _tuned(params):
    return _net(MLPClassifier, [128, 64], params["tuning_iterations"])


def _ridge(params):
    return [StandardScaler(), RidgeClassifier()]


def _logistic(params):
    return [QuantileTransformer(n_quantiles=11), LogisticRegression()]


# The steps of a pipeline, given the method's parameters.
COUNTERPARTS: dict[str, Callable[[Params], list]] = {
    "acoustic-svm": lambda params: [StandardScaler(), *_svm()],
    "rbf-svm": lambda params: [StandardScaler(), *_svm()],
    "svm": lambda params: _svm(),
    "rf": lambda params: [RandomForestClassifier(params["trees"], max_depth=params["depth"])],
    "forest": lambda params: [RandomForestClassifier(params["trees"], max_depth=params["depth"])],
    "boosting": lambda params: [
        GradientBoostingClassifier(n_estimators=params["rounds"], max_depth=params["depth"], max_features="sqrt")
    ],
    "knn": lambda params: [StandardScaler(), KNeighborsClassifier(params["k"])],
    "logistic": _logistic,
    "session-logistic": _logistic,
    "demographics": lambda params: [StandardScaler(), PolynomialFeatures(), LogisticRegression()],
    "probe": _ridge,
    "fusion": _ridge,
    "auto": _ridge,
    "auto-session": _ridge,
    "self-training": lambda params: [
        StandardScaler(),
        SelfTrainingClassifier(LogisticRegression(), max_iter=params["rounds"]),
    ],
    "label-spreading": lambda params: [StandardScaler(), LabelSpreading("knn", n_neighbors=params["k"])],
    "dbn": lambda params: [*_stack(Rbm, params), _tuned(params)],
    "dbn-svm": lambda params: [*_stack(Rbm, params), *_svm()],
    "autoencoder-svm": lambda params: [*_stack(Autoencoder, params), *_svm()],
    "ddslem": lambda params: [*_stack(Autoencoder, params, depth=3), _tuned(params)],
}
