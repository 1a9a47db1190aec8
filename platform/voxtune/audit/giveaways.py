"""Feature columns of a table that give the label away."""

from collections.abc import Iterator, Sequence

import numpy as np

from voxtune.arrays import Floats, Ints, Mask
from voxtune.audit.confounds import predicts
from voxtune.audit.findings import Finding
from voxtune.audit.separation import CHANCE, of_numbers
from voxtune.data.corpus import Corpus, TableFeatures
from voxtune.data.sheets import column_name

_LEAST_AUC = 0.95


def giveaways(corpus: Corpus, table: TableFeatures, keep: Sequence[str]) -> Iterator[Finding]:
    kept, values = set(map(column_name, keep)), table.values[: corpus.n_scored]
    marked = {
        int(column): name
        for label, name in enumerate(corpus.classes)
        for column in np.flatnonzero(_marks_class(values, corpus.labels == label, corpus.speakers[: corpus.n_scored]))
    }
    found = of_numbers(values, corpus.labels, corpus.groups[: corpus.n_scored])
    for column, header in enumerate(table.names):
        auc = None if np.isnan(found.auc[column]) else round(float(found.auc[column]), 4)
        if column in marked:
            stops = column_name(header) not in kept
            advice = "In a study, list it under `ignore`, or under `keep` if it is a feature of the voice."
            summary = (
                f"The column {header!r} gives the label away, since one value, or being empty, sets the class "
                f"{marked[column]!r} apart. {advice if stops else 'The study keeps it as a feature.'}"
            )
            yield Finding("label_copy", summary, header, auc=auc, stops_run=stops)
        elif auc is not None and auc >= _LEAST_AUC and found.p[column] * len(table.names) < CHANCE:
            summary = (
                f"The feature {predicts(corpus, header, found, column)} Few measures of the voice do: if it is a "
                "clinical score, list it under `ignore`."
            )
            yield Finding("giveaway", summary, header, auc=auc)


def _marks_class(values: Floats, in_class: Mask, speakers: Ints) -> Mask:
    """(columns,) true where the class has one value that no other row has, or only it is empty, or only it is not.

    That is a copy of the label in any coding, and a severity score that is 0 for every control.
    """
    if min(len(np.unique(speakers[side])) for side in (in_class, ~in_class)) < 2:
        return np.zeros(values.shape[1], bool)
    inside, outside = values[in_class], values[~in_class]
    low, known_inside, known_outside = np.fmin.reduce(inside), *((~np.isnan(x)).mean(axis=0) for x in (inside, outside))
    by_value = (low == np.fmax.reduce(inside)) & ~(outside == low).any(axis=0)
    fewer, more = np.minimum(known_inside, known_outside), np.maximum(known_inside, known_outside)
    return np.asarray(by_value & (fewer > 0.5) | (fewer == 0) & (more > 0.5))
