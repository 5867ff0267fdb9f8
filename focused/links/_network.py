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
    """From the inputs to the log odds that a page is relevant, and that it is a hub."""

    inputs: NDArray[np.str_]
    means: Floats
    weights: Floats
    """By unit and input. The first two units are the outputs' linear parts."""
    biases: Floats
    outputs: Floats
    """By output, the weights of the other units."""

    def log_odds(self, inputs: Floats) -> Floats:
        """`inputs` has a column for each candidate, and so has the result."""
        units = self.weights @ inputs + self.biases
        log_odds: Floats = units[:2] + self.outputs @ np.tanh(units[2:])
        return log_odds


@cache
def load_network(path: Traversable = BUNDLED) -> Network:
    with np.load(BytesIO(path.read_bytes())) as arrays:
        return Network(**arrays)
