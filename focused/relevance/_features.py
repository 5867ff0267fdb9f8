"""Pages as rows of a sparse matrix, for the trained scorers."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from focused.relevance._arrays import Floats, Indices, Marks, unit
from focused.relevance._sample import Sample

TITLE, ADDRESS = "title: ", "address: "
_TITLE_WEIGHT, _ADDRESS_WEIGHT = 0.25, 0.2
"""Beside a text of weight 1."""
_OPENING_TERMS, _OPENING_BONUS = 100, 1.5
_SMALL_COLLECTION, _MOST_TERMS = 200, 150_000


class Features(NamedTuple):
    """The first column stands for all unknown terms, so that they still dilute a page's vector."""

    counts: csr_array
    weights: csr_array
    """Dampened counts, and the terms of the title and address in columns of their own."""

    def rows(self, chosen: Indices | Marks | slice) -> "Features":
        return Features(self.counts[chosen], self.weights[chosen])

    def idf(self) -> Floats:
        """The root of the usual IDF, which gives names and misspellings too much weight."""
        return np.asarray(np.sqrt(np.log((self.weights.shape[0] + 1) / (holders(self.weights) + 1)) + 1))

    def tfidf(self, idf: Floats) -> csr_array:
        return unit_rows(with_values(self.weights, self.weights.data * idf[self.weights.indices]))


def holders(matrix: csr_array) -> Indices:
    """The number of pages that hold each term."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def with_values(matrix: csr_array, values: Floats) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def unit_rows(matrix: csr_array, power: int = 2) -> csr_array:
    """Rows of length 1, or with `power` 1, rows that sum to 1."""
    sizes = with_values(matrix, matrix.data**power).sum(axis=1) ** (1 / power)
    return with_values(matrix, matrix.data / np.repeat(np.maximum(sizes, 1e-12), np.diff(matrix.indptr)))


def vectorise(samples: Iterable[Sample], vocabulary: dict[str, int], grows: bool = False) -> Features:
    """The samples are not kept. If the `vocabulary` `grows`, it takes their terms and then loses the rarest."""
    found, counts, squares, ends = array("i"), array("f"), array("f"), [0]
    for sample in samples:
        terms, times = list(sample.counts), np.fromiter(sample.counts.values(), np.float32)
        weights = [unit((1 + np.log(times)) * (1 + _OPENING_BONUS * np.exp(np.arange(len(terms)) / -_OPENING_TERMS)))]
        for prefix, own, weight in ((TITLE, sample.title, _TITLE_WEIGHT), (ADDRESS, sample.address, _ADDRESS_WEIGHT)):
            terms += (named := [prefix + term for term in dict.fromkeys(own)])
            weights.append(np.full(len(named), weight / np.sqrt(len(named) + 1)))
        found.extend([vocabulary.setdefault(it, len(vocabulary)) if grows else vocabulary.get(it, 0) for it in terms])
        counts.frombytes(times.tobytes().ljust(times.itemsize * len(terms), b"\0"))
        squares.frombytes(np.square(np.concatenate(weights), dtype=np.float32).tobytes())
        ends.append(len(found))
    columns, rows = np.asarray(found), np.array(ends, np.int32)
    if grows:
        pages_with, names = np.bincount(columns, minlength=len(vocabulary)), list(vocabulary)
        commonest = np.argsort(-pages_with, kind="stable")[:_MOST_TERMS]
        kept = np.union1d([0], commonest[pages_with[commonest] > (len(ends) > _SMALL_COLLECTION + 1)])
        moved = np.zeros(len(names), np.int32)
        moved[kept] = np.arange(len(kept))
        vocabulary.clear()
        vocabulary.update((names[old], new) for new, old in enumerate(kept.tolist()))
        columns = moved[columns]

    def matrix(values: "array[float]") -> csr_array:
        built = csr_array((values, columns, rows), (len(ends) - 1, len(vocabulary)), np.float64, copy=True)
        built.sum_duplicates()
        built.eliminate_zeros()
        return built

    return Features(matrix(counts), matrix(squares).sqrt())
