"""The fitted part of the link model: a small neural network, kept in `network.npz`."""

from dataclasses import dataclass, field, fields
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from io import BytesIO
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Floats
from focused.links._features import PLACES

BUNDLED = files("focused.links") / "network.npz"
_MAX_DEVIATIONS = 5


@dataclass
class Network:
    """From a row of `FEATURES` to the log odds that the page is relevant, a hub, and the way to a good site.

    It has one hidden layer, whose units bend up, bend down or are linear. So it can rise faster or slower with a
    feature although all its output weights are positive.
    """

    inputs: NDArray[np.str_]
    means: Floats
    scales: Floats
    hidden: Floats
    hidden_bias: Floats
    bends: NDArray[np.int8]
    """For each unit: 1, -1 or 0."""
    output: Floats
    columns: NDArray[np.intp] = field(init=False)
    """The inputs' places among `FEATURES`."""

    def __post_init__(self) -> None:
        self.columns = np.array([PLACES[name] for name in self.inputs])
        self._floors = np.where(self.bends > 0, 0, -np.inf).astype(np.float32)
        self._ceilings = np.where(self.bends < 0, 0, np.inf).astype(np.float32)

    def standardise(self, rows: Floats) -> Floats:
        return np.minimum((rows[:, self.columns] - self.means) / self.scales, _MAX_DEVIATIONS)

    def activations(self, standardised: Floats) -> Floats:
        return np.minimum(np.maximum(standardised @ self.hidden + self.hidden_bias, self._floors), self._ceilings)

    def log_odds(self, rows: Floats) -> Floats:
        return self.activations(self.standardise(rows)) @ self.output

    def save(self, file: IO[bytes]) -> None:
        np.savez(file, **{it.name: getattr(self, it.name) for it in fields(self) if it.init})

    @classmethod
    def load(cls, path: Traversable) -> Self:
        with np.load(BytesIO(path.read_bytes())) as arrays:
            return cls(**arrays)


@cache
def bundled_network() -> Network:
    return Network.load(BUNDLED)
