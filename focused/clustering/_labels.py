"""Words that tell a cluster from the others."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import chain, islice

import numpy as np

from focused.clustering._vectors import Floats, Indices, Vectors
from focused.text import Analyzer, is_unspaced, word_bands

_WORDS, _LABEL_WORDS = 8, 3
_CANDIDATES = 40
"""Far more than `_WORDS`, since many pairs of letters lead to the same word or to none."""
_SKETCHED_TERMS = 200
_LONGEST_WORD, _LONGEST_LISTED_WORD, _MOST_OCCURRENCES = 12, 6, 50
_AGREEMENT, _FEWEST_AGREEING = 0.8, 3
"""A pair of letters grows by one that stands beside this share of its occurrences, and so many of them."""


class Profiles:
    """Each cluster's sum of its pages' terms. The square root lets many pages outvote one that repeats a word."""

    def __init__(self, counts: Vectors, labels: Indices, vocabulary: Sequence[str]) -> None:
        self._vocabulary = vocabulary
        self._cells, cell_of = np.unique(labels[counts.pages] * counts.width + counts.terms, return_inverse=True)
        self._sums = np.bincount(cell_of, np.sqrt(counts.scaled(damping=1).values))
        self._clusters, self._terms = np.divmod(self._cells, counts.width)
        sizes = np.bincount(labels)[self._clusters]
        inside = self._sums / sizes
        outside = (np.bincount(self._terms, self._sums)[self._terms] - self._sums) / np.maximum(len(labels) - sizes, 1)
        self._distinctions = inside * (inside / (inside + outside)) ** 3

    def typicality(self, counts: Vectors, labels: Indices) -> Floats:
        """For each page, the weight that its terms have in its cluster."""
        cells = labels[counts.pages] * counts.width + counts.terms
        places = np.searchsorted(self._cells, cells)
        return counts.sums(np.append(self._sums, 0)[places] * (np.append(self._cells, -1)[places] == cells)).round(9)

    def sketch(self, cluster: int) -> dict[str, float]:
        """Its weightiest terms."""
        return self._best(cluster, self._sums, _SKETCHED_TERMS)

    def distinguishing(self, cluster: int) -> list[str]:
        """The terms that are frequent in it and rare outside it, the best first."""
        return list(self._best(cluster, self._distinctions, _CANDIDATES))

    def _best(self, cluster: int, scores: Floats, count: int) -> dict[str, float]:
        start, end = np.searchsorted(self._clusters, [cluster, cluster + 1]).tolist()
        best = start + np.argsort(-scores[start:end].round(12), kind="stable")[:count]
        return {self._vocabulary[self._terms[at]]: scores[at] for at in best}


def spell(terms: Sequence[str], texts: Iterable[str], analyzer: Analyzer, language: str) -> list[str]:
    """The best terms as whole words, as the `texts` write them."""
    spellings = analyzer.spellings(text := "\n".join(texts), language)
    found = [spellings[term] for term in terms if term in spellings and not term.isdigit()]
    text, words = unicodedata.normalize("NFKC", text), list[str]()
    for word in (_whole_word(it, text, language) if is_unspaced(it) else it for it in found):
        if word and not any(word == it or (is_unspaced(word) and (word in it or it in word)) for it in words):
            words.append(word)
    # A text of nothing but kana has no better words than the pairs.
    return (words or found)[:_WORDS]


def label(words: Sequence[str], taken: Container[str]) -> str:
    """The first few words, and more where another cluster has the same."""
    labels = [", ".join(words[:length]) for length in range(_LABEL_WORDS, _WORDS + 1)]
    return next((it for it in labels if it not in taken), labels[-1])


def _whole_word(pair: str, text: str, language: str) -> str:
    """In a script without spaces, the word that a pair of letters is most often part of, or nothing.

    >>> _whole_word("イオ", "バイオリンを弾く", "ja"), _whole_word("ンを", "バイオリンを弾く", "ja")
    ('バイオリン', '')
    """
    places = [match.start() for match in islice(re.finditer(re.escape(pair), text), _MOST_OCCURRENCES)]
    if not places or not all(map(_is_of_a_stem, pair)):
        return ""
    spans = [(-back, length - back) for length in range(_LONGEST_LISTED_WORD, 1, -1) for back in range(length - 1)]
    around = ((text[max(0, place + start) : place + end] for start, end in spans) for place in places)
    longest = Counter(next(filter(_listed(language).__contains__, words), "") for words in around)
    listed, grown = longest.most_common(1)[0][0], _grown(text, places, pair)
    return max(listed, "" if grown == pair else grown, key=len)


def _is_of_a_stem(letter: str) -> bool:
    """Hiragana write the particles and endings between Japanese words."""
    return bool(letter) and unicodedata.category(letter)[0] in "LM" and not "\u3041" <= letter <= "\u309f"


@cache
def _listed(language: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(word_bands(language)))


def _grown(text: str, places: list[int], word: str) -> str:
    """The word at `places` with the letters around it, as far as the occurrences agree."""
    for leftward in (False, True):
        while len(word) < _LONGEST_WORD:
            offset = -1 if leftward else len(word)
            beside = [text[place + offset : place + offset + 1] for place in places]
            letter, count = Counter(beside).most_common(1)[0]
            if count < max(_AGREEMENT * len(places), _FEWEST_AGREEING) or not _is_of_a_stem(letter):
                break
            places = [place - leftward for place, it in zip(places, beside, strict=True) if it == letter]
            word = letter + word if leftward else word + letter
    return word
