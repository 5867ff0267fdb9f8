"""Measures a page against each topic. Nothing here depends on what a crawl has learned."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from focused.documents import registrable_domain
from focused.relevance._arrays import Floats, logistic, unit
from focused.relevance._query import Query
from focused.relevance._sample import Sample, known_language, tfidf
from focused.relevance.choice import Choice
from focused.text import Analyzer, WordEmbedder, is_unspaced, word_embedder

COLUMNS = 2**16
"""Terms are hashed to this many, so that a centroid is one array."""
_KEPT_TERMS, _WEIGHED_TERMS = 100, 250
_OPENING = np.exp(np.arange(30, dtype=np.float32) / -15)
"""The weights of a page's first terms in its gist."""
_EMBEDDED_KEYWORDS = 40
_PLAIN_DICTIONARY_SUM = 0.06
_LONG_PROSE_TERMS, _UNLISTED_RARITY = 200, 8.5
_ARTICLE_TERMS, _SHORT_ARTICLE_TERMS, _SHORT_ARTICLE_VARIETY = 100, 25, 0.6


class Match(NamedTuple):
    """A page as measured against one topic, or many pages along a first axis. The first four serve all topics."""

    columns: NDArray[np.uint16]
    weights: Floats
    """A unit vector of the page's heaviest terms, which are hashed to `columns`."""
    gist: Floats
    """A unit vector for what it is about, or zeros if no embedding reads its language."""
    length: Any
    meaning: Any
    """The cosine of the gist with the keywords, or NaN."""
    parts: Floats
    """This and the rest are from `Query.measure`."""
    mentions: Any
    density: Any
    evenness: Any
    penalty: Any


class WeighedPage(NamedTuple):
    key: int
    """The same for the same page, however often it is weighed."""
    language: str
    terms: tuple[str, ...]
    """The heaviest, as in a match's `columns`."""
    matches: list[Match]
    given: Floats | None
    """The scores from a trained scorer or the user's own."""
    site: str
    family: int
    """The same for pages of one kind in one section of a site."""
    varied: bool
    """Its vocabulary is as varied as that of real prose."""
    long_prose: bool
    listing: bool
    faceted: bool
    contexts: tuple[int, ...]


class Weigher:
    """`queries` makes a language's, one for each topic."""

    def __init__(self, queries: Callable[[str], list[Query]], analyzer: Analyzer, choice: Choice) -> None:
        self._queries, self._analyzer = lru_cache(256)(queries), analyzer
        self._scores = choice.scores or (self._dictionary_scores if choice.name == "dictionary" else None)
        self._last: tuple[Sample, WeighedPage] | None = None
        self.seen: set[str] = set()
        """The keywords that some page has held, as they are spelled."""

    def queries(self, language: str) -> list[Query]:
        return self._queries(known_language(language))

    def _dictionary_scores(self, sample: Sample) -> Floats:
        sums = np.array([query.dictionary_sum(sample) for query in self.queries(sample.language)])
        return logistic(9 * (np.minimum((sums / _PLAIN_DICTIONARY_SUM) ** 0.7, 2) - 0.54))

    def weigh(self, sample: Sample) -> WeighedPage:
        if sample.weighed:
            return cast(WeighedPage, sample.weighed)
        if not self._last or self._last[0] is not sample:
            self._last = sample, self._weigh(sample)
        return self._last[1]

    def _weigh(self, sample: Sample) -> WeighedPage:
        language, queries = known_language(sample.language), self.queries(sample.language)
        terms, length = list(sample.counts), sample.counts.total()
        candidates, heft = tfidf(sample, self._analyzer, _WEIGHED_TERMS)
        order = np.argsort(-heft)[:_KEPT_TERMS]
        heaviest = tuple(map(candidates.__getitem__, order.tolist()))
        columns, weights = np.zeros(_KEPT_TERMS, np.uint16), np.zeros(_KEPT_TERMS, np.float32)
        columns[: len(order)] = np.fromiter(map(crc32, map(str.encode, heaviest)), np.uint32) % COLUMNS
        weights[: len(order)] = unit(heft[order])
        # Many Chinese blogs have a theme that declares English, and enough code to bear it out.
        if language == "en" and not "".join(heaviest).isascii() and sum(map(is_unspaced, heaviest[:40])) > 5:
            same_parts = all(len(a.weights) == len(b.weights) for a, b in zip(queries, self.queries("zh"), strict=True))
            language = "zh" if same_parts else language
        gist: Floats = np.zeros(WordEmbedder.dimensions, np.float32)
        meanings = [math.nan] * len(queries)
        if language == "en":
            # The opening counts as much as the whole. Keywords are left out, so that repeating them changes nothing.
            embed, (keywords, topics) = word_embedder().embed_terms, self._english
            gist = unit(embed(heaviest, weights, keywords) + embed(terms[: len(_OPENING)], _OPENING, keywords))
            meanings = (topics @ gist).tolist()
        if sample.embedding:
            gist = unit(np.concatenate([gist, np.frombuffer(sample.embedding, "<f2")]))
        tags = self._analyzer.terms_of_each([*sample.tags, *sample.kinds], language)
        matches = [
            Match(columns, weights, gist, length, meaning, *query.measure(sample, length, tags, self.seen))
            for query, meaning in zip(queries, meanings, strict=True)
        ]
        given = None if sample.given_score is None else np.full(len(queries), sample.given_score)
        rarities = sorted(self._analyzer.rarities(terms[:_LONG_PROSE_TERMS:8], sample.language))
        about = sample.host, sample.title, sample.address, sample.tags, sample.kinds, sample.published
        return WeighedPage(
            hash((weights.tobytes(), heaviest, length, about)),
            language,
            heaviest,
            matches,
            self._scores(sample) if self._scores and given is None else given,
            site=registrable_domain(sample.host),
            family=hash((sample.host, sample.section, sample.kinds)),
            varied=len(terms) >= min(_ARTICLE_TERMS, max(_SHORT_ARTICLE_TERMS, _SHORT_ARTICLE_VARIETY * length)),
            long_prose=len(terms) >= _LONG_PROSE_TERMS and rarities[len(rarities) // 2] < _UNLISTED_RARITY,
            listing=sample.listing,
            faceted=sample.faceted,
            contexts=sample.contexts,
        )

    @cached_property
    def _english(self) -> tuple[set[str], Floats]:
        """The words of all keywords, and a unit vector for each topic: of its keywords, or else of its dictionary."""
        queries, vectors = self.queries("en"), []
        for query in queries:
            words = [*query.keywords.values()] or sorted(query.dictionary, key=lambda term: -query.dictionary[term])
            vectors.append(unit(word_embedder().embed(words[:_EMBEDDED_KEYWORDS]).sum(axis=0)))
        return {word for query in queries for word in query.keyword_words}, np.array(vectors)
