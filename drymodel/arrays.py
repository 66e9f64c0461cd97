"""Names for the array types used throughout, and the one way to thin an array evenly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def evenly_spaced(count: int, most: int) -> Indices:
    """Up to `most` of `count` positions, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
