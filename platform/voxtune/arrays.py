"""Names for array types, and the check that values are arrays of numbers. Shapes stand in docstrings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, Array]


def as_numbers(values: Mapping[str, object], complaint: str) -> dict[str, Array]:
    """The values as contiguous arrays. `complaint` takes the name of one that is not numbers."""
    arrays = {name: np.asarray(value, order="C") for name, value in values.items()}
    if others := [name for name, array in arrays.items() if array.dtype.kind not in "biuf"]:
        raise TypeError(complaint.format(others[0]))
    return arrays
