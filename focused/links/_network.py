"""The fitted part of the link model: a small neural network, kept in `network.npz`."""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Floats

BUNDLED = files("focused.links") / "network.npz"


class Network(NamedTuple):
    """From the inputs to the log odds that a page is relevant, and that it is a hub. Each has its own hidden layer."""

    inputs: NDArray[np.str_]
    means: Floats
    weights: Floats
    """By output, unit and input. An output's first unit is linear."""
    biases: Floats
    outputs: Floats
    """The weights of the other units."""

    def log_odds(self, inputs: Floats) -> Floats:
        """`inputs` has a column for each candidate, and so has the result."""
        units = self.weights @ inputs + self.biases
        log_odds: Floats = units[:, 0] + (self.outputs @ np.tanh(units[:, 1:]))[:, 0]
        return log_odds


@cache
def load_network(path: Traversable = BUNDLED) -> Network:
    with np.load(BytesIO(path.read_bytes())) as arrays:
        return Network(**arrays)
