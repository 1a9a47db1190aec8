from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voxtune.method import (
    ArrayClassifier,
    Arrays,
    Context,
    Fixed,
    Floats,
    Ints,
    Labelled,
    Mask,
    Method,
    Params,
    Samples,
    Stage,
    Unlabelled,
    Views,
    from_arrays,
    to_arrays,
)
from voxtune_trainables.auto import prior
from voxtune_trainables.auto.disorders import Disorders
from voxtune_trainables.auto.kinds import Kinds
from voxtune_trainables.encoders.inputs import Wav2Vec2, Whisper
from voxtune_trainables.margins import MOST_SAMPLES, against_the_rest, probabilities
from voxtune_trainables.vectors.dense import affine
from voxtune_trainables.vectors.ridge import Ridge, fit_ridge, speaker_weights


@dataclass(frozen=True)
class FittedAuto(ArrayClassifier):
    kinds: Kinds
    weights: Floats  # (kinds, columns, width + 1)

    def predict(self, samples: Samples) -> Floats:
        return probabilities(self.log_odds(samples)[0])

    def log_odds(self, samples: Samples) -> tuple[Floats, Ints]:
        """(n, columns), and each sample's kind."""
        values = samples.values()
        kind, odds = self.kinds.tell(values), np.empty((len(samples), self.weights.shape[1]))
        for own in np.unique(kind).tolist():
            odds[kind == own] = affine(self.kinds.scaled(values[kind == own], own), self.weights[own])
        return odds, kind


class Auto(Method):
    """The method to use when you do not know: ridge on two frozen encoders, guided by synthetic disorders."""

    features = Views((("wav2vec2", Wav2Vec2()), ("whisper", Whisper())), Disorders())
    classifier: ClassVar[type[FittedAuto]] = FittedAuto
    space = {"alpha": Fixed(1.0, above=0), "prior": Fixed(1.0)}
    stage = Stage(over="pool")
    pool_is_alike = True
    most_samples = MOST_SAMPLES
    keeps_training_rows = False
    in_default_study = True

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        values = samples.values()
        kinds = Kinds.of(values, samples.task, context.widths)
        kind = kinds.tell(values)
        directions = prior.directions(kinds, context.edited, kinds.scaled(values, kind), kind)
        return {**to_arrays(kinds, "kinds."), "directions": directions}

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedAuto:
        """A kind with two speakers of each class has its own model. The others share one that has seen all kinds."""
        kinds, directions = from_arrays(Kinds, context.prepared, "kinds."), context.prepared["directions"]
        values = labelled.values()
        kind = kinds.tell(values)
        scaled = kinds.scaled(values, kind)
        positions = np.einsum("nw,nw->n", scaled, directions[kind])
        weights = np.empty((len(directions), against_the_rest(labelled.labels).shape[1], values.shape[1] + 1))
        alone = np.array([_can_stand_alone(labelled, kind == own) for own in range(len(directions))])
        models = [([own], kind == own) for own in np.flatnonzero(alone)]
        for served, rows in models + [(np.flatnonzero(~alone), np.full(len(kind), True))] * (not alone.all()):
            part, weighing = labelled[rows], speaker_weights(labelled[rows])
            ridge = fit_ridge(scaled[rows], part, params["alpha"])
            centre = np.average(positions[rows], weights=weighing)
            trust = params["prior"] * prior.trust(positions[rows], against_the_rest(part.labels), weighing)
            unseen = ridge.unseen + np.outer(positions[rows] - centre, trust)
            for own in served:
                guided = ridge.weights + np.outer(trust, np.append(directions[own], -centre))
                weights[own] = Ridge(guided, unseen).calibrated(part)
        return self.classifier(kinds, weights)


def _can_stand_alone(labelled: Labelled, rows: Mask) -> bool:
    return len(np.unique(labelled.labels[rows])) == labelled.n_classes and bool(labelled[rows].folds(2, seed=0))
