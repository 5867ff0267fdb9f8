"""Words that tell a cluster from the others."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np

from focused.clustering._vectors import Indices, Vectors, in_blocks, membership, scaled
from focused.clustering._whole_words import whole_word
from focused.text import Analyzer, is_unspaced

_WORDS = 8
_CANDIDATES = 40
"""Far more than `_WORDS`, since many pairs of letters lead to the same word or to none."""
_LABEL_WORDS = 3
_PAGES_READ = 6


def profiles(counts: Vectors, labels: Indices) -> Vectors:
    """Each cluster's sum of its pages' terms. The square root lets many pages outvote one that repeats a word."""
    blocks = zip(in_blocks(membership(labels)), in_blocks(counts), strict=True)
    return reduce(add, (members.T @ scaled(block).sqrt() for members, block in blocks)).tocsr()


def distinguishing_terms(profile: Vectors, sizes: Indices) -> Iterator[Indices]:
    """For each cluster, the terms that are frequent in it and rare outside it, the best first."""
    totals = profile.sum(axis=0)
    for cluster, size in enumerate(sizes):
        entries = slice(profile.indptr[cluster], profile.indptr[cluster + 1])
        terms, sums = profile.indices[entries], profile.data[entries]
        inside, outside = sums / size, (totals[terms] - sums) / max(sizes.sum() - size, 1)
        scores = inside * (inside / (inside + outside)) ** 3
        yield terms[np.lexsort((terms, -scores.round(12)))[:_CANDIDATES]]


def spell(
    terms: Sequence[str], holds: Vectors, text_of: Callable[[int], str], analyzer: Analyzer, language: str
) -> list[str]:
    """The terms as whole words, as the cluster's pages write them.

    `holds` has a row for each page and a column for each term. Only a few pages are read: each time, the one that
    holds the most of the best terms that still lack a spelling.
    """
    votes: dict[str, Counter[str]] = {term: Counter() for term in terms}
    held = (holds > 0).astype(np.float64)
    wanted = 1 / np.arange(1, len(terms) + 1)
    texts: dict[int, str] = {}
    for _ in range(min(_PAGES_READ, held.shape[0])):
        use = held @ (wanted / [1 + 10 * votes[term].total() for term in terms])
        use[list(texts)] = -1
        text = texts[int(use.argmax())] = text_of(int(use.argmax()))
        spellings = analyzer.spellings(text, language)
        for term in spellings.keys() & votes.keys():
            votes[term][spellings[term]] += 1
        if len(texts) > 1 and all(votes[term] and not is_unspaced(term) for term in terms[:_WORDS]):
            break
    words = [votes[term].most_common(1)[0][0] for term in terms if votes[term]]
    if any(map(is_unspaced, words)):
        text = unicodedata.normalize("NFKC", "\n".join(texts.values()))
        found = [whole_word(word, text, language) if is_unspaced(word) else word for word in words]
        # A text of nothing but kana has no better words than the pairs.
        words = _without_parts(list(filter(None, found))) or words
    return [word for word in dict.fromkeys(words) if not word.isdigit()][:_WORDS]


def _without_parts(words: list[str]) -> list[str]:
    """Without the unspaced words that hold an earlier one or are part of it."""
    kept: list[str] = []
    for word in words:
        if not (is_unspaced(word) and any(word in other or other in word for other in kept)):
            kept.append(word)
    return kept


def label(words: Sequence[str], taken: set[str]) -> str:
    """The first few words, and more where another cluster has the same."""
    for length in range(_LABEL_WORDS, _WORDS + 1):
        text = ", ".join(words[:length])
        if text not in taken:
            break
    taken.add(text)
    return text
