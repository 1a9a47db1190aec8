"""Turning a split's units into the samples that a method is handed, and checking what it hands back."""

import numpy as np

from voxtune.arrays import Floats, Ints
from voxtune.features.table import FeatureTable
from voxtune.method.base import Classifier
from voxtune.method.samples import Labelled, Samples, Unlabelled
from voxtune.protocol.units import Units


def as_unlabelled(table: FeatureTable, units: Units, per_session: bool = False) -> Unlabelled:
    index, unit = table.locate(units)
    own = units[unit]
    session = own.session if per_session else own.recording
    return Unlabelled(table.gather, index, table.ids[index], own.recording, session, own.speaker, own.task)


def as_labelled(table: FeatureTable, units: Units, labels: Ints, per_session: bool = False) -> Labelled:
    _, unit = table.locate(units)
    return Labelled(**vars(as_unlabelled(table, units, per_session)), labels=labels[unit], group=units.group[unit])


def predict(classifier: Classifier, samples: Samples, n_classes: int) -> Floats:
    """(n, classes) probabilities, or an error if the classifier gives anything else."""
    probabilities = np.asarray(classifier.predict(samples), np.float64)
    if probabilities.shape != (len(samples), n_classes):
        raise ValueError(f"predict gave the shape {probabilities.shape}, not {(len(samples), n_classes)}")
    if not ((probabilities >= 0).all() and np.abs(probabilities.sum(axis=1) - 1).max() < 1e-4):
        raise ValueError("predict gave rows that are not probabilities (NaN, negative, or not summing to 1)")
    return probabilities


def per_recording(recording: Ints, probabilities: Floats) -> tuple[Ints, Floats]:
    """Average each recording's adjacent samples. Returns each recording's first sample, and its mean."""
    first = np.flatnonzero(np.diff(recording, prepend=-1))
    return first, np.add.reduceat(probabilities, first) / np.diff(first, append=len(recording))[:, None]
