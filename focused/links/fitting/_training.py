"""Fits the network to examples, keeping each input's sign."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from focused.links._evidence import Floats
from focused.links._features import SIGNS
from focused.links._network import Network
from focused.links.fitting._corpus import Task

_UNITS, _EXAMPLES, _STEPS = 4, 200_000, 150
_DECAY = 1e-3
_UNSIGNED_LINEAR, _UNSIGNED_HIDDEN = 2, 3
"""How many times as hard an input without a sign is held down. Those mostly tell one topic or corpus from another."""
_EVENING = 0.4
"""At 1 each corpus would weigh the same, and at 0 each crawl."""
_LEAST_WEIGHTS = (
    {"best_anchor": 0.4, "address": 0.5, "keywords": 0.3, "parent": 0.4, "recent:site": 2.2, "topical:site": 0.9}
    | {"record:directory": 0.4, "record:words": 0.2, "record:slot": 0.15, "record:site_role": 0.2},
    {"topical:site": 0.5, "led:words": 0.5, "led:site_role": 0.3, "topical_listing": 1.5},
)
"""In each output's log odds. The corpora can do without these inputs, but on some sites they are all that there is."""
_FOR_CHANGING_SITES = {"recent:site": 2.0, "topical:site": 0.5}, {"recent:site": 2.0, "topical:site": 0.7}
"""Added to each output's fitted weights. Few sites of the corpora run dry, so the fit is slow to leave one."""


class Examples(NamedTuple):
    """Those of one crawl: a row of inputs for each, whether its page is relevant, and its worth as a hub."""

    task: Task
    rows: Floats
    targets: Floats


def first_network() -> Network:
    """A rule of thumb for the first round's crawls."""
    weights = np.array([[[3 * least.get(name, 0) for name in SIGNS]] for least in _LEAST_WEIGHTS], np.float32)
    biases, outputs = np.full((2, 1, 1), -5, np.float32), np.zeros((2, 1, 0), np.float32)
    return Network(np.array(list(SIGNS)), np.zeros(len(SIGNS), np.float32), weights, biases, outputs)


def final_network(gathered: Sequence[Examples], without: Container[str] = ()) -> Network:
    network = train(gathered, without)
    added = np.array([[own.get(name, 0) for name in SIGNS] for own in _FOR_CHANGING_SITES], np.float32)
    network.weights[:, 0] += added
    network.biases[:, 0, 0] -= added @ network.means
    return network


def train(gathered: Sequence[Examples], without: Container[str] = ()) -> Network:
    """The inputs named in `without` are hidden from it."""
    crawls = Counter(it.task.corpus for it in gathered)
    shares = np.concatenate(
        [np.full(len(it.rows), crawls[it.task.corpus] ** -_EVENING / len(it.rows)) for it in gathered]
    )
    drawn = np.random.default_rng(0).choice(len(shares), min(_EXAMPLES, 2 * len(shares)), p=shares / shares.sum())
    rows = np.concatenate([it.rows for it in gathered])[drawn]
    relevant, hub = np.concatenate([it.targets for it in gathered])[drawn].T
    means, scales = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.1)
    inputs = np.column_stack(((rows - means) / scales * [name not in without for name in SIGNS], np.ones(len(rows))))
    signs = np.array(list(SIGNS.values()))
    least = [scales * [own.get(name, np.nan) for name in SIGNS] for own in _LEAST_WEIGHTS]
    # A relevant page is fetched whether it is a hub or not.
    fits = (
        _fit(inputs, relevant, signs, least[0]),
        _fit(inputs[relevant == 0], hub[relevant == 0], signs.clip(0), least[1]),
    )
    layers, outputs = (np.array(part, np.float32) for part in zip(*fits, strict=True))
    weights = layers[..., :-1] / scales
    biases = layers[..., -1] - weights @ means
    return Network(np.array(list(SIGNS)), means, weights, biases[..., None], outputs[:, None])


def _fit(
    inputs: NDArray[np.float64], targets: Floats, signs: NDArray[np.int_], least: NDArray[np.float64]
) -> tuple[Floats, Floats]:
    """One output's hidden layer and its weights, by the least cross-entropy. The last input is the constant 1."""
    shown, shape = np.ascontiguousarray(inputs.T, np.float32), (1 + _UNITS, len(signs) + 1)
    lower, upper, held = np.full(shape, -np.inf), np.full(shape, np.inf), np.zeros(shape)
    lower[:, :-1], upper[:, :-1] = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    lower[0, :-1] = np.fmax(lower[0, :-1], least)
    held[0, :-1], held[1:, :-1] = np.where(signs, 1, _UNSIGNED_LINEAR), np.where(signs, 1, _UNSIGNED_HIDDEN)
    decay = _DECAY * np.append(held, [1] * _UNITS)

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

    start = np.append(np.random.default_rng(0).normal(0, 0.1, shape), [0.5] * _UNITS)
    bounds = Bounds(np.append(lower, [0] * _UNITS), np.append(upper, [np.inf] * _UNITS))
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS}).x)
