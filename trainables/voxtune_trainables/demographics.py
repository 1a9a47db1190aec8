from dataclasses import dataclass

import numpy as np

from voxtune.method import (
    ArrayClassifier,
    Context,
    Demographics,
    Floats,
    Labelled,
    LogUniform,
    Method,
    Params,
    Samples,
    Unlabelled,
)
from voxtune_trainables.vectors.linear import fit_logistic, logistic

# Fixed scales, since ten labelled speakers would estimate them badly.
_CENTRE = np.array([45.0, 0.5])
_SPREAD = np.array([15.0, 1.0])


@dataclass(frozen=True)
class FittedDemographics(ArrayClassifier):
    typical: Floats  # stands in for an unknown age or sex
    weights: Floats

    def predict(self, samples: Samples) -> Floats:
        return logistic(_terms(samples.values(), self.typical), self.weights)


class DemographicBaseline(Method):
    """Logistic regression on age and sex, with no audio: the score that a voice model has to beat."""

    features = Demographics()
    classifier = FittedDemographics
    space = {"c": LogUniform(0.01, 100, default=1.0)}
    keeps_training_rows = False
    in_default_study = True

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedDemographics:
        values = labelled.values()
        known = ~np.isnan(values)
        typical = np.where(known.any(axis=0), np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1), _CENTRE)
        weights = fit_logistic(_terms(values, typical), labelled, params["c"], solver="newton-cholesky")
        return FittedDemographics(typical, weights)


def _terms(values: Floats, typical: Floats) -> Floats:
    age, sex = ((np.where(np.isnan(values), typical, values) - _CENTRE) / _SPREAD).T
    return np.column_stack([age, age**2 / 2, sex, age * sex])
