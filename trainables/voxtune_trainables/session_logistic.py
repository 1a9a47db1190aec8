from dataclasses import dataclass

import numpy as np

from voxtune.method import Arrays, Context, Floats, Ints, Labelled, Params, Samples, Unlabelled, from_arrays, to_arrays
from voxtune_trainables.logistic import FittedLogistic, Logistic
from voxtune_trainables.vectors.scaling import Scaling


@dataclass(frozen=True)
class FittedOnSessions(FittedLogistic):
    of_sessions: Scaling

    def inputs(self, samples: Samples) -> Floats:
        summaries, _, own = summarise(super().inputs(samples), samples.session)
        return self.of_sessions(summaries)[own]


class SessionLogistic(Logistic):
    """Logistic regression on each session's means and deviations. A prediction sees its whole session."""

    source = "Erdogdu Sakar et al. 2013"
    classifier = FittedOnSessions
    per_session = True

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        of_rows = super().prepare(samples, params, context)
        values = from_arrays(Scaling, of_rows, "scaling.")(samples.values())
        return {**of_rows, **to_arrays(Scaling.of(summarise(values, samples.session)[0], "standard"), "of_sessions.")}

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedOnSessions:
        of_sessions = from_arrays(Scaling, context.prepared, "of_sessions.")
        summaries, first, _ = summarise(values, labelled.session)
        fitted = super().learn(scaling, of_sessions(summaries), labelled[first], params, context)
        return FittedOnSessions(scaling, fitted.weights, of_sessions)


def summarise(values: Floats, session: Ints) -> tuple[Floats, Ints, Ints]:
    """Each session's means and deviations, its first row, and each row's session. One row has no deviation: NaN."""
    _, first, own, counts = np.unique(session, return_index=True, return_inverse=True, return_counts=True)
    order, starts, sizes = np.argsort(own, kind="stable"), np.cumsum(counts) - counts, counts[:, None]
    means = np.add.reduceat(values[order], starts) / sizes
    squares = np.add.reduceat((values - means[own])[order] ** 2, starts)
    # Rounded, or a column that is constant within sessions would get its rounding errors standardised.
    deviations = np.sqrt(squares / np.where(sizes > 1, sizes - 1, np.nan)).round(9)
    return np.hstack([means, deviations]), first, own
