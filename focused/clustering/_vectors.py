"""Pages as sparse vectors, and the weighted Hamming distance between them.

They are plain NumPy arrays: importing SciPy's would cost a closing more time and memory than its clustering does.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Indices = NDArray[np.intp]
Counts = Mapping[Any, float]

_AUTO_SMALLEST, _AUTO_LARGEST = 20, 200
_DAMPING = 0.75
_UNSHARED_WEIGHT = 0.1
_BATCH = 100_000
"""How many pairs of counts, and how many distances, are worked on at once."""


def most_frequent(counts: Counts, size: int | Literal["auto"]) -> dict[Any, float]:
    """A page's vector. "auto" takes the terms that stand out: a quarter of a standard deviation above the mean."""
    terms, values = list(counts), np.fromiter(counts.values(), np.float64, len(counts))
    if not terms:
        return {}
    if size == "auto":
        size = min(max(int((values > values.mean() + values.std() / 4).sum()), _AUTO_SMALLEST), _AUTO_LARGEST)
    frequent = np.flatnonzero(values >= np.sort(values)[-size:][0]).tolist()
    # Of equally frequent terms, the longer say more. An estimator's terms are the numbers of columns.
    ranked = sorted((-counts[it], isinstance(it, str) and -len(it), it) for it in map(terms.__getitem__, frequent))
    return {term: -count for count, _, term in ranked[:size]}


def columns_of(vectors: Iterable[Counts]) -> dict[Any, int]:
    """A column for each term. They go by alphabet, so that the order of the pages changes nothing."""
    return {term: column for column, term in enumerate(sorted(set(chain.from_iterable(vectors))))}


def _spans(starts: Indices, lengths: Indices) -> Indices:
    """The ranges from `starts`, one after another."""
    return np.asarray(np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths))


@dataclass(frozen=True)
class Vectors:
    """The entries of a sparse matrix, page after page."""

    starts: Indices
    """Where each page's entries start, and where the last one's end."""
    terms: Indices
    values: Floats
    width: int

    @classmethod
    def of(cls, vectors: Iterable[Counts], columns: Mapping[Any, int]) -> Self:
        """Terms without a column share a last one."""
        starts, terms, values = array("q", [0]), array("q"), array("d")
        for vector in vectors:
            terms.extend(map(columns.get, vector, repeat(len(columns))))
            values.extend(vector.values())
            starts.append(len(terms))
        return cls(np.asarray(starts), np.asarray(terms), np.asarray(values), len(columns) + 1)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, pages: Indices) -> Self:
        lengths = np.diff(self.starts)[pages]
        entries = _spans(self.starts[pages], lengths)
        return type(self)(np.append(0, np.cumsum(lengths)), self.terms[entries], self.values[entries], self.width)

    @cached_property
    def pages(self) -> Indices:
        """Each entry's page."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def sums(self, values: Floats | None = None) -> Floats:
        """For each page, of its own values or of these in their place."""
        return np.bincount(self.pages, self.values if values is None else values, len(self)).astype(np.float64)

    def holders(self) -> Indices:
        """How many pages hold each term."""
        return np.bincount(self.terms, minlength=self.width)

    def rarity(self) -> Floats:
        """Each term's inverse document frequency. It stays above 0 for a term that every page holds."""
        return np.log((len(self) + 1) / np.maximum(self.holders(), 1))

    def term_weights(self) -> Floats:
        """Rarity, but little for a term of only one page: it is the rarest of all, and ties the page to no other."""
        return self.rarity() * np.where(self.holders() > 1, 1, _UNSHARED_WEIGHT)

    def scaled(self, weights: Floats | None = None, damping: float = _DAMPING) -> Self:
        """Weighted, and scaled to sum 1. Undamped, a page would be little more than its subject's name."""
        values = self.values**damping * (1 if weights is None else weights[self.terms])
        return replace(self, values=values / self.sums(values)[self.pages])


def distance_rows(pages: Vectors, others: Vectors, c: float, n: float | None = None) -> Iterator[tuple[slice, Floats]]:
    """WH(x, y) = n × Σ w(i) × |x(i) − y(i)|, with w(i) = c where both pages hold term i and else 1, by a few rows.

    n defaults to 1 / (Σx + Σy), giving 0 to 1. The sum is Σx + Σy less an amount for each shared term, so only pages
    that share a term are compared.
    """
    by_term, holders = np.argsort(others.terms, kind="stable"), others.holders()
    first_holder, holding, held = np.cumsum(holders) - holders, others.pages[by_term], others.values[by_term]
    page_sums, other_sums, width = pages.sums(), others.sums(), len(others)
    work = np.append(0, np.cumsum(pages.sums(holders[pages.terms]) + width))
    start = 0
    while start < len(pages):
        end = max(start + 1, int(np.searchsorted(work, work[start] + _BATCH, side="right")) - 1)
        entries = slice(pages.starts[start], pages.starts[end])
        pairs = holders[pages.terms[entries]]
        partners = _spans(first_holder[pages.terms[entries]], pairs)
        x, y = np.repeat(pages.values[entries], pairs), held[partners]
        cells = np.repeat((pages.pages[entries] - start) * width, pairs) + holding[partners]
        totals = page_sums[start:end, None] + other_sums
        sums = totals - np.bincount(cells, x + y - c * np.abs(x - y), totals.size).reshape(totals.shape)
        sums[sums < 1e-12 * totals] = 0  # Rounding must not part identical pages.
        yield slice(start, end), sums / np.maximum(totals, 1e-300) if n is None else sums * n
        start = end


def distances(pages: Vectors, others: Vectors, c: float, n: float | None = None, dtype: type = np.float64) -> Floats:
    matrix: Floats = np.empty((len(pages), len(others)), dtype)
    for rows, block in distance_rows(pages, others, c, n):
        matrix[rows] = block
    return matrix
