"""Fits the network to examples by stochastic gradient descent (Adam), keeping each input's sign."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Floats
from focused.links._features import PLACES
from focused.links._inputs import SIGNS
from focused.links._network import Network

_OUTPUTS = 3
"""The first hidden units are linear, one for each output."""
_UNITS, _BATCH, _RATE = _OUTPUTS + 42, 256, 8e-3
# There are few topics and sites to learn from, so the network must be kept from relying on any one input.
_DECAY, _GROUP_LASSO, _DROPOUT = 3e-4, 8e-5, 0.04
_UNSIGNED_PENALTY = 4
"""How many times as hard an input without a sign is held down. Those mostly tell one corpus from another."""
_MIN_SCALE = 0.1
_LEAST_WEIGHTS = (
    {
        "best_anchor": 0.7,
        "address": 0.7,
        "record:directory": 0.4,
        "record:address_words": 0.2,
        "record:slot": 0.15,
        "parent": 0.8,
    },
    {"led:anchor_words": 0.3, "led:address_words": 0.4, "role:index": 1.5, "role:tag_index": 1.0, "listing:name": 1.5},
    {"role:page_of_links": 2.5, "new_site:front_page": 1.0, "new_site:led": 0.7},
)
"""In each output's log odds. The corpora can do without these inputs, but on some sites they are all that there is."""


def first_network() -> Network:
    """A rule of thumb for the first round's crawls: on-topic words, indexes, and the ways to other sites."""
    weights = {
        **dict.fromkeys(("best_anchor", "address", "meaning:topic", "best_list"), (1.5, 0, 0)),
        "other_parents": (-0.5, 0, 0),
        "recent:list": (2, 0, 0),
        "recent:site": (2, 0, 0),
        "listing:name": (0, 6, 0),
        **dict.fromkeys(("role:index", "role:tag_index", "next_page"), (0, 2.5, 0)),
        **dict.fromkeys(("role:page_of_links", "new_site:front_page"), (0, 0, 4)),
    }
    zeros, hidden = np.zeros(len(weights), np.float32), np.array(list(weights.values()), np.float32)
    bias, linear = np.array([-4, -4.5, -5.5], np.float32), np.zeros(_OUTPUTS, np.int8)
    return Network(np.array(list(weights)), zeros, zeros + 1, hidden, bias, linear, np.eye(_OUTPUTS, dtype=np.float32))


def train(
    rows: Floats, targets: Floats, weights: NDArray[np.float64], inputs: Sequence[str], steps: int, seed: int = 0
) -> Network:
    """Minimises the cross-entropy of all outputs. Examples are drawn in proportion to their `weights`."""
    random = np.random.default_rng(seed)
    batches = random.choice(len(rows), (steps, _BATCH), p=weights / weights.sum())
    network = _untrained(rows[batches[:100].ravel()], inputs, random)
    standardised = np.ascontiguousarray(network.standardise(rows))
    parameters = network.hidden, network.hidden_bias, network.output
    momenta, variances = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    feeds = np.eye(_OUTPUTS, dtype=np.float32)[np.arange(_UNITS) % _OUTPUTS]  # Each unit feeds one output.
    given = np.array([SIGNS[name] for name in inputs], np.float32)[:, None]
    signs = np.where(given < 0, -feeds[:, 0], given)
    least = np.array([[own.get(name, -np.inf) for own in _LEAST_WEIGHTS] for name in inputs]) * network.scales[:, None]
    penalties = np.where(given, 1, _UNSIGNED_PENALTY).astype(np.float32)
    masks = (random.random((8 * _BATCH, len(inputs))) > _DROPOUT) / np.float32(1 - _DROPOUT)
    for step, batch in enumerate(batches):
        shown = standardised[batch] * masks[step % 8 * _BATCH :][:_BATCH]
        gradients = _gradients(network, shown, targets[batch], penalties)
        rate = _RATE * min(1, (step + 1) / 50) * (1 - step / steps)
        for parameter, gradient, momentum, variance in zip(parameters, gradients, momenta, variances, strict=True):
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient**2 - variance)
            parameter -= rate * momentum / (np.sqrt(variance) + 1e-7)
        # Weights that have all but vanished become 0, since arithmetic on the smallest floats is slow.
        network.hidden *= (network.hidden * signs >= 0) & (np.abs(network.hidden) > 1e-6)
        network.output *= feeds * (network.output > 1e-6)
        network.hidden[:, :_OUTPUTS] = np.maximum(network.hidden[:, :_OUTPUTS], least)
        network.output[:_OUTPUTS] = np.eye(_OUTPUTS)
    return _without_idle_units(network, standardised[batches[:100].ravel()])


def _without_idle_units(network: Network, sample: Floats) -> Network:
    """What such a unit adds is all but constant, and goes into the bias of its output's linear unit."""
    activations = network.activations(sample)
    used = (activations.std(axis=0) * network.output.sum(axis=1) > 0.01) | (network.bends == 0)
    network.hidden_bias[:_OUTPUTS] += activations[:, ~used].mean(axis=0) @ network.output[~used]
    units = network.hidden[:, used], network.hidden_bias[used], network.bends[used], network.output[used]
    return Network(network.inputs, network.means, network.scales, *units)


def _untrained(sample: Floats, inputs: Sequence[str], random: np.random.Generator) -> Network:
    own = sample[:, [PLACES[name] for name in inputs]]
    hidden = random.standard_normal((len(inputs), _UNITS), np.float32) * (0.5 / len(inputs) ** 0.5)
    output = np.abs(random.standard_normal((_UNITS, _OUTPUTS), np.float32)) * np.float32(0.2)
    means, scales = own.mean(axis=0), np.maximum(own.std(axis=0), _MIN_SCALE)
    bias = np.where(np.arange(_UNITS) < _OUTPUTS, -2, 0).astype(np.float32)
    bends = np.where(np.arange(_UNITS) < _OUTPUTS, 0, (-1) ** np.arange(_UNITS)).astype(np.int8)
    return Network(np.array(inputs), means, scales, hidden, bias, bends, output)


def _gradients(network: Network, standardised: Floats, targets: Floats, penalties: Floats) -> list[Floats]:
    activations = network.activations(standardised)
    errors = (0.5 + 0.5 * np.tanh(activations @ network.output / 2) - targets) / len(targets)
    errors[:, 1] *= 1 - targets[:, 0]  # A relevant page is fetched whether it is a hub or not.
    inner = errors @ network.output.T * (activations != 0)
    sizes = np.sqrt((network.hidden**2).sum(axis=1, keepdims=True) + 1e-4)
    return [
        standardised.T @ inner + network.hidden * (penalties * (_DECAY + _GROUP_LASSO / sizes)),
        inner.sum(axis=0),
        activations.T @ errors + _DECAY * network.output,
    ]
