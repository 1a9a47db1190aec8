"""A method that only sleeps, so that a study of it measures the scheduler."""

import time
from dataclasses import dataclass

import numpy as np

from voxtune.method import ArrayClassifier, Demographics, Method, Uniform


@dataclass(frozen=True)
class Guess(ArrayClassifier):
    shares: np.ndarray

    def predict(self, samples):
        return np.tile(self.shares, (len(samples), 1))


class Idle(Method):
    features = Demographics()
    classifier = Guess
    space = {"x": Uniform(0, 1, default=0.5), "y": Uniform(0, 1, default=0.5), "seconds": Uniform(0, 60, default=0)}

    def fit(self, labelled, pool, params, context):
        time.sleep(params["seconds"])
        return Guess(np.full(labelled.n_classes, 1 / labelled.n_classes))
