"""Words that tell a cluster from the others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np

from focused.clustering._vectors import Indices, Vectors, in_blocks, membership, scaled

_WORDS = 8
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
        yield terms[np.lexsort((terms, -scores.round(12)))[: 2 * _WORDS]]


def spell(terms: Sequence[str], holds: Vectors, spellings_of: Callable[[int], dict[str, str]]) -> list[str]:
    """The terms as the cluster's pages write them. `holds` has a row for each page and a column for each term."""
    votes: dict[str, Counter[str]] = {term: Counter() for term in terms}
    held = (holds > 0).astype(np.float64)
    wanted = 1 / np.arange(1, len(terms) + 1)
    read: list[int] = []
    for _ in range(min(_PAGES_READ, held.shape[0])):
        use = held @ (wanted / [1 + 10 * votes[term].total() for term in terms])
        use[read] = -1
        read.append(int(use.argmax()))
        spellings = spellings_of(read[-1])
        for term in spellings.keys() & votes.keys():
            votes[term][spellings[term]] += 1
    words = [votes[term].most_common(1)[0][0] for term in terms if votes[term]]
    return [word for word in dict.fromkeys(words) if not word.isdigit()][:_WORDS]


def label(words: Sequence[str], taken: set[str]) -> str:
    """The first few words, and more where another cluster has the same."""
    for length in range(_LABEL_WORDS, _WORDS + 1):
        text = ", ".join(words[:length])
        if text not in taken:
            break
    taken.add(text)
    return text
