"""How near to the topic a candidate's name is in meaning. The name is its anchors and the last step of its address."""

import math
import re
from collections.abc import Sequence
from heapq import nlargest
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Candidate
from focused.links._paths import read_path
from focused.links._records import Floats
from focused.text import WordEmbedder, word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

_DIMENSIONS = WordEmbedder.dimensions
MEANINGS = ("words:topic", "words:keyword", "words:contrast", "words:regression")

_CACHED_NAMES = 4000
_MAX_KEYWORDS, _STAND_IN_KEYWORDS, _HEAVIEST_TERMS = 200, 12, 60
_TRUSTED_WEIGHT = 0.5
_LONGEST_ADDRESS_WORDS = 200
_NOT_LETTERS = re.compile(r"[\W_\d]+")
_FIRST_STEP, _LEAST_STEP, _PAGES_PER_STEP = 0.45, 0.05, 40


class Names:
    """Embeds candidates' names, and keeps the latest."""

    capacity = _CACHED_NAMES

    def __init__(self) -> None:
        self._vectors: dict[tuple[str, ...], Floats] = {}

    def of(self, candidates: Sequence[Candidate]) -> Floats:
        keys = [(candidate.url, *candidate.evidence.anchors) for candidate in candidates]
        if len(self._vectors) > self.capacity:
            self._vectors.clear()
        if new := [key for key in dict.fromkeys(keys) if key not in self._vectors]:
            self._vectors.update(zip(new, _embed([_name(*key) for key in new]), strict=True))
        return np.array([self._vectors[key] for key in keys])


def _name(url: str, *anchors: str) -> str:
    words = _NOT_LETTERS.sub(" ", read_path(url).words[:_LONGEST_ADDRESS_WORDS])
    return " ".join(dict.fromkeys(" ".join([*anchors, words]).lower().split()))


def _embed(texts: Sequence[str]) -> Floats:
    return word_embedder().embed(texts)


class TopicMeaning:
    """The topic's direction among the embeddings, from its keywords and from the names of the fetched pages."""

    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._words: list[list[str]] = []
        self._topics = self._described = self._keywords = np.zeros((1, _DIMENSIONS), np.float32)
        self._sums = np.zeros((2, _DIMENSIONS), "<f4")
        """Of the names of relevant pages, and of the others."""
        self._counts = np.zeros(2, "<f8")
        self._weights = np.zeros(_DIMENSIONS, "<f4")
        """A linear regression from a name to how far its page's score lies above the usual."""
        self._term_weights: object = None

    @property
    def arrays(self) -> list[NDArray[np.generic]]:
        return [self._sums, self._counts, self._weights]

    def learn(self, name: Floats, score: float) -> None:
        pages = self._counts.sum()
        usual = 0.6 * (self._counts[0] + 1) / (pages + 4)
        step = max(_LEAST_STEP, _FIRST_STEP / math.sqrt(1 + pages / _PAGES_PER_STEP))
        self._weights += float(step * (score - usual - self._weights @ name)) * name
        self._sums += np.outer((score, 1 - score), name)
        self._counts += score, 1 - score

    def features(self, names: Floats) -> Floats:
        """A row of `MEANINGS` for each name."""
        self._read_keywords()
        good, bad = self._sums / (self._counts[:, None] + 1).astype(np.float32)
        contrast = _unit(good - bad + 0.1 * self._topics.mean(axis=0))
        nearest = ((names @ each.T).max(axis=1) for each in (self._topics, self._keywords))
        return np.array([*nearest, names @ contrast, names @ self._weights]).T

    def _read_keywords(self) -> None:
        """The judge's heaviest terms, which change as it learns, widen each topic, and stand in for keywords."""
        weights = self._judge.term_weights("en")
        if weights is self._term_weights:
            return
        self._term_weights = weights
        heaviest = nlargest(_HEAVIEST_TERMS, weights, weights.__getitem__)
        words = [
            [*topic.keywords, *topic.keywords_by_language.get("en", ())][:_MAX_KEYWORDS]
            or heaviest[:_STAND_IN_KEYWORDS]
            or [""]
            for topic in self._judge.topics
        ]
        if words != self._words:
            self._words, vectors = words, [_embed(own) for own in words]
            self._keywords = np.concatenate([own[: max(1, _MAX_KEYWORDS // len(words))] for own in vectors])
            self._described = _unit(np.array([own.sum(axis=0) for own in vectors]))
        self._topics = self._described
        if learned := [term for term in heaviest if 0 < weights[term] < 1 and not term[0].isdigit()]:
            direction = _unit(np.array([[weights[term] for term in learned]], np.float32) @ _embed(learned))
            self._topics = _unit(self._described + min(1.0, weights[learned[0]] / _TRUSTED_WEIGHT) * direction)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-6)
    return units
