"""Columns of a table that number its speakers or rows."""

import re

import numpy as np

from voxtune.arrays import Floats, Ints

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
