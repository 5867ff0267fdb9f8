"""Finds listings, calendar days and shop facets that mention the topic only in text that their site repeats."""

import zlib
from collections import Counter
from collections.abc import Container, Sequence

from focused.relevance._weighing import WeighedPage

_CONTEXT_TERMS = 3
_MAX_MENTIONS = 24
# Pages, this one included, on which a context must stand. A post's teaser may well be on a few lists.
_MIN_FACETS, _MIN_LISTINGS = 3, 6
_REPEATED_SHARE = 0.7
_MAX_CONTEXTS = 200_000


def keyword_contexts(terms: Sequence[str], keywords: Container[str], family: str) -> tuple[int, ...]:
    """Two hashes for each of a sample of the mentions: with the terms before it, and with those after it."""
    words = [term for term in terms if not term[:1].isdigit()]  # Dates and prices vary within the boilerplate.
    places = [place for place, word in enumerate(words) if word in keywords]
    return tuple(
        zlib.crc32(" ".join([family, *context]).encode(errors="replace"))
        for at in places[:: len(places) // _MAX_MENTIONS + 1]
        for context in (words[max(at - _CONTEXT_TERMS, 0) : at + 1], words[at : at + _CONTEXT_TERMS + 1])
    )


class Boilerplate:
    def __init__(self) -> None:
        self._pages_with = Counter[int]()

    def add(self, page: WeighedPage) -> None:
        if len(self._pages_with) > _MAX_CONTEXTS:
            self._pages_with = Counter(dict(self._pages_with.most_common(_MAX_CONTEXTS // 2)))
        self._pages_with.update(set(page.contexts))

    def is_all_of(self, page: WeighedPage) -> bool:
        """Whether nearly all of the page's mentions of the topic stand on other such pages of its site."""
        least = _MIN_FACETS if page.faceted else _MIN_LISTINGS
        pages = [self._pages_with[context] for context in page.contexts]
        repeated = sum(max(pair) >= least for pair in zip(pages[::2], pages[1::2], strict=True))
        return bool(pages) and repeated >= _REPEATED_SHARE * len(pages) / 2
