"""From pages to the content of clusters.json."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from focused.clustering._distance import distances
from focused.clustering._division import SAMPLE, Division, Piece, divide
from focused.clustering._labels import label
from focused.clustering._layout import layout
from focused.clustering._options import LEFTOVERS, ClusterOptions, ClusterPage
from focused.clustering._spool import TABLES, PileAddresses, Spool, page_vector
from focused.clustering._tree import walk_clusters
from focused.clustering._vectors import (
    DICTIONARY_SIZE,
    as_matrix,
    columns_of,
    membership,
    most_frequent,
    term_weights,
    weighted,
)
from focused.scratch import scratch_database
from focused.text import Analyzer

# A cluster is split if it has too many pages to look through, or much of its group. The least share keeps the
# number of splits, and so the time, in bounds for a large collection.
_LARGE, _LEAST_SHARE = 50, 0.02
_SMALLEST_SPLIT, _LARGE_SHARE = 20, 0.35
_DEEPEST = 3


def cluster_pages(
    pages: Iterable[ClusterPage],
    options: ClusterOptions | None = None,
    matrix_dir: Path | None = None,
    analyzer: Analyzer | None = None,
) -> dict[str, Any]:
    """Clusters the pages of each topic and language apart. Their order changes nothing.

    Large clusters are split into `children`.

    `analyzer` must be the one that made the pages' `counts`, if they have any. With `matrix_dir`, each run's
    distance matrix is saved there.
    """
    with clustered(pages, options or ClusterOptions(), matrix_dir, analyzer or Analyzer()) as result:
        for _, cluster in walk_clusters(result["clusters"]):
            cluster["pages"] = list(cluster["pages"])
        return result


@contextmanager
def clustered(
    pages: Iterable[ClusterPage], options: ClusterOptions, matrix_dir: Path | None, analyzer: Analyzer
) -> Iterator[dict[str, Any]]:
    """As `cluster_pages`, in bounded memory: a cluster's `pages` are read from the disk, until the block ends."""
    with scratch_database(TABLES) as database:
        spool = Spool(database, options, analyzer)
        for page in pages:
            spool.add(page)
        clusters: list[dict[str, Any]] = []
        runs: list[dict[str, Any]] = []
        pieces: list[Piece] = []
        for (topic, language), pile in sorted(spool.groups.items(), key=lambda it: (-spool.sizes[it[1]], it[0])):
            dictionary = _grown_dictionary(spool, pile) if options.dictionary is True else None
            division = Division(spool, options, analyzer, language, dictionary)
            matrix = matrix_dir and Path(matrix_dir, f"distances-{len(runs) + 1}.npy")
            found, run = divide(division, pile, matrix)
            group = {"topic": topic, "language": language}
            for cluster in _Group(division, spool.sizes[pile]).describe(found):
                clusters.append({"id": len(clusters) + 1} | group | cluster)
            runs.append(group | run | ({"matrix": matrix.name} if matrix else {}))
            pieces += found
        if clusters:
            _place(clusters, pieces, options.c)
            _number(clusters)
        yield {"options": options.in_force(), "runs": runs, "clusters": clusters}


def nearest_clusters(
    examples: Mapping[int, Iterable[ClusterPage]], pages: Iterable[ClusterPage], analyzer: Analyzer
) -> Iterator[tuple[str, int | None]]:
    """Each page's address, and the cluster whose `examples` are nearest on average. None if it shares no term."""
    options = ClusterOptions()
    known = [(id_, page_vector(page, options, analyzer)) for id_, group in examples.items() for page in group]
    if not known:
        yield from ((page.url, None) for page in pages)
        return
    ids, labels, sizes = np.unique([id_ for id_, _ in known], return_inverse=True, return_counts=True)
    columns = columns_of(vector for _, vector in known)
    counts = as_matrix((vector for _, vector in known), columns)
    weights, members = term_weights(counts), membership(labels)
    vectors = weighted(counts, weights)
    for page in pages:
        vector = weighted(as_matrix([page_vector(page, options, analyzer)], columns), weights)
        overlaps = (1 - distances(vector, vectors, options.c)[0]) @ members / sizes
        yield page.url, int(ids[overlaps.argmax()]) if vector.nnz and overlaps.max() > 0 else None


def _grown_dictionary(spool: Spool, pile: int) -> list[str]:
    """The terms with the highest frequency in the pile × rarity in the whole collection."""
    holders = Counter(chain.from_iterable(spool.vectors(SAMPLE)))
    pages = min(SAMPLE, sum(spool.sizes[group] for group in spool.groups.values()))
    sample = spool.sample(pile, SAMPLE)
    terms = list(sample.columns)
    rarities = np.array([math.log((pages + 1) / max(holders[term], 1)) for term in terms])
    return [terms[column] for column in most_frequent(sample.counts.sum(axis=0)[:-1] * rarities, DICTIONARY_SIZE)]


@dataclass
class _Group:
    """The pages of one topic and language."""

    division: Division
    size: int

    def describe(self, pieces: list[Piece], above: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
        """`above` has the labels of the clusters that the pieces are in."""
        spool = self.division.spool
        taken, inherited = set[str](), {word for parent in above for word in parent.split(", ")}
        for piece in pieces:
            words = [word for word in piece.words if word not in inherited] or piece.words
            [(centre_id, centre)] = spool.ranked(piece.pile, 1)
            title = " ".join(spool.start_of(centre_id)[0].split())
            name = LEFTOVERS if piece.is_leftovers else label(words, taken) or title or LEFTOVERS
            splits = not piece.is_leftovers and self._is_large(spool.sizes[piece.pile], len(above))
            yield {
                "label": name,
                "words": words,
                "size": spool.sizes[piece.pile],
                "centre": centre,
                "centre_title": title,
                "pages": PileAddresses(spool, piece.pile),
                "children": self._children(piece.pile, [*above, name]) if splits else [],
            }

    def _is_large(self, size: int, depth: int) -> bool:
        large = size > max(_LARGE, self.size * _LEAST_SHARE) or size > max(_SMALLEST_SPLIT, self.size * _LARGE_SHARE)
        return large and depth < _DEEPEST and self.division.options.method == "refined"

    def _children(self, pile: int, above: Sequence[str]) -> list[dict[str, Any]]:
        """The same method on one cluster's pages. Terms are weighed anew, so what all of them share counts little."""
        options = replace(self.division.options, beta=None)
        pieces, _ = divide(replace(self.division, options=options), pile)
        if len(pieces) < 2:
            return []
        children = list(self.describe(pieces, above))
        _place(children, pieces, options.c)
        return children


def _place(clusters: list[dict[str, Any]], pieces: list[Piece], c: float) -> None:
    places = layout([piece.sketch for piece in pieces], np.array([cluster["size"] for cluster in clusters]), c)
    for cluster, (x, y) in zip(clusters, places.round(4).tolist(), strict=True):
        # The long values go last in the file.
        cluster |= {"x": x, "y": y, "pages": cluster.pop("pages"), "children": cluster.pop("children")}


def _number(clusters: list[dict[str, Any]]) -> None:
    """Give the children the ids after those of the top level, and their parents' topic and language."""
    numbered = list(clusters)
    for parent in numbered:
        group = {"topic": parent["topic"], "language": parent["language"]}
        parent["children"] = [{"id": id_} | group | it for id_, it in enumerate(parent["children"], len(numbered) + 1)]
        numbered += parent["children"]
