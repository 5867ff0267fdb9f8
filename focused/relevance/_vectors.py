"""A page as TF-IDF weights. IDF comes from general word frequencies: in a crawl, the topic's words are common."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from focused.text import Analyzer

Floats = NDArray[np.floating[Any]]

KEPT_TERMS = 100
COLUMNS = 2**16
"""Terms are hashed to this many, so that a centroid is one array."""
_TF_POWER = 0.65
_OPENING_BONUS = 1 + np.exp(np.arange(400) / -60)
"""A page says what it is about at its start."""


class Vector(NamedTuple):
    """A page's heaviest terms, in that order. The arrays are padded to `KEPT_TERMS`; `weights` is a unit vector."""

    terms: tuple[str, ...]
    columns: NDArray[np.uint16]
    weights: NDArray[np.float32]


def tfidf(counts: Mapping[str, int], language: str, analyzer: Analyzer) -> Floats:
    """The weight of each term. `counts` is in the order of first occurrence."""
    weights = np.fromiter(counts.values(), np.float64, len(counts)) ** _TF_POWER
    weights[: len(_OPENING_BONUS)] *= _OPENING_BONUS[: len(counts)]
    return weights * np.sqrt(np.fromiter(analyzer.rarities(counts, language), np.float64, len(counts)))


def heaviest(terms: list[str], weights: Floats) -> Vector:
    places = np.argpartition(-weights, KEPT_TERMS)[:KEPT_TERMS] if len(terms) > KEPT_TERMS else np.arange(len(terms))
    places = places[np.argsort(-weights[places], kind="stable")]
    kept = tuple(map(terms.__getitem__, places.tolist()))
    vector = Vector(kept, np.zeros(KEPT_TERMS, np.uint16), np.zeros(KEPT_TERMS, np.float32))
    vector.columns[: len(kept)] = np.fromiter(map(crc32, map(str.encode, kept)), np.uint32, len(kept)) % COLUMNS
    vector.weights[: len(kept)] = unit(weights[places])
    return vector


def unit(vector: Floats) -> Floats:
    return vector / (float(vector @ vector) ** 0.5 or 1.0)


def logistic(logits: Floats | float) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -np.asarray(logits, np.float64))))


def logit(chances: Floats | float) -> Floats:
    limited = np.clip(np.asarray(chances, np.float64), 1e-15, 1 - 1e-15)
    return np.asarray(np.log(limited / (1 - limited)))
