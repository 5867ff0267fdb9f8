"""Fits the network to examples by stochastic gradient descent (Adam), keeping each input's sign."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focused.links._features import FEATURES
from focused.links._inputs import SIGNS
from focused.links._meaning import MEANINGS
from focused.links._network import LINEAR_UNITS, Network
from focused.links._records import Floats

_UNITS, _BATCH, _RATE = 48, 256, 6e-3
# There are few topics and sites to learn from, so the network must be kept from relying on any one input.
_DECAY, _GROUP_LASSO, _DROPOUT = 2.5e-3, 5e-4, 0.04
_MIN_SCALE = 0.1
_WITHOUT_MEANING = 0.12
"""The share of examples that are shown as a page in another language would be."""
_LEAST_WEIGHTS = (
    {"best_anchor": 0.7, "address": 0.7, "record:directory": 0.4, "record:address_words": 0.2, "record:slot": 0.15},
    {"led:anchor_words": 0.3, "led:address_words": 0.4},
)
"""In each output's log odds. The corpora can do without these inputs, but on some sites they are all that there is."""
_ENGLISH_ONLY = [FEATURES.index(name) for name in ("english", *MEANINGS)]


def first_network() -> Network:
    """A rule of thumb for the first round's crawls: on-topic words, near to relevant pages."""
    weights = {"words:topic": 4, "best_anchor": 1, "address": 1, "best_list": 1, "specificity": 0.5, "recent:list": 2}
    hidden = np.zeros((len(weights), 3), np.float32)
    hidden[:, 2] = list(weights.values())
    zeros, ones = np.zeros(len(weights), np.float32), np.ones(len(weights), np.float32)
    output = np.array([[0, 0], [0, 0], [1, 0]], np.float32)
    return Network(list(weights), zeros, ones, hidden, zeros[:3], output, np.array([-3.5, -5], np.float32))


def train(
    rows: Floats, targets: Floats, weights: NDArray[np.float64], inputs: Sequence[str], steps: int, seed: int = 0
) -> Network:
    """Minimises the cross-entropy of both outputs. Examples are drawn in proportion to their `weights`."""
    random = np.random.default_rng(seed)
    batches = random.choice(len(rows), (steps, _BATCH), p=weights / weights.sum())
    network = _untrained(rows[batches[:60].ravel()], inputs, random)
    parameters = network.hidden, network.hidden_bias, network.output, network.output_bias
    momenta, variances = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    signs = np.array([SIGNS[name] for name in inputs], np.float32)[:, None]
    units = list(LINEAR_UNITS)
    least = np.array([[own.get(name, -np.inf) for own in _LEAST_WEIGHTS] for name in inputs]) * network.scales[:, None]
    for step, batch in enumerate(batches):
        shown = rows[batch]
        shown[: int(_WITHOUT_MEANING * _BATCH), _ENGLISH_ONLY] = 0
        kept = random.random((_BATCH, len(inputs)), np.float32) > _DROPOUT
        gradients = _gradients(network, network.standardise(shown) * kept / (1 - _DROPOUT), targets[batch])
        rate = _RATE * min(1, (step + 1) / 50) * (1 - step / steps)
        for parameter, gradient, momentum, variance in zip(parameters, gradients, momenta, variances, strict=True):
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient**2 - variance)
            parameter -= rate * momentum / (np.sqrt(variance) + 1e-7)
        network.hidden *= network.hidden * signs >= 0
        network.output *= network.output >= 0
        network.hidden[:, units], network.output[units] = np.maximum(network.hidden[:, units], least), np.eye(2)
    return network


def _untrained(sample: Floats, inputs: Sequence[str], random: np.random.Generator) -> Network:
    own = sample[:, [FEATURES.index(name) for name in inputs]]
    hidden = random.standard_normal((len(inputs), _UNITS), np.float32) * (0.5 / len(inputs) ** 0.5)
    output = np.abs(random.standard_normal((_UNITS, 2), np.float32)) * np.float32(0.1)
    means, scales = own.mean(axis=0), np.maximum(own.std(axis=0), _MIN_SCALE)
    return Network(list(inputs), means, scales, hidden, np.zeros(_UNITS, np.float32), output, -np.ones(2, np.float32))


def _gradients(network: Network, standardised: Floats, targets: Floats) -> list[Floats]:
    activations = network.activations(standardised)
    errors = (0.5 + 0.5 * np.tanh((activations @ network.output + network.output_bias) / 2) - targets) / len(targets)
    errors[:, 1] *= 1 - targets[:, 0]  # A relevant page is fetched whether it is a hub or not.
    inner = errors @ network.output.T * (activations != 0)
    sizes = np.sqrt((network.hidden**2).sum(axis=1, keepdims=True) + 1e-6)
    return [
        standardised.T @ inner + network.hidden * (_DECAY + _GROUP_LASSO / sizes),
        inner.sum(axis=0),
        activations.T @ errors + _DECAY * network.output,
        errors.sum(axis=0),
    ]
