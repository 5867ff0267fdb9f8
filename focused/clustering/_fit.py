"""From any number of vectors to clusters, by either method."""

import numpy as np

from focused.clustering._options import ClusterOptions
from focused.clustering._potential import cluster_plain
from focused.clustering._refined import cluster_refined
from focused.clustering._vectors import Indices, Vectors

LARGEST_MATRIX = {"refined": 2000, "plain": 6000}
"""Of more pages, a sample gives the clusters, and the others join them."""


class Fit:
    """Clusters one page or more. The largest cluster is 0, and the pages that resemble no other are `leftovers`."""

    def __init__(self, counts: Vectors, options: ClusterOptions) -> None:
        is_plain, chance = options.method == "plain", np.random.RandomState(0)
        self._weights = None if is_plain else counts.term_weights()
        vectors, pages = self.vectors(counts), np.arange(len(counts))
        first_copies = pages if is_plain else _first_copies(vectors)
        distinct = np.unique(first_copies)
        sample = np.sort(chance.permutation(distinct)[: LARGEST_MATRIX[options.method]])
        rest, labels = np.setdiff1d(distinct, sample), np.empty_like(pages)
        self.partition = found = (cluster_plain if is_plain else cluster_refined)(vectors[sample], options)
        labels[sample], labels[rest] = found.labels, found.assign(vectors[rest])
        labels = labels[first_copies]
        order = np.argsort(-np.bincount(labels[labels >= 0]), kind="stable")
        self._numbers = np.append(np.argsort(order), -1)
        self.leftovers = len(order)
        self.labels = np.where(labels < 0, self.leftovers, self._numbers[labels])
        self.centres = np.append(sample[found.centres][order], pages[labels < 0][:1])
        self.sampled = len(sample) if len(rest) else None

    def vectors(self, counts: Vectors) -> Vectors:
        """Those that distances are taken between."""
        return counts if self._weights is None else counts.scaled(self._weights)

    def assign(self, counts: Vectors) -> Indices:
        """The clusters of further pages. -1 for one that shares no term with any."""
        return self._numbers[self.partition.assign(self.vectors(counts))]


def _first_copies(vectors: Vectors) -> Indices:
    """For each page, the first with the same vector. Copies would fill each other's neighbourhoods."""
    directions = np.random.RandomState(0).random_sample((2, vectors.width))
    signatures = np.column_stack([vectors.sums(vectors.values * it[vectors.terms]) for it in directions])
    _, firsts, copy_of = np.unique(signatures.round(12), axis=0, return_index=True, return_inverse=True)
    return firsts[copy_of.ravel()]
