"""How near to the topic a candidate's name is in meaning. The name is its anchor and the last step of its address."""

import math
from heapq import nlargest
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Floats
from focused.text import WordEmbedder, word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

MEANINGS = ("meaning:topic", "meaning:keyword", "meaning:contrast", "meaning:regression")

_MAX_KEYWORDS, _STAND_IN_KEYWORDS, _HEAVIEST_TERMS = 200, 12, 60
_TRUSTED_WEIGHT = 0.5
_FIRST_STEP, _LEAST_STEP, _PAGES_PER_STEP = 0.45, 0.05, 40


class TopicMeaning:
    """The topic's direction among the word vectors, from its keywords and from the names of the fetched pages."""

    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._topics = self._keywords = np.zeros((1, WordEmbedder.dimensions), np.float32)
        self._sums = np.zeros((2, WordEmbedder.dimensions), "<f4")
        """Of the names of relevant pages, and of the others."""
        self._counts = np.zeros(2, "<f4")
        self._weights = np.zeros(WordEmbedder.dimensions, "<f4")
        """A linear regression from a name to how far its page's score lies above the usual."""
        self._term_weights: object = None

    @property
    def arrays(self) -> list[NDArray[np.generic]]:
        return [self._sums, self._counts, self._weights]

    def learn(self, name: Floats, score: float) -> None:
        relevant, others = self._counts.tolist()
        usual = 0.6 * (relevant + 1) / (relevant + others + 4)
        step = max(_LEAST_STEP, _FIRST_STEP / math.sqrt(1 + (relevant + others) / _PAGES_PER_STEP))
        self._weights += step * (score - usual - float(self._weights @ name)) * name
        shares = np.array([score, 1 - score], np.float32)
        self._sums += shares[:, None] * name
        self._counts += shares

    def features(self, names: Floats) -> list[Floats]:
        """The columns of `MEANINGS`."""
        self._read_keywords()
        good, bad = self._sums / (self._counts[:, None] + 1)
        contrast = _unit(good - bad + 0.1 * self._topics[0])
        nearest = ((each @ names.T).max(axis=0) for each in (self._topics, self._keywords))
        return [*nearest, names @ contrast, names @ self._weights]

    def _read_keywords(self) -> None:
        """The judge's heaviest terms, which change as it learns, widen each topic, and stand in for keywords."""
        weights = self._judge.term_weights("en")
        if weights is self._term_weights:
            return
        self._term_weights, embed = weights, word_embedder().embed
        heaviest = nlargest(_HEAVIEST_TERMS, weights, weights.__getitem__)
        words = [[*topic.keywords, *topic.keywords_by_language.get("en", ())] for topic in self._judge.topics]
        vectors = [embed(own[:_MAX_KEYWORDS] or heaviest[:_STAND_IN_KEYWORDS] or [""]) for own in words]
        self._keywords = np.concatenate([own[: max(1, _MAX_KEYWORDS // len(words))] for own in vectors])
        self._topics = _unit(np.array([own.sum(axis=0) for own in vectors]))
        if learned := [term for term in heaviest if 0 < weights[term] < 1]:
            direction = _unit(np.array([weights[term] for term in learned], np.float32) @ embed(learned))
            self._topics = _unit(self._topics + min(1.0, weights[learned[0]] / _TRUSTED_WEIGHT) * direction)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12)
    return units
