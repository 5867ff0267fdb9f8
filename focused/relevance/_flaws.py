"""Tells pages that are about their keywords from those that are stuffed with them, or have them only in boilerplate."""

import math
import zlib
from collections import Counter
from collections.abc import Container, Sequence
from statistics import median

from focused.relevance._weighing import Match, WeighedPage

_FEWEST_MENTIONS = 12
# Densities are shares of a page's terms that are keywords. Of real pages on a topic, one in a thousand exceeds 0.2.
_ARTICLE_DENSITY, _USUAL_DENSITY, _DENSE, _TOO_DENSE, _NOTHING_ELSE = 0.015, 0.035, 0.18, 0.25, 0.7
_USUAL_MEANING, _UNRELATED_MEANING, _MEANING_GAP = 0.44, 0.38, 0.12
_FEWEST_ARTICLES, _FEWEST_LONG_PAGES, _FIRST_PAGES = 3, 10, 15
_CONTEXT_TERMS, _MOST_MENTIONS, _MOST_CONTEXTS = 3, 24, 200_000
_FEWEST_FACETS, _FEWEST_LISTINGS = 3, 6
"""Pages on which a context must stand. A post's teaser may well be on a few lists."""
_REPEATED_SHARE = 0.7


class Stuffing:
    """Compares a page with the crawl's articles on one topic, or with what is usual if there are too few.

    In a crawl with no real prose, such as one of a catalogue, it knows only pages of nothing but keywords.
    """

    def __init__(self, pages: Sequence[WeighedPage], topic: int) -> None:
        self._topic, self._is_early = topic, len(pages) < _FIRST_PAGES
        varied = (page.matches[topic] for page in pages if page.varied)
        articles = [it for it in varied if _ARTICLE_DENSITY <= it.density < _TOO_DENSE and not _is_even(it)]
        self._has_prose = len(articles) >= _FEWEST_ARTICLES or sum(it.long_prose for it in pages) >= _FEWEST_LONG_PAGES
        # A long list of keywords makes every page denser. By the lower quartile, stuffed pages can't do the same.
        self._density = sorted(it.density for it in articles)[len(articles) // 4] if articles else _USUAL_DENSITY
        self._suspect = max(0.08, 3 * self._density)
        meanings = (it.meaning for it in articles if it.density <= self._suspect and not math.isnan(it.meaning))
        self._meaning = median([_USUAL_MEANING, *meanings])

    def is_suspect(self, page: WeighedPage) -> bool:
        """Whether it is too dense to learn the topic from, although it may well be real."""
        use = page.matches[self._topic]
        return self._has_prose and (use.density > self._suspect or _is_even(use))

    def may_be_stuffed(self, page: WeighedPage) -> bool:
        """Whether later pages may show that it is."""
        use = page.matches[self._topic]
        return self.is_suspect(page) or (self._is_early and use.density > _DENSE and use.mentions >= _FEWEST_MENTIONS)

    def is_stuffed(self, page: WeighedPage) -> bool:
        use = page.matches[self._topic]
        if use.mentions < _FEWEST_MENTIONS or page.listing or not self._has_prose:
            return bool(use.mentions >= 30 and use.density >= _NOTHING_ELSE)
        if use.density > min(max(_TOO_DENSE, 3.3 * self._density), _NOTHING_ELSE):
            return True
        # Either sign counts if the page's other words are far from the topic, and both if they are not near it.
        signs = (use.density > _DENSE) + _is_even(use) if use.density > 2.6 * self._density else 0
        return bool(use.meaning < (-1, min(self._meaning - _MEANING_GAP, _UNRELATED_MEANING), self._meaning)[signs])


def _is_even(use: Match) -> bool:
    """A writer repeats a few keywords. A generator spreads them all evenly."""
    return bool(use.mentions >= _FEWEST_MENTIONS and use.evenness >= 0.85 and use.density >= 0.06)


def keyword_contexts(terms: Sequence[str], keywords: Container[str], family: str) -> tuple[int, ...]:
    """Two hashes for each of a sample of the mentions: with the terms before it, and with those after it."""
    words = [term for term in terms if not term[:1].isdigit()]  # Dates and prices vary within the boilerplate.
    places = [place for place, word in enumerate(words) if word in keywords]
    return tuple(
        zlib.crc32(" ".join([family, *context]).encode(errors="replace"))
        for at in places[:: len(places) // _MOST_MENTIONS + 1]
        for context in (words[max(at - _CONTEXT_TERMS, 0) : at + 1], words[at : at + _CONTEXT_TERMS + 1])
    )


class Boilerplate(Counter[int]):
    """On how many listings, calendar days and shop facets each of the `keyword_contexts` stands."""

    def add(self, page: WeighedPage) -> None:
        if len(self) > _MOST_CONTEXTS:
            for context, _ in self.most_common()[_MOST_CONTEXTS // 2 :]:
                del self[context]
        self.update(set(page.contexts))

    def is_all_of(self, page: WeighedPage) -> bool:
        """Whether nearly all of the page's mentions of the topic stand on other such pages of its site."""
        least, pages = _FEWEST_FACETS if page.faceted else _FEWEST_LISTINGS, [self[it] for it in page.contexts]
        repeated = sum(max(pair) >= least for pair in zip(pages[::2], pages[1::2], strict=True))
        return repeated >= _REPEATED_SHARE * len(pages) / 2 > 0
