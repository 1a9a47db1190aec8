"""How unequal the classes of a budget are."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxtune.arrays import Ints
from voxtune.protocol.folds import classes_of


@dataclass(frozen=True)
class Imbalance:
    """The largest class over the smallest, as one figure for all of a budget's folds.

    A fold's own counts tell which class was left out for testing. A fit that switched anything
    on them, such as a correction for the larger class, would score above chance on noise.
    """

    speakers: float = 1.0
    samples: float = 1.0  # recordings, or segments where the protocol hands those out

    @classmethod
    def of(cls, folds: Iterable[tuple[Ints, Ints]]) -> Imbalance:
        """The mean over some folds' labelled groups and labels."""
        counts = np.array(
            [[classes_of(groups, labels)[1].sum(axis=0), np.bincount(labels)] for groups, labels in folds]
        )
        return cls(*(counts.max(axis=2) / counts.min(axis=2)).mean(axis=0).tolist())
