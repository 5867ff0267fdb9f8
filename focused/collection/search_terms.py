"""The terms that search goes by.

Unlike a scorer's, they include stop words and single letters: people look for "The Who" and "vitamin C". A script
without spaces has a term for each character, so that any part of a sentence is a phrase.
"""

from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, groupby
from typing import NamedTuple

import regex  # type: ignore[import-untyped, unused-ignore]

from focused.text import chunks, fold, is_unspaced, make_stemmer, words

Phrase = tuple[str, ...]

_CACHED_CHUNKS = 50_000
_LONGEST_WORD = 60
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}\u00ad\u200c\u200d\u2060]+")


class Match(NamedTuple):
    start: int
    end: int
    phrase: Phrase


class Terms(dict[bytes, Phrase]):
    """The terms of each chunk of text in one language, worked out on first sight and kept up to a limit."""

    def __init__(self, language: str) -> None:
        self._stem = make_stemmer("snowball", "en" if language in ("", "und") else language.partition("-")[0])

    def __missing__(self, chunk: bytes) -> Phrase:
        terms = tuple(term for word in words(chunk) for term in self._of_word(word) if term)
        if len(chunk) <= _LONGEST_WORD:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = terms
        return terms

    def _of_word(self, word: str) -> Phrase:
        return tuple(word) if is_unspaced(word) else (self._stem(word) if len(word) <= _LONGEST_WORD else fold(word),)

    def of(self, text: str) -> Phrase:
        return tuple(chain.from_iterable(map(self.__getitem__, chunks(text))))

    def placed(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each term, with where its word starts and ends in `text`."""
        for match in _WORD.finditer(text):
            start = match.start()
            for part in (match[0],) if match[0].isascii() else _parts(match[0]):
                for term in self.of(part):
                    yield term, start, start + len(part)
                start += len(part)

    def occurrences(self, text: str, phrases: Collection[Phrase]) -> Iterator[Match]:
        """Where each of the phrases starts and ends in `text`, in the order of their ends."""
        endings = {phrase[-1] for phrase in phrases}
        recent: deque[tuple[str, int]] = deque(maxlen=max(map(len, phrases), default=1))
        for term, start, end in self.placed(text):
            recent.append((term, start))
            if term in endings:
                seen, starts = zip(*recent, strict=True)
                yield from (Match(starts[-len(it)], end, it) for it in phrases if seen[-len(it) :] == it)

    def phrases(self, query: str, loosely: bool = False) -> list[Phrase]:
        """One for each word. A run without spaces is one too, or `loosely` one for each pair of its characters."""
        found: list[Phrase] = []
        for word in chain.from_iterable(map(words, chunks(query))):
            terms = tuple(filter(None, self._of_word(word)))
            found += [terms[at : at + 2] for at in range(len(terms) - 1)] if loosely and len(terms) > 2 else [terms]
        return list(dict.fromkeys(filter(None, found)))


def _parts(word: str) -> Iterator[str]:
    for unspaced, letters in groupby(word, is_unspaced):
        run = "".join(letters)
        yield from run if unspaced else [run]
