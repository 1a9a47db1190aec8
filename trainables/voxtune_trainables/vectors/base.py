"""A method for any vector: scale, learn, and take out a lean towards the larger class."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from voxtune.method import (
    AcousticStatistics,
    ArrayClassifier,
    Arrays,
    Choice,
    Context,
    Floats,
    Imbalance,
    Labelled,
    Mask,
    Method,
    Params,
    Representation,
    Samples,
    Stage,
    Unlabelled,
    from_arrays,
    to_arrays,
)
from voxtune_trainables.margins import CALIBRATION_FOLDS, against_the_rest, calibrate, probabilities
from voxtune_trainables.vectors.scaling import Scaling

_BATCH = 2048
_TOLERATED_RATIO = 1.5
_LEAST_SHARE = 1e-12


@dataclass(frozen=True)
class VectorClassifier(ArrayClassifier):
    scaling: Scaling
    slopes: Floats | float = field(default=1.0, kw_only=True)  # the line that calibrates each class's log odds
    midpoints: Floats | float = field(default=0.0, kw_only=True)

    @abstractmethod
    def log_odds(self, values: Floats) -> Floats:
        """(n, columns) from scaled values: a column per class against the rest, or one for two classes."""

    def inputs(self, samples: Samples) -> Floats:
        return self.scaling(samples.values())

    def uncalibrated(self, samples: Samples) -> Floats:
        values = self.inputs(samples)
        return np.concatenate([self.log_odds(values[at : at + _BATCH]) for at in range(0, len(values), _BATCH)])

    def predict(self, samples: Samples) -> Floats:
        return probabilities(self.slopes * (self.uncalibrated(samples) - self.midpoints))


def odds_of(shares: Floats) -> Floats:
    """Log odds in the same columns, from (n, classes) in proportion to their probabilities."""
    shares = shares + _LEAST_SHARE
    odds = np.log(shares) - np.log(np.einsum("nc,cd->nd", shares, 1 - np.eye(shares.shape[1])))
    return np.asarray(odds[:, 1:] if odds.shape[1] == 2 else odds)


def scaling_choice(default: str) -> Choice:
    return Choice(("standard", "ranks"), default=default)


class VectorMethod(Method):
    """The stage is the scaling, on the fold's pool."""

    features: ClassVar[Representation] = AcousticStatistics()
    any_vector = True
    stage = Stage(over="pool", params=("scaling",))
    leans: ClassVar[bool] = True  # its learner has no means of its own to reach equal priors on new speakers

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        return to_arrays(Scaling.of(samples.values(), params.get("scaling", "standard")), "scaling.")

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> VectorClassifier:
        scaling = scaling_of(context)

        def learn(_: int, part: Labelled) -> VectorClassifier:
            return self.learn(scaling, scaling(part.values()), part, params, context)

        return at_equal_priors(learn, labelled, self.folds_to_calibrate(labelled, context))

    def folds_to_calibrate(self, labelled: Labelled, context: Context) -> list[Mask]:
        return calibration_folds(labelled, context.imbalance) if self.leans else []

    @abstractmethod
    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> VectorClassifier:
        """`values` are the labelled samples, scaled."""


def scaling_of(context: Context) -> Scaling:
    return from_arrays(Scaling, context.prepared, "scaling.")


def strangers(pool: Unlabelled, labelled: Labelled, most: int, seed: int) -> Unlabelled:
    """The pool without the labelled recordings, thinned at random to `most`."""
    others = np.flatnonzero(~np.isin(pool.recording, labelled.recording))
    return pool[np.sort(np.random.default_rng(seed).permutation(others)[:most])]


def calibration_folds(labelled: Labelled, imbalance: Imbalance) -> list[Mask]:
    """None where the classes are about equal. They take no seed, so that a stage and a fit get the same."""
    return (
        labelled.folds(CALIBRATION_FOLDS, seed=0)
        if max(imbalance.speakers, imbalance.samples) > _TOLERATED_RATIO
        else []
    )


def training_parts(labelled: Labelled, folds: list[Mask]) -> list[Labelled]:
    return [labelled, *(labelled[~held] for held in folds)]


def at_equal_priors[Fitted: VectorClassifier](
    learn: Callable[[int, Labelled], Fitted], labelled: Labelled, folds: list[Mask]
) -> Fitted:
    """Learn from all the samples, and measure the lean on each fold's unseen speakers.

    `learn` takes a training part's number and the part.
    """
    whole, *others = (learn(number, part) for number, part in enumerate(training_parts(labelled, folds)))
    if not folds:
        return whole
    targets = against_the_rest(labelled.labels)
    unseen = np.empty(targets.shape)
    for held, fitted in zip(folds, others, strict=True):
        unseen[held] = fitted.uncalibrated(labelled[held].inputs())
    slopes, midpoints = calibrate(unseen, targets)
    return replace(whole, slopes=slopes, midpoints=midpoints)
