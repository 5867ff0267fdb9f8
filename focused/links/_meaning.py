"""How near to the topic a candidate's name is in meaning. The name is its anchor and the last step of its address."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from focused.links._evidence import Floats
from focused.text import WordEmbedder, word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

_MAX_KEYWORDS, _STAND_IN_KEYWORDS, _HEAVIEST_TERMS = 200, 12, 60
_TRUSTED_WEIGHT = 0.5


class TopicMeaning:
    """The topic's direction among the word vectors, from its keywords and from the names of the fetched pages."""

    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._term_weights: object = None
        self.sums = np.zeros((2, WordEmbedder.dimensions + 1), "<f4")
        """Of the names of relevant pages, and of the others, each followed by their number."""

    def learn(self, names: Floats, scores: Sequence[float]) -> None:
        shares = np.array([scores, [1 - score for score in scores]], np.float32).T
        counted = np.column_stack((names, np.ones(len(names), np.float32)))
        for added in shares[:, :, None] * counted[:, None]:  # In turn, so that rounding doesn't depend on the batches.
            self.sums += added

    def features(self, names: Floats) -> dict[str, Floats]:
        if (weights := self._judge.term_weights("en")) is not self._term_weights:
            self._read_topics(weights)
        good, bad = self.sums[:, :-1] / (self.sums[:, -1:] + 1)
        return {
            "near_topic": (self._topics @ names.T).max(axis=0),
            "near_keyword": (self._keywords @ names.T).max(axis=0),
            "near_relevant": names @ _unit(good - bad + 0.1 * self._topics[0]),
        }

    def _read_topics(self, weights: Mapping[str, float]) -> None:
        """The judge's heaviest terms, which change as it learns, widen each topic, and stand in for keywords."""
        self._term_weights, embed = weights, word_embedder().embed
        heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:_HEAVIEST_TERMS]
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
