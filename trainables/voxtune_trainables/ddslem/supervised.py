"""What the four estimators share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from voxtune.method import Floats, Ints


class Supervised(BaseEstimator):
    random_state: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints, np.random.Generator]:
        """The checked values, their labels as places in `classes_`, and this fit's generator."""
        values, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("the labels hold one class, and it takes two or more")
        return values, labels, np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _new_data(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))
