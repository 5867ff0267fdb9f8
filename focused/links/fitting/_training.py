"""Fits the network to examples, keeping each input's sign."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import Bounds, minimize

from focused.links._evidence import Floats
from focused.links._features import SIGNS
from focused.links._network import Network
from focused.links.fitting._corpus import Task

_MEMBERS = 4
"""The network is the mean of this many, each fitted on its own draw of examples. A single fit's harvest is erratic."""
_UNITS, _EXAMPLES, _STEPS = 8, 100_000, 250
_DECAYS = 3.0, 50.0
"""How hard each output's weights are held down, against the sum of the losses. Hubs are few, and easily overfitted."""
_LEAST_OUTPUT = 0.05
"""A unit that can move its member's log odds by less than this is left out."""
_EVENING = 0.6
"""At 1 each corpus would weigh the same, and at 0 each crawl."""
_LEAST_WEIGHTS = (
    {"best_anchor": 0.4, "address": 0.5, "keywords": 0.3, "parent": 0.4, "recent:site": 2.2, "topical:site": 0.9}
    | {"record:directory": 0.4, "record:words": 0.2, "record:slot": 0.15, "record:site_role": 0.2},
    {"topical:site": 0.5, "led:words": 0.5, "led:site_role": 0.3, "topical_listing": 1.5},
)
"""In each output's log odds. The corpora can do without these inputs, but on some sites they are all that there is."""


class Examples(NamedTuple):
    """Those of one crawl: a row of inputs for each, whether its page is relevant, and its worth as a hub."""

    task: Task
    rows: Floats
    targets: Floats


def first_network() -> Network:
    """A rule of thumb for the first round's crawls."""
    weights = np.array([[3 * least.get(name, 0) for name in SIGNS] for least in _LEAST_WEIGHTS], np.float32)
    biases, outputs = np.full((2, 1), -5, np.float32), np.zeros((2, 0), np.float32)
    return Network(np.array(list(SIGNS)), np.zeros(len(SIGNS), np.float32), weights, biases, outputs)


def train(gathered: Sequence[Examples], without: Container[str] = ()) -> Network:
    """The inputs named in `without` are hidden from it."""
    crawls = Counter(it.task.corpus for it in gathered)
    shares = np.concatenate(
        [np.full(len(it.rows), crawls[it.task.corpus] ** -_EVENING / len(it.rows)) for it in gathered]
    )
    rows, targets = np.concatenate([it.rows for it in gathered]), np.concatenate([it.targets for it in gathered])
    means, scales = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.1)
    inputs = np.column_stack(((rows - means) / scales * [name not in without for name in SIGNS], np.ones(len(rows))))
    signs, chance = np.array(list(SIGNS.values())), np.random.default_rng(0)
    least = [scales * [own.get(name, np.nan) for name in SIGNS] for own in _LEAST_WEIGHTS]
    relevance, hubs = [], []
    for _ in range(_MEMBERS):
        drawn = chance.choice(len(rows), min(_EXAMPLES, 2 * len(rows)), p=shares / shares.sum())
        relevance.append(_fit(inputs[drawn], targets[drawn, 0], signs, least[0], _DECAYS[0], chance))
        others = drawn[targets[drawn, 0] == 0]  # A relevant page is fetched whether it is a hub or not.
        hubs.append(_fit(inputs[others], targets[others, 1], signs.clip(0), least[1], _DECAYS[1], chance))
    linear, hidden, outputs = zip(_mean(relevance), _mean(hubs), strict=True)
    layer = np.vstack((*linear, *hidden))
    weights = layer[:, :-1] / scales
    biases = layer[:, -1] - weights @ means
    return Network(np.array(list(SIGNS)), means, weights, biases[:, None], block_diag(*outputs))


def _mean(members: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats, Floats]:
    """One output's linear part, hidden units and their weights."""
    hidden = np.concatenate([layer[1:] for layer, _ in members])
    outputs = np.concatenate([outputs for _, outputs in members])
    is_live = outputs > _LEAST_OUTPUT
    return np.mean([layer[0] for layer, _ in members], axis=0), hidden[is_live], outputs[is_live] / len(members)


def _fit(
    inputs: NDArray[np.float64],
    targets: Floats,
    signs: NDArray[np.int_],
    least: NDArray[np.float64],
    strength: float,
    chance: np.random.Generator,
) -> tuple[Floats, Floats]:
    """One output's layer and its units' weights, by the least cross-entropy. The last input is the constant 1."""
    shown, shape = np.ascontiguousarray(inputs.T, np.float32), (1 + _UNITS, len(signs) + 1)
    lower, upper = np.full(shape, -np.inf), np.full(shape, np.inf)
    lower[:, :-1], upper[:, :-1] = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    lower[0, :-1] = np.fmax(lower[0, :-1], least)
    decay = strength / len(targets) * np.append(np.tile([1] * len(signs) + [0], shape[0]), [1] * _UNITS)

    def unpack(parameters: NDArray[np.float64]) -> tuple[Floats, Floats]:
        layer, outputs = np.split(parameters.astype(np.float32), [lower.size])
        return layer.reshape(shape), outputs

    def loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        layer, outputs = unpack(parameters)
        units = layer @ shown
        hidden = np.tanh(units[1:])
        log_odds = units[0] + outputs @ hidden
        errors = (0.5 + 0.5 * np.tanh(log_odds / 2) - targets) / len(targets)
        inner = np.vstack((errors, errors * outputs[:, None] * (1 - hidden**2)))
        entropy = np.mean(np.logaddexp(0, log_odds) - targets * log_odds, dtype=np.float64)
        gradient = np.append(inner @ shown.T, hidden @ errors) + decay * parameters
        return float(entropy + decay @ parameters**2 / 2), gradient

    start = np.append(chance.normal(0, 0.1, shape), [0.5] * _UNITS)
    bounds = Bounds(np.append(lower, [0] * _UNITS), np.append(upper, [np.inf] * _UNITS))
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS}).x)
