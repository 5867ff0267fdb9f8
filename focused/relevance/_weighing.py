"""Measures a page against each topic. Nothing here depends on what a crawl has learned."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from focused.documents import registrable_domain
from focused.relevance._query import Query, grow_dictionary
from focused.relevance._sample import MAX_LANGUAGES, Sample, known_language
from focused.relevance._stuffing import is_long_prose, keyword_use
from focused.relevance._vectors import Floats, Vector, WeighedPage, tfidf
from focused.relevance.choice import Choice
from focused.text import Analyzer, WordEmbedder, word_embedder
from focused.topics import Topic

# What a page that is plainly about its keywords reaches. Dividing by it puts both scorers on one scale.
_PLAIN_COSINE, _PLAIN_DICTIONARY_SUM = 0.2, 0.06
_EVIDENCE_POWER = 0.7
_TAG_EVIDENCE = 0.25
_EMBEDDED_TERMS = 40
_OPENING = np.exp(np.arange(30, dtype=np.float32) / -15)
"""The weights of a page's first terms."""

_Labelled = Sequence[tuple[Sample, int, bool]]


class Weigher:
    """`examples` and `liked` hold samples, each with the index of its topic and whether it is wanted.

    Only `examples` grow the dictionaries: the liked pages have given keywords instead.
    """

    def __init__(
        self, topics: Sequence[Topic], analyzer: Analyzer, choice: Choice, examples: _Labelled, liked: _Labelled
    ) -> None:
        self.topics, self._analyzer, self._choice = topics, analyzer, choice
        self._last: tuple[Sample, WeighedPage] | None = None
        self._queries = lru_cache(MAX_LANGUAGES)(self._make_queries)
        groups: dict[tuple[int, str], list[Sample]] = {}
        for sample, topic, _ in filter(lambda example: example[2], examples):
            groups.setdefault((topic, known_language(sample.language)), []).append(sample)
        self._dictionaries = {key: grow_dictionary(samples, analyzer, key[1]) for key, samples in groups.items()}
        self.examples = [
            replace(self.weigh(sample), label=np.where(np.arange(len(topics)) == topic, wanted, np.nan))
            for sample, topic, wanted in (*examples, *liked)
        ]

    def queries(self, language: str) -> list[Query]:
        """One for each topic."""
        return self._queries(known_language(language))

    def _make_queries(self, language: str) -> list[Query]:
        from_model = self._choice.dictionaries or [{}] * len(self.topics)
        return [
            Query(topic, self._analyzer, language, self._dictionaries.get((index, language)) or from_model[index])
            for index, topic in enumerate(self.topics)
        ]

    def term_weights(self, sample: Sample) -> dict[str, float]:
        return tfidf(sample.counts, sample.language, self._analyzer)[1]

    def weigh(self, sample: Sample) -> WeighedPage:
        if sample.weighed:
            return sample.weighed
        if self._last and self._last[0] is sample:
            return self._last[1]
        queries = self.queries(sample.language)
        needed = queries[0].terms.union(*(query.terms for query in queries[1:]))
        vector, weights = tfidf(sample.counts, sample.language, self._analyzer, needed)
        if self._choice.name == "dictionary":
            evidence = np.array([query.dictionary_sum(sample) for query in queries]) / _PLAIN_DICTIONARY_SUM
        else:
            evidence = np.array([query.cosine(weights) for query in queries]) / _PLAIN_COSINE
        penalty = np.array([math.prod(query.penalties(sample, weights).values()) for query in queries])
        tagged = self._tagged(sample, queries)
        page = WeighedPage(
            known_language(sample.language),
            vector,
            evidence**_EVIDENCE_POWER + _TAG_EVIDENCE * tagged,
            penalty,
            in_title=[not {*sample.title, *sample.address}.isdisjoint(query.keywords) for query in queries],
            tagged=tagged,
            keyword_use=[keyword_use(sample, query) for query in queries],
            long_prose=is_long_prose(sample, self._analyzer),
            site=registrable_domain(sample.host),
            listing=sample.listing,
            faceted=sample.faceted,
            contexts=sample.contexts,
        )
        if WordEmbedder.reads(sample.language):
            page.meaning, page.gist = self._meaning(vector, queries), _gist(sample, vector)
        if sample.embedding:
            page.embedding = np.frombuffer(sample.embedding, "<f2").astype(np.float64)
        if sample.given_score is not None:
            page.given = np.full(len(queries), sample.given_score)
        elif self._choice.scores:
            page.given = self._choice.scores(sample)
        self._last = sample, page
        return page

    def _tagged(self, sample: Sample, queries: list[Query]) -> Floats:
        tags = [self._analyzer.terms(tag, sample.language) for tag in sample.tags]
        return np.array([max((query.share_of_keywords(tag) for tag in tags), default=0.0) for query in queries])

    def _meaning(self, vector: Vector, queries: list[Query]) -> Floats:
        """The keywords are left out of the page, so that repeating them can't raise this."""
        heaviest = [vector.terms[index] for index in np.argsort(-vector.weights, kind="stable")[:_EMBEDDED_TERMS]]
        weights = ([term not in query.keyword_parts for term in heaviest] for query in queries)
        pages = [word_embedder().embed_terms(heaviest, np.array(own, np.float32)) for own in weights]
        return np.asarray((pages * self._topic_meanings).sum(axis=1), np.float64)

    @cached_property
    def _topic_meanings(self) -> Floats:
        """A unit vector for each topic: of its keywords, or else of the start of its dictionary."""
        pairs = zip(self.topics, self.queries("en"), strict=True)
        words = [
            [*topic.keywords, *topic.keywords_by_language.get("en", ())]
            or nlargest(_EMBEDDED_TERMS, query.weights, query.weights.__getitem__)
            for topic, query in pairs
        ]
        sums = np.array([word_embedder().embed(own).sum(axis=0) for own in words])
        return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9), np.float64)


def _gist(sample: Sample, vector: Vector) -> NDArray[np.float32]:
    """The opening counts as much as the whole: it says what kind of thing the page is about."""
    embed, opening = word_embedder().embed_terms, list(islice(sample.counts, len(_OPENING)))
    gist = embed(vector.terms, vector.weights) + embed(opening, _OPENING[: len(opening)])
    return np.asarray(gist / max(float(np.linalg.norm(gist)), 1e-9), np.float32)
