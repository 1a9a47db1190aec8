"""Made-up predictions."""

from dataclasses import replace

from voxtune.results.scored import Scored


def scored(labels, probabilities, **columns):
    """By default one fold, in which each row is a speaker."""
    own = replace(Scored.of_cell(labels, probabilities), **columns)
    return replace(own, shape=tuple(column.max() + 1 for column in (own.speaker, own.repeat, own.fold)))
