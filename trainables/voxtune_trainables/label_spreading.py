from dataclasses import dataclass

import numpy as np

from voxtune.method import Context, Floats, Integer, Labelled, Params, Stage, Uniform, Unlabelled
from voxtune_trainables.encoders.inputs import Wav2Vec2
from voxtune_trainables.margins import CALIBRATION_FOLDS
from voxtune_trainables.vectors.base import (
    VectorClassifier,
    VectorMethod,
    at_equal_priors,
    odds_of,
    scaling_of,
    strangers,
)
from voxtune_trainables.vectors.ridge import speaker_weights, view_shares
from voxtune_trainables.vectors.scaling import Scaling

_MOST_UNLABELLED = 5000
_PRIOR_MASS = 0.01  # of a row's mean: where no label has reached, the classes are even


@dataclass(frozen=True)
class FittedSpreading(VectorClassifier):
    """A new row is never part of the graph. It takes the mean of its k nearest rows there."""

    shares: Floats
    rows: Floats  # of unit length
    mass: Floats  # (rows, classes)
    k: int

    def log_odds(self, values: Floats) -> Floats:
        nearest = np.argpartition(-(values * self.shares) @ self.rows.T, self.k - 1)[:, : self.k]
        return odds_of(self.mass[nearest].mean(axis=1) + _PRIOR_MASS)


class LabelSpreading(VectorMethod):
    """Labels spread over the graph of each pool recording's nearest neighbours."""

    source = "Zhou et al. 2004"
    features = Wav2Vec2()
    classifier = FittedSpreading
    space = {"k": Integer(3, 30, default=10), "spread": Uniform(0.1, 0.99, default=0.8)}
    stage = Stage(over="pool")
    uses_pool = True
    pool_is_alike = True

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> VectorClassifier:
        scaling, others = scaling_of(context), strangers(pool, labelled, _MOST_UNLABELLED, context.seed)

        def learn(_: int, part: Labelled) -> FittedSpreading:
            unlabelled = others[~np.isin(others.speaker, np.setdiff1d(labelled.speaker, part.speaker))]
            return self.learn(scaling, scaling(np.vstack([part.values(), unlabelled.values()])), part, params, context)

        return at_equal_priors(learn, labelled, labelled.folds(CALIBRATION_FOLDS, seed=0))

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedSpreading:
        """`values` go on, past the labelled rows, with the pool's."""
        from scipy import sparse
        from scipy.sparse.linalg import cg
        from sklearn.neighbors import kneighbors_graph
        from sklearn.preprocessing import normalize

        shares, k = view_shares(context.widths, scaling.columns), max(1, min(params["k"], len(values) // 2))
        rows = normalize(values * shares).astype(np.float32)
        links = kneighbors_graph(rows, k, metric="cosine")
        links = links.maximum(links.T)
        by_degree = sparse.diags_array(np.ravel(links.sum(axis=1)) ** -0.5)
        system = sparse.eye_array(len(rows)) - min(params["spread"], 0.999) * by_degree @ links @ by_degree
        seeds = np.zeros((labelled.n_classes, len(rows)))
        seeds[labelled.labels, np.arange(len(labelled))] = speaker_weights(labelled)
        mass = np.column_stack([cg(system, own, rtol=1e-8)[0] for own in seeds]).clip(0)
        return FittedSpreading(scaling, shares, rows, mass / mass.mean(axis=0), k)
