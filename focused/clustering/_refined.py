"""The refined method: potential clustering made to work on real pages.

Weighted Hamming distances between real pages crowd just below 1, and do so differently in each subject.
So they are stretched against each page's own nearest neighbours before potentials are taken. The clusters
that a β gives are then a start: pages move, and clusters merge, while that raises the validity, which is the
modularity of the graph of nearest neighbours. Modularity cuts up a subject that is much of the collection,
so clusters that are closely knit together are joined at the end.
"""

from functools import partial

import numpy as np

from focused.clustering._options import ClusterOptions
from focused.clustering._potential import Partition, Trial, peel
from focused.clustering._vectors import Floats, Indices, Vectors, distance_rows, distances

_NEIGHBOURS, _PAGES_PER_NEIGHBOUR = 25, 6
_QUANTILES = (0.8, 0.9, 0.95, 0.975, 0.99)
_RESOLUTIONS = (1.0, 1.4)
# In the last moves, a cluster's size should count for little against taking a page in.
_LAST_RESOLUTION = 0.5
# The weight between two clusters, against the geometric mean of that within each, from which they are one subject.
_KNIT = 0.12
# Clusters are clearly apart when they hold this share of the weight, and their modularity shows it is not all in one.
_CLEAN_SPLIT, _REAL_SPLIT = 0.92, 0.2
# Near copies would otherwise weigh so much that they formed clusters of their own.
_CLOSEST = 1.5
_HANDFUL, _ROUNDS, _MOST_SINGLES = 4, 6, 3


def cluster_refined(vectors: Vectors, options: ClusterOptions) -> Partition:
    """`vectors` each sum to 1, or to 0, and no two are the same."""
    is_linked = vectors.sums(vectors.holders()[vectors.terms] > 1) > 0
    linked, alone = np.flatnonzero(is_linked), np.flatnonzero(~is_linked)
    labels, reach = np.full(len(vectors), -1), np.ones(len(vectors))
    centres, chosen, trials = linked[:0], Trial(), list[Trial]()
    neighbours = min(_NEIGHBOURS, max(2, len(linked) // _PAGES_PER_NEIGHBOUR), max(1, len(linked) - 1))
    if len(linked):
        # One matrix, changed in place: the distances, the overlaps 1 − d, those as a share of what is usual for the
        # two pages, and then S = exp(−α × d) for the stretched distance d = max(0, −2 ln share).
        matrix = distances(vectors[linked], vectors[linked], options.c, dtype=np.float32)
        np.subtract(1, matrix, out=matrix)
        np.fill_diagonal(matrix, 0)
        reach[linked] = [max(np.partition(row, -neighbours)[-neighbours:].mean(), 1e-30) for row in matrix]
        matrix /= np.sqrt(reach[linked, None])
        matrix /= np.sqrt(reach[linked])
        graph = _Graph(*_nearest(matrix, neighbours, options.alpha))
        np.minimum(matrix, 1, out=matrix)
        matrix **= 2 * options.alpha
        labels[linked], chosen, trials = _search(matrix, graph, options.beta)
        centres = linked[_centres(matrix, labels[linked])]
    if len(alone) <= _MOST_SINGLES:
        labels[alone], centres = len(centres) + np.arange(len(alone)), np.append(centres, alone)
    return Partition(
        labels, centres, partial(assign_by_neighbours, vectors, labels, reach, neighbours, options), chosen, trials
    )


def assign_by_neighbours(
    known: Vectors, labels: Indices, reach: Floats, neighbours: int, options: ClusterOptions, pages: Vectors
) -> Indices:
    """The cluster that a page's nearest neighbours are in."""
    assigned = np.empty(len(pages), np.intp)
    for rows, block in distance_rows(pages, known, options.c):
        closeness = (1 - block) * (known.sums() > 0) / np.sqrt(reach)
        closeness /= np.maximum(closeness.max(axis=1, keepdims=True), 1e-30)
        own, others, weights = _nearest(closeness, neighbours, options.alpha)
        # The first column is that of the label -1, which a page without neighbours gets too.
        assigned[rows] = _table(own, labels[others] + 1, weights, len(block), labels.max() + 2).argmax(axis=1) - 1
    return assigned


def _nearest(closeness: Floats, neighbours: int, alpha: float) -> tuple[Indices, Indices, Floats]:
    """Edges from each page to its nearest neighbours, weighted by the square of their similarity."""
    pages = np.repeat(np.arange(len(closeness)), neighbours)
    others = np.concatenate([np.argpartition(row, -neighbours)[-neighbours:].copy() for row in closeness])
    weights = closeness[pages, others].astype(np.float64).clip(max=_CLOSEST)
    return pages, others, (weights / max(weights.max(), 1e-30)) ** (4 * alpha)


def _table(rows: Indices, columns: Indices, weights: Floats, height: int, width: int) -> Floats:
    """The sum of the weights in each cell."""
    return np.bincount(rows * width + columns, weights, height * width).reshape(height, width)


def _renumbered(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


class _Graph:
    """Pages and their nearest neighbours. Each edge runs both ways, and all weights add up to 1."""

    def __init__(self, pages: Indices, others: Indices, weights: Floats) -> None:
        self._pages, self._others = np.append(pages, others), np.append(others, pages)
        self._weights = np.append(weights, weights) / max(2 * weights.sum(), 1e-30)

    def between(self, labels: Indices) -> Floats:
        """The weight between each two clusters."""
        return _table(labels[self._pages], labels[self._others], self._weights, labels.max() + 1, labels.max() + 1)

    def modularity(self, labels: Indices, resolution: float) -> float:
        between = self.between(labels)
        return float(between.trace() - resolution * (between.sum(axis=1) ** 2).sum())

    def move(self, labels: Indices, resolution: float) -> Indices:
        """Moves each page to the cluster where it adds most to the modularity."""
        degrees, labels, count = np.bincount(self._pages, self._weights), labels.copy(), labels.max() + 1
        # A third of the pages at a time: if all moved at once, two neighbours would swap places for ever.
        thirds = [(np.arange(at, len(labels), 3), np.flatnonzero(self._pages % 3 == at)) for at in range(3)]
        for _ in range(_ROUNDS):
            before = labels.copy()
            for pages, edges in thirds:
                pull = resolution * degrees[pages]
                ties = _table(
                    self._pages[edges] // 3, labels[self._others[edges]], self._weights[edges], len(pages), count
                )
                gains = ties - np.outer(pull, np.bincount(labels, degrees, count))
                gains[np.arange(len(pages)), labels[pages]] += pull * degrees[pages] + 1e-15
                gains[:, np.bincount(labels, minlength=count) == 0] = -np.inf
                labels[pages] = gains.argmax(axis=1)
            if np.array_equal(labels, before):
                break
        return _renumbered(labels)

    def merge(self, labels: Indices, resolution: float) -> Indices:
        """Joins the two clusters whose union adds most to the modularity, while any does."""
        between = self.between(labels)
        gains = between - resolution * np.outer(between.sum(axis=1), between.sum(axis=1))
        np.fill_diagonal(gains, -np.inf)
        while gains.max() > 1e-12:
            kept, gone = divmod(int(gains.argmax()), len(gains))
            gains[kept] = gains[:, kept] = gains[kept] + gains[gone]
            gains[gone] = gains[:, gone] = -np.inf
            labels = np.where(labels == gone, kept, labels)
        return _renumbered(labels)

    def join(self, labels: Indices, fewest: int = 1, largest: float = np.inf) -> Indices:
        """Joins the two most closely knit clusters while any are. It leaves `fewest`, and makes none over `largest`."""
        while labels.max() >= fewest:
            between = self.between(labels)
            within, shares = np.sqrt(np.maximum(between.diagonal(), 1e-30)), between.sum(axis=1)
            knit = np.triu(between / np.outer(within, within), 1) * (shares[:, None] + shares <= largest)
            if knit.max() < _KNIT:
                break
            kept, gone = divmod(int(knit.argmax()), len(knit))
            labels = _renumbered(np.where(labels == gone, kept, labels))
        return labels


def _search(similarity: Floats, graph: _Graph, given: float | None) -> tuple[Indices, Trial, list[Trial]]:
    """The labels of the β with the highest validity, its trial, and all trials."""
    potentials, spread = similarity.sum(axis=1, dtype=np.float64), similarity[:: max(1, len(similarity) // 300)]
    betas = [given] if given else np.unique(np.quantile(spread, _QUANTILES).round(4).clip(1e-4, 0.99)).tolist()
    starts = [_absorb_singles(similarity, peel(potentials, similarity.__getitem__, beta)[0]) for beta in betas]
    handful = min(_HANDFUL, len(similarity) // 10)
    for resolution in _RESOLUTIONS:
        results = [graph.move(start, resolution) for start in starts]
        if not given:  # A β that the user gave is to decide how many clusters there are.
            results = [graph.move(graph.merge(labels, resolution), resolution) for labels in results]
        pairs = zip(betas, results, strict=True)
        trials = [Trial(beta, int(labels.max()) + 1, graph.modularity(labels, resolution)) for beta, labels in pairs]
        best = max(range(len(trials)), key=lambda place: trials[place].validity or 0)
        if given:
            return results[best], trials[best], trials
        labels = graph.join(results[best])
        if graph.modularity(labels, 0) >= _CLEAN_SPLIT and graph.modularity(labels, 1) >= _REAL_SPLIT:
            break
        # The pages of one topic have no wide gaps, and would come out as a lump or two.
        labels = graph.join(results[best], fewest=handful, largest=0.5)
        if labels.max() + 1 >= handful:
            break
    return graph.move(labels, _LAST_RESOLUTION), trials[best], trials


def _absorb_singles(similarity: Floats, labels: Indices) -> Indices:
    """Gives each page that is a cluster of its own to the cluster that is nearest on average."""
    sizes, absorbed = np.bincount(labels), labels.copy()
    for page in np.flatnonzero(sizes[labels] == 1):
        if (means := np.bincount(labels, similarity[page]) / sizes * (sizes > 1)).any():
            absorbed[page] = means.argmax()
    return _renumbered(absorbed)


def _centres(similarity: Floats, labels: Indices) -> Indices:
    """Each cluster's page of highest potential among the cluster's own."""
    potentials = np.array([row[labels == label].sum() for row, label in zip(similarity, labels, strict=True)])
    order = np.lexsort((-potentials, labels))
    return order[np.searchsorted(labels[order], np.arange(labels.max() + 1))]
