"""Tells pages that are stuffed with keywords from pages that are about them."""

import math
from collections.abc import Sequence
from itertools import islice
from statistics import median

from focused.relevance._feedback import GOOD_FROM
from focused.relevance._query import Query
from focused.relevance._sample import Sample
from focused.relevance._vectors import KeywordUse, WeighedPage
from focused.text import Analyzer

_MIN_MENTIONS = 12
# Shares of a page's terms that are keywords. Of real pages on a topic, one in a thousand exceeds 0.2.
_NOTHING_BUT_KEYWORDS, _MIN_MENTIONS_ALONE = 0.7, 30
_TOO_DENSE, _TOO_DENSE_FACTOR = 0.25, 3.3
_DENSE, _DENSE_FACTOR = 0.18, 2.6
# A writer repeats a few keywords among related words. A generator spreads them all evenly over unrelated text.
_EVEN, _MIN_KEYWORDS_USED, _MIN_EVEN_DENSITY = 0.85, 4, 0.06
_MEANING_GAP, _UNRELATED_MEANING = 0.14, 0.33
_SUSPECT, _SUSPECT_FACTOR = 0.08, 3.0
_USUAL_DENSITY, _USUAL_MEANING = 0.035, 0.44
_MIN_ARTICLES, _MIN_LONG_PAGES = 3, 10
_LONG_PROSE_TERMS, _UNLISTED_RARITY = 200, 8.5
_ARTICLE_TERMS, _SHORT_ARTICLE_TERMS, _SHORT_ARTICLE_VARIETY = 100, 25, 0.6


def is_long_prose(sample: Sample, analyzer: Analyzer) -> bool:
    """Whether it has many different terms, most of them words of its language."""
    rarities = analyzer.rarities(islice(sample.counts, _LONG_PROSE_TERMS), sample.language)
    return len(rarities) == _LONG_PROSE_TERMS and median(rarities) < _UNLISTED_RARITY


def keyword_use(sample: Sample, query: Query) -> KeywordUse:
    counts, total = sample.counts, sample.counts.total()
    used = [counts[term] for term in query.keywords if term in counts]
    mentions, evenness = sum(used), 0.0
    if len(used) >= _MIN_KEYWORDS_USED:
        entropy = -sum(count / mentions * math.log(count / mentions) for count in used)
        evenness = entropy / math.log(min(len(query.keywords), mentions))
    varied = len(counts) >= min(_ARTICLE_TERMS, max(_SHORT_ARTICLE_TERMS, _SHORT_ARTICLE_VARIETY * total))
    density = sum(counts[term] for term in query.keyword_parts if term in counts) / max(total, 1)
    return KeywordUse(mentions, density, evenness, varied)


class StuffingCheck:
    """Compares a page with the crawl's articles on the topic, or with what is usual if there are too few.

    In a crawl with no real prose, such as one of a catalogue, it knows only pages of nothing but keywords.
    """

    def __init__(self, pages: Sequence[WeighedPage], topic: int) -> None:
        self._topic = topic
        articles = [
            page
            for page in pages
            if (use := page.keyword_use[topic]).varied
            and use.density < _TOO_DENSE
            and page.evidence[topic] >= GOOD_FROM
        ]
        # Pages that may be stuffed don't set the standard.
        articles = [page for page in articles if not self._is_even(page)]
        self._suspect = self._dense = self._too_dense = math.inf
        self._usual_meaning = -math.inf
        if len(articles) >= _MIN_ARTICLES or sum(page.long_prose for page in pages) >= _MIN_LONG_PAGES:
            # A long list of keywords makes every page denser. By the lower quartile, stuffed pages can't do the same.
            densities = sorted(page.keyword_use[topic].density for page in articles) or [_USUAL_DENSITY]
            usual = densities[len(densities) // 4]
            self._suspect = max(_SUSPECT, _SUSPECT_FACTOR * usual)
            self._dense = max(_DENSE, _DENSE_FACTOR * usual)
            self._too_dense = max(_TOO_DENSE, _TOO_DENSE_FACTOR * usual)
            meanings = [it.meaning[topic] for it in articles if it.meaning is not None and not self.is_suspect(it)]
            self._usual_meaning = median([_USUAL_MEANING, *meanings])

    def is_suspect(self, page: WeighedPage) -> bool:
        """Whether it is too dense to learn the topic from, although it may well be real."""
        return page.keyword_use[self._topic].density > self._suspect

    def is_stuffed(self, page: WeighedPage) -> bool:
        use = page.keyword_use[self._topic]
        if use.mentions >= _MIN_MENTIONS_ALONE and use.density >= _NOTHING_BUT_KEYWORDS:
            return True
        if use.mentions < _MIN_MENTIONS or page.listing:
            return False
        if use.density > self._too_dense:
            return True
        if page.meaning is None:
            return False
        # Either sign counts if the page's other words are far from the topic, and both if they are not near it.
        dense, even = use.density > self._dense, self._is_even(page)
        meaning, unrelated = page.meaning[self._topic], min(self._usual_meaning - _MEANING_GAP, _UNRELATED_MEANING)
        return bool(meaning < self._usual_meaning if dense and even else (dense or even) and meaning < unrelated)

    def _is_even(self, page: WeighedPage) -> bool:
        use = page.keyword_use[self._topic]
        return use.mentions >= _MIN_MENTIONS and use.evenness >= _EVEN and use.density >= _MIN_EVEN_DENSITY
