"""What a final model's pictures show, as arrays."""

import numpy as np
from scipy.linalg import eigh

from voxtune.arrays import Array, Floats, Ints
from voxtune.method.base import Classifier
from voxtune.method.samples import Labelled

_PROJECTED = 1000
_IMITATED = 32  # a batch, for the sake of batch norm
_SHOWN = 6


def picture_arrays(classifier: Classifier, labelled: Labelled) -> dict[str, Array]:
    """`projection` (n, 2) with `labels`, and `real` with `imitated` (n, frames, bins), as far as it offers them."""
    views: dict[str, Array] = {}
    some = labelled[_spread(len(labelled), _PROJECTED)]
    if (features := classifier.embed(some.inputs())) is not None:
        views |= {"projection": _principal_components(features), "labels": some.labels}
    some = labelled[_spread(len(labelled), _IMITATED)]
    if (imitated := classifier.imitate(some.inputs())) is not None:
        shown = _spread(len(some), _SHOWN)
        views |= {"real": some[shown].values(), "imitated": imitated[shown]}
    return views


def _spread(n: int, most: int) -> Ints:
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)


def _principal_components(features: Floats) -> Floats:
    centred = features.astype(np.float64) - features.mean(axis=0)
    variances, directions = eigh(centred @ centred.T, subset_by_index=[len(centred) - 2, len(centred) - 1])
    return np.asarray(directions * np.sqrt(np.abs(variances)))[:, ::-1]
