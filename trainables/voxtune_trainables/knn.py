from dataclasses import dataclass

import numpy as np
import scipy

from voxtune.method import Context, Floats, Integer, Labelled, Params
from voxtune_trainables.margins import MOST_SAMPLES
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of, scaling_choice
from voxtune_trainables.vectors.scaling import Scaling

_PRIOR_VOTES = 0.5  # for each class: a few unanimous neighbours are no certainty


@dataclass(frozen=True)
class FittedKnn(VectorClassifier):
    rows: Floats
    votes: Floats  # (rows, classes)
    k: int

    def log_odds(self, values: Floats) -> Floats:
        distances = scipy.spatial.distance.cdist(values, self.rows, "sqeuclidean")
        nearest = np.argpartition(distances, self.k - 1)[:, : self.k]
        return odds_of(self.votes[nearest].sum(axis=1) + _PRIOR_VOTES)


class Knn(VectorMethod):
    """The vote of the k nearest rows, with the classes weighted alike."""

    source = "Li et al. 2020, table 8, after Erdogdu Sakar et al. 2013"
    classifier = FittedKnn
    space = {"k": Integer(1, 51, default=7), "scaling": scaling_choice("standard")}
    most_samples = MOST_SAMPLES

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedKnn:
        votes = np.eye(labelled.n_classes)[labelled.labels] * labelled.weights[:, None]
        # With every row among the neighbours, the vote would always be a tie.
        return FittedKnn(scaling, values, votes, min(params["k"], len(values) // 2))
