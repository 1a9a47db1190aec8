"""Columns of a table that tell the label by another way than the voice."""

import re

import numpy as np

from voxtune.arrays import Floats, Ints, Mask

_COUNTED = "subject|patient|speaker|participant|recording|row"
_NAME = re.compile(
    rf"(?i:(.*[ _.-])?id|index|({_COUNTED})[ _.#-]*(id|index|no|nr|number)?\.?"
    r"|level_0|unnamed: \d+|__index_level_\d+__|\.\.\.\d+)"  # as pandas and R save their row names
    r"|.*[a-z]I[Dd]"
)
_LEAST_NUMBERED = 10


def names_identifiers(header: str) -> bool:
    return bool(_NAME.fullmatch(header))


def holds_identifiers(values: Floats, speakers: Ints) -> bool:
    """Whether a column numbers the speakers or the rows. Both are often numbered class by class."""
    known = ~np.isnan(values)
    values, speakers = values[known], speakers[known]
    if (values != values.round()).any() or (count := len(np.unique(values))) < _LEAST_NUMBERED:
        return False
    if count == len(values):  # a count of samples may differ in every row too, but is neither dense nor in order
        return bool(np.ptp(values) < 2 * count or len(np.unique(np.sign(np.diff(values)))) == 1)
    return count == len(np.unique(speakers)) == len(np.unique([values, speakers], axis=1).T)


def marks_class(values: Floats, in_class: Mask, speakers: Ints) -> Mask:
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
