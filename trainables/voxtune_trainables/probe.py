from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from voxtune.method import Context, Floats, Labelled, LogUniform, Params, Representation, Space, Stage
from voxtune_trainables.encoders.inputs import Wav2Vec2
from voxtune_trainables.margins import MOST_SAMPLES
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod
from voxtune_trainables.vectors.dense import affine
from voxtune_trainables.vectors.ridge import Ridge, fit_ridge, view_shares
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedProbe(VectorClassifier):
    weights: Floats

    @classmethod
    def of(cls, scaling: Scaling, shares: Floats, ridge: Ridge, labelled: Labelled) -> FittedProbe:
        return cls(scaling, replace(ridge, weights=ridge.weights * np.append(shares, 1)).calibrated(labelled))

    def log_odds(self, values: Floats) -> Floats:
        return affine(values, self.weights)


class Probe(VectorMethod):
    """Ridge regression on one view: by default the first layers of a frozen wav2vec2."""

    features: ClassVar[Representation] = Wav2Vec2()
    classifier = FittedProbe
    space: ClassVar[Space] = {"alpha": LogUniform(0.01, 100, default=1.0)}
    stage = Stage(over="pool")
    pool_is_alike = True
    most_samples = MOST_SAMPLES
    keeps_training_rows = False
    leans = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedProbe:
        shares = view_shares(context.widths, scaling.columns)
        return FittedProbe.of(scaling, shares, fit_ridge(values * shares, labelled, params["alpha"]), labelled)
