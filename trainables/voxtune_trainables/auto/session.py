from dataclasses import dataclass

import numpy as np

from voxtune.method import Floats, Samples
from voxtune_trainables.auto.method import Auto, FittedAuto
from voxtune_trainables.margins import probabilities
from voxtune_trainables.vectors.ridge import members_of

_SHARED_EVIDENCE = 0.5  # the assumed correlation between what two kinds of speech tell of one voice


@dataclass(frozen=True)
class FittedAutoSession(FittedAuto):
    def predict(self, samples: Samples) -> Floats:
        """Three vowels count no more than one sentence: log odds are averaged within a kind, and then added."""
        odds, kind = self.log_odds(samples)
        for own in members_of(samples.session):
            means = [odds[own[kind[own] == number]].mean(axis=0) for number in np.unique(kind[own])]
            odds[own] = np.sum(means, axis=0) / (1 + _SHARED_EVIDENCE * (len(means) - 1))
        return probabilities(odds)


class AutoSession(Auto):
    """`auto`, with the evidence of a session's recordings combined. A prediction sees its whole session."""

    classifier = FittedAutoSession
    per_session = True
    in_default_study = False
