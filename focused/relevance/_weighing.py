"""Measures a page against each topic. Nothing here depends on what a crawl has learned."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import compress, count
from typing import NamedTuple, cast

import numpy as np

from focused.documents import registrable_domain
from focused.relevance._query import Query, grow_dictionary
from focused.relevance._sample import MAX_LANGUAGES, Sample, known_language
from focused.relevance._sentence import Sentence
from focused.relevance._vectors import Floats, Vector, heaviest, logistic, tfidf, unit
from focused.relevance.choice import Choice
from focused.text import Analyzer, WordEmbedder, is_unspaced, word_embedder
from focused.topics import Topic

_OPENING = np.exp(np.arange(30, dtype=np.float32) / -15)
"""The weights of a page's first terms in its gist."""
_EMBEDDED_KEYWORDS = 40
_PADDING = 12.0
"""Added to the length of a page's vector, so that one word of a very short page doesn't weigh all of it."""
_PLAIN_DICTIONARY_SUM = 0.06
_TERMS_THAT_SHOW_THE_SCRIPT, _UNSPACED_TERMS = 40, 6
_FEWEST_FOR_EVENNESS = 4
_LONG_PROSE_TERMS, _UNLISTED_RARITY = 200, 8.5
_ARTICLE_TERMS, _SHORT_ARTICLE_TERMS, _SHORT_ARTICLE_VARIETY = 100, 25, 0.6


class Match(NamedTuple):
    """A page as measured against one topic."""

    parts: Floats
    """See `Query.measure`."""
    mentions: int
    density: float
    """The share of the page's terms that are keywords."""
    evenness: float
    """1 if every keyword is mentioned equally often."""
    meaning: float | None
    """The cosine of the page's other words with the keywords, by word vectors. Only for English."""
    penalty: float


@dataclass(slots=True)
class WeighedPage:
    key: int
    """The same for the same page, however often it is weighed."""
    language: str
    vector: Vector
    gist: Floats
    """A unit vector for what it is about, or zeros if no embedding reads its language."""
    length: int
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
    """`examples` holds samples, each with the index of its topic. They grow the dictionaries."""

    def __init__(
        self,
        topics: Sequence[Topic],
        sentences: Sequence[Sentence],
        analyzer: Analyzer,
        choice: Choice,
        examples: Sequence[tuple[Sample, int]],
    ) -> None:
        self._topics, self._sentences, self._analyzer, self._choice = topics, sentences, analyzer, choice
        self._last: tuple[Sample, WeighedPage] | None = None
        self._language = lru_cache(MAX_LANGUAGES)(self._prepare_language)
        self._examples = examples
        self.seen: set[str] = set()
        """The keywords that some page has held, as they are spelled."""

    def queries(self, language: str) -> list[Query]:
        """One for each topic."""
        return self._language(known_language(language))[0]

    def _prepare_language(self, language: str) -> tuple[list[Query], set[str], set[str]]:
        """The queries, all their terms, and the words of all their keywords."""
        queries = []
        for index, (topic, sentence) in enumerate(zip(self._topics, self._sentences, strict=True)):
            own = (it for it, of in self._examples if of == index and known_language(it.language) == language)
            from_model = self._choice.dictionaries[index] if self._choice.dictionaries else {}
            grown = grow_dictionary(own, self._analyzer, language) or from_model
            queries.append(Query(topic, sentence, self._analyzer, language, grown))
        return queries, {t for it in queries for t in it.terms}, {word for it in queries for word in it.keyword_words}

    def term_weights(self, sample: Sample) -> dict[str, float]:
        weights = tfidf(sample.counts, sample.language, self._analyzer)
        return dict(zip(sample.counts, (weights / _length(weights)).tolist(), strict=True))

    def weigh(self, sample: Sample) -> WeighedPage:
        if sample.weighed:
            return cast(WeighedPage, sample.weighed)
        if not self._last or self._last[0] is not sample:
            self._last = sample, self._weigh(sample)
        return self._last[1]

    def _weigh(self, sample: Sample) -> WeighedPage:
        language, terms, length = known_language(sample.language), list(sample.counts), sample.counts.total()
        queries, wanted, keyword_words = self._language(language)
        weights = tfidf(sample.counts, language, self._analyzer)
        vector, scale = heaviest(terms, weights), _length(weights)
        places = {terms[place]: place for place in compress(count(), map(wanted.__contains__, terms))}
        found = {term: weights.item(place) / scale for term, place in places.items()}
        tags = [self._analyzer.terms(tag, language) for tag in (*sample.tags, *sample.kinds)]
        gist, meanings = np.zeros(WordEmbedder.dimensions, np.float32), [None] * len(queries)
        # Many Chinese blogs have a theme that declares English, and enough code to bear it out.
        if language == "en" and sum(map(is_unspaced, vector.terms[:_TERMS_THAT_SHOW_THE_SCRIPT])) >= _UNSPACED_TERMS:
            same_parts = all(len(a.weights) == len(b.weights) for a, b in zip(queries, self.queries("zh"), strict=True))
            language = "zh" if same_parts else language
        if language == "en":
            gist = _gist(vector, terms, keyword_words)
            meanings = (self._topic_meanings @ gist).tolist()
        if sample.embedding:
            gist = unit(np.concatenate([gist, np.frombuffer(sample.embedding, "<f2")]))
        matches = []
        for query, meaning in zip(queries, meanings, strict=True):
            used = {term: sample.counts[term] for term in places if term in query.keywords}
            self.seen.update(map(query.keywords.__getitem__, used))
            density = sum(sample.counts[term] for term in places if term in query.keyword_words) / max(length, 1)
            parts, penalty = (
                query.measure(sample, places, length, tags),
                math.prod(query.penalties(sample, found).values()),
            )
            evenness = _evenness(used, len(query.keywords))
            matches.append(Match(parts, sum(used.values()), density, evenness, meaning, penalty))
        rarities = self._analyzer.rarities(terms[:_LONG_PROSE_TERMS:4], sample.language)
        about = (sample.host, sample.title, sample.address, sample.tags, sample.kinds, sample.published)
        return WeighedPage(
            hash((vector.weights.tobytes(), vector.terms, length, about)),
            language,
            vector,
            gist,
            length,
            matches,
            self._given(sample, queries),
            site=registrable_domain(sample.host),
            family=hash((sample.host, sample.section, sample.kinds)),
            varied=len(terms) >= min(_ARTICLE_TERMS, max(_SHORT_ARTICLE_TERMS, _SHORT_ARTICLE_VARIETY * length)),
            long_prose=len(terms) >= _LONG_PROSE_TERMS and sorted(rarities)[len(rarities) // 2] < _UNLISTED_RARITY,
            listing=sample.listing,
            faceted=sample.faceted,
            contexts=sample.contexts,
        )

    def _given(self, sample: Sample, queries: list[Query]) -> Floats | None:
        if sample.given_score is not None:
            return np.full(len(queries), sample.given_score)
        if self._choice.scores:
            return self._choice.scores(sample)
        if self._choice.name == "dictionary":
            sums = np.array([query.dictionary_sum(sample) for query in queries]) / _PLAIN_DICTIONARY_SUM
            return logistic(9 * (np.minimum(sums**0.7, 2) - 0.54))
        return None

    @cached_property
    def _topic_meanings(self) -> Floats:
        """A unit vector for each topic: of its keywords, or else of the start of its dictionary."""
        words = [
            list(query.keywords.values())[:_EMBEDDED_KEYWORDS]
            or nlargest(_EMBEDDED_KEYWORDS, query.dictionary, query.dictionary.__getitem__)
            for query in self.queries("en")
        ]
        return np.array([unit(word_embedder().embed(own).sum(axis=0)) for own in words])


def _length(weights: Floats) -> float:
    return math.hypot(float(weights @ weights) ** 0.5 * 0.8, _PADDING)


def _gist(vector: Vector, terms: list[str], keywords: set[str]) -> Floats:
    """The opening counts as much as the whole. Keywords are left out, so that repeating them changes nothing."""
    gist = np.zeros(WordEmbedder.dimensions, np.float32)
    for words, weights in ((vector.terms, vector.weights), (terms[: len(_OPENING)], _OPENING)):
        others = ["" if word in keywords else word for word in words]
        gist += word_embedder().embed_terms(others, weights[: len(words)])
    return unit(gist)


def _evenness(used: Mapping[str, int], keywords: int) -> float:
    if len(used) < _FEWEST_FOR_EVENNESS:
        return 0.0
    mentions = sum(used.values())
    entropy = -sum(times / mentions * math.log(times / mentions) for times in used.values())
    return entropy / math.log(min(keywords, mentions))
