"""Tells pages that are stuffed with keywords from pages that are about them."""

import math
from collections.abc import Sequence
from statistics import median

from focused.relevance._weighing import WeighedPage

_MIN_MENTIONS = 12
# Shares of a page's terms that are keywords. Of real pages on a topic, one in a thousand exceeds 0.2.
_NOTHING_BUT_KEYWORDS, _MIN_MENTIONS_ALONE = 0.7, 30
_TOO_DENSE, _TOO_DENSE_FACTOR = 0.25, 3.3
_DENSE, _DENSE_FACTOR = 0.18, 2.6
# A writer repeats a few keywords among related words. A generator spreads them all evenly over unrelated text.
_EVEN, _MIN_EVEN_DENSITY = 0.85, 0.06
_MEANING_GAP, _UNRELATED_MEANING = 0.12, 0.38
_SUSPECT, _SUSPECT_FACTOR = 0.08, 3.0
_USUAL_DENSITY, _USUAL_MEANING = 0.035, 0.44
_MIN_ARTICLES, _MIN_LONG_PAGES = 3, 10
_ARTICLE_DENSITY = 0.015


class StuffingCheck:
    """Compares a page with the crawl's articles on the topic, or with what is usual if there are too few.

    In a crawl with no real prose, such as one of a catalogue, it knows only pages of nothing but keywords.
    """

    def __init__(self, pages: Sequence[WeighedPage], topic: int) -> None:
        self._topic = topic
        # Pages that may be stuffed don't set the standard.
        articles = [
            page.matches[topic]
            for page in pages
            if page.varied and _ARTICLE_DENSITY <= page.matches[topic].density < _TOO_DENSE and not self._is_even(page)
        ]
        self._suspect = self._dense = self._too_dense = math.inf
        self._usual_meaning = -math.inf
        if len(articles) >= _MIN_ARTICLES or sum(page.long_prose for page in pages) >= _MIN_LONG_PAGES:
            # A long list of keywords makes every page denser. By the lower quartile, stuffed pages can't do the same.
            densities = sorted(match.density for match in articles) or [_USUAL_DENSITY]
            usual = densities[len(densities) // 4]
            self._suspect = max(_SUSPECT, _SUSPECT_FACTOR * usual)
            self._dense = max(_DENSE, _DENSE_FACTOR * usual)
            self._too_dense = max(_TOO_DENSE, _TOO_DENSE_FACTOR * usual)
            meanings = [it.meaning for it in articles if it.meaning is not None and it.density <= self._suspect]
            self._usual_meaning = median([_USUAL_MEANING, *meanings])

    def is_suspect(self, page: WeighedPage) -> bool:
        """Whether it is too dense to learn the topic from, although it may well be real."""
        use = page.matches[self._topic]
        return use.density > self._suspect or (self._suspect < math.inf and self._is_even(page))

    def is_dense(self, page: WeighedPage) -> bool:
        """Whether it would be taken for stuffed in a crawl of ordinary prose."""
        return page.matches[self._topic].density > _DENSE and page.matches[self._topic].mentions >= _MIN_MENTIONS

    def is_stuffed(self, page: WeighedPage) -> bool:
        use = page.matches[self._topic]
        if use.mentions >= _MIN_MENTIONS_ALONE and use.density >= _NOTHING_BUT_KEYWORDS:
            return True
        if use.mentions < _MIN_MENTIONS or page.listing:
            return False
        if use.density > self._too_dense:
            return True
        if use.meaning is None:
            return False
        # Either sign counts if the page's other words are far from the topic, and both if they are not near it.
        dense, even = use.density > self._dense, self._is_even(page)
        meaning, unrelated = use.meaning, min(self._usual_meaning - _MEANING_GAP, _UNRELATED_MEANING)
        return bool(meaning < self._usual_meaning if dense and even else (dense or even) and meaning < unrelated)

    def _is_even(self, page: WeighedPage) -> bool:
        use = page.matches[self._topic]
        return use.mentions >= _MIN_MENTIONS and use.evenness >= _EVEN and use.density >= _MIN_EVEN_DENSITY
