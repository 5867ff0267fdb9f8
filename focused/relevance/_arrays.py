"""Arithmetic that all scorers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Marks = NDArray[np.bool_]


def unit(vector: Floats) -> Floats:
    return vector / (float(vector @ vector) ** 0.5 or 1.0)


def logistic(odds: Any) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -odds, dtype=np.float64)))


def logit(chances: Floats | float) -> Floats:
    limited = np.clip(np.asarray(chances, np.float64), 1e-15, 1 - 1e-15)
    return np.asarray(np.log(limited / (1 - limited)))
