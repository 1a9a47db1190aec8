"""Stage 2: feature selection by the lasso (section 2.2.2)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import lars_path
from sklearn.utils.validation import check_is_fitted

from voxtune.method import Floats, Mask
from voxtune_trainables.ddslem.supervised import Supervised
from voxtune_trainables.margins import against_the_rest


class L1Selector(SelectorMixin, Supervised):
    """Keeps the features with a weight in the lasso of each class's 0/1 label on the features plus `noise`.

    `alpha` is scikit-learn's, which is equation 5's over twice the number of rows. With a `count`,
    it keeps that many instead, in the order in which they get a weight as alpha falls. It never keeps none.
    """

    def __init__(
        self, alpha: float = 0.01, noise: float = 0.01, count: int = 0, random_state: int | None = None
    ) -> None:
        self.alpha, self.noise, self.count, self.random_state = alpha, noise, count, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels, rng = self._training_data(X, y)
        values = values + rng.normal(0, self.noise, values.shape)
        targets = against_the_rest(labels).astype(float)
        values, targets = values - values.mean(axis=0), targets - targets.mean(axis=0)
        paths = [self._path(values, target) for target in targets.T]
        self.coef_ = np.array([weights[:, -1] for _, weights in paths])
        self.support_ = self.coef_.any(axis=0)
        if self.count or not self.support_.any():
            # Features that never enter, as when the rows are fewer, follow by their covariance with the label.
            entry = np.max([np.where(own[:, 1:] != 0, alphas[:-1], 0).max(1, initial=0) for alphas, own in paths], 0)
            order = np.lexsort((-np.abs(values.T @ targets).max(axis=1), -entry))
            self.support_ = np.argsort(order) < max(1, self.count)
        return self

    def _path(self, values: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Falling alphas, and the weights (features, alphas) at each."""
        least = 0.0 if self.count else self.alpha
        alphas, _, weights = lars_path(
            values, target, method="lasso", alpha_min=least, max_iter=4 * values.shape[1] + 9
        )
        return alphas, weights

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.asarray(self.support_)
