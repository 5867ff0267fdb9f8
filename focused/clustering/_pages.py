"""From a stream of pages to the content of clusters.json."""

import math
import pickle
import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from focused.clustering._fit import Fit
from focused.clustering._labels import Profiles, label, spell
from focused.clustering._layout import layout
from focused.clustering._options import ClusterOptions
from focused.clustering._refined import assign_by_neighbours
from focused.clustering._vectors import Counts, Vectors, columns_of, distance_rows, most_frequent
from focused.errors import FocusedError
from focused.files import atomic_binary_file, atomic_file
from focused.scratch import scratch_database
from focused.text import Analyzer
from focused.zstd import zstd

Cluster = dict[str, Any]
Run = dict[str, Any]

LEFTOVERS = "other pages"
"""The label of the pages that resemble no other."""
_SAMPLE, _BLOCK = 6000, 2000
"""Only a sample is held in memory. It gives the terms' weights and the labels, and other pages follow in blocks."""
_DICTIONARY_SIZE = 200
_LONGEST_TEXT = 200_000
"""In characters. A longer text's most frequent terms are much the same as those of its start."""
_PAGES_SPELT_FROM = _NEIGHBOURS = 8
# A cluster is split if it has too many pages to look through, or much of its group. The least share keeps the
# number of splits, and so the time, in bounds for a large collection.
_LARGE, _LEAST_SHARE = 50, 0.02
_SMALLEST_SPLIT, _LARGE_SHARE = 20, 0.35
_DEEPEST = 3
_TABLE = "CREATE TABLE pages (id INTEGER PRIMARY KEY, vector BLOB, opening BLOB)"
_LONGEST_TITLE, _LONGEST_OPENING = 200, 6000


def _opening(text: str, length: int) -> str:
    # Half a word would pass for a spelling.
    return text if len(text) <= length else text[:length].rpartition(" ")[0] or text[:length]


class _Spool:
    """Only the addresses stay in memory. An id is a hash, so the lowest are a fair sample, in any order of adding."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.urls: dict[int, str] = {}
        self.groups: dict[tuple[str, str], list[int]] = {}
        """The ids of each topic and language."""

    def add(self, group: tuple[str, str], url: str, title: str, text: str, vector: Counts) -> None:
        """A page that comes twice counts once."""
        id_ = int.from_bytes(blake2b("\n".join([*group, url]).encode(errors="surrogatepass"), digest_size=7).digest())
        if id_ not in self.urls:
            self.urls[id_] = url
            self.groups.setdefault(group, []).append(id_)
            start = " ".join(title[:_LONGEST_TITLE].split()), _opening(text, _LONGEST_OPENING)
            row = id_, pickle.dumps(vector), zstd.compress(pickle.dumps(start), 1)
            self._database.execute("INSERT INTO pages VALUES (?, ?, ?)", row)

    def vectors(self, ids: Iterable[int]) -> Iterator[Counts]:
        return (pickle.loads(self._read("vector", id_)) for id_ in ids)

    def start_of(self, id_: int) -> tuple[str, str]:
        """The page's title, and the start of its text."""
        title, text = pickle.loads(zstd.decompress(self._read("opening", id_)))
        return title, text

    def _read(self, column: str, id_: int) -> bytes:
        return bytes(self._database.execute(f"SELECT {column} FROM pages WHERE id = ?", (id_,)).fetchone()[0])


class ClusterPage(NamedTuple):
    url: str
    title: str = ""
    text: str = ""
    topic: str = ""
    language: str = "und"
    counts: Counts | None = None
    """The terms of title and text, if they have been counted already."""


def walk_clusters(clusters: Iterable[Cluster], depth: int = 0) -> Iterator[tuple[int, Cluster]]:
    """Each cluster with its depth, followed by its children. Files of earlier releases have no `children`."""
    for cluster in clusters:
        yield depth, cluster
        yield from walk_clusters(cluster.get("children", ()), depth + 1)


def cluster_pages(
    pages: Iterable[ClusterPage],
    options: ClusterOptions | None = None,
    matrix_dir: Path | None = None,
    analyzer: Analyzer | None = None,
) -> dict[str, Any]:
    """Clusters the pages of each topic and language apart, and splits large clusters. Their order changes nothing.

    `analyzer` must be the one that made the pages' `counts`, if they have any. With `matrix_dir`, each run's
    distance matrix is saved there, which takes all its pages into memory.
    """
    options, analyzer = options or ClusterOptions(), analyzer or Analyzer()
    clusters: list[Cluster] = []
    runs: list[Run] = []
    with scratch_database(_TABLE) as database:
        spool = _Spool(database)
        for page in pages:
            vector = _vector(page, options, analyzer)
            spool.add((page.topic or "", page.language or "und"), page.url, page.title, page.text, vector)
        for number, (key, ids) in enumerate(sorted(spool.groups.items(), key=lambda it: (-len(it[1]), it[0])), 1):
            dictionary = _grown_dictionary(spool, ids) if options.dictionary is True else None
            matrix = Path(matrix_dir, f"distances-{number}.npy") if matrix_dir else None
            group = _Group(spool, options, analyzer, *key, len(ids), dictionary)
            found, run = group.divide(ids, [], matrix)
            clusters += group.with_children(found, [])
            runs.append(run | ({"matrix": matrix.name} if matrix else {}))
    clusters = _placed(clusters, options.c)
    for id_, (_, cluster) in enumerate(sorted(walk_clusters(clusters), key=lambda it: it[0]), 1):
        cluster |= {"id": id_, "pages": [spool.urls[page] for page in cluster["pages"]]}
    return {"options": options.in_force(), "runs": runs, "clusters": clusters}


def nearest_clusters(
    examples: Iterable[ClusterPage], labels: list[int], pages: Iterable[ClusterPage], analyzer: Analyzer
) -> list[int]:
    """For each page, the label of the `examples` that are nearest. -1 if it shares no term with any."""
    options = ClusterOptions()
    if not (known := [_vector(page, options, analyzer) for page in examples]):
        return [-1 for _ in pages]
    columns = columns_of(known)
    counts = Vectors.of(known, columns)
    weights = counts.term_weights()
    new = Vectors.of((_vector(page, options, analyzer) for page in pages), columns).scaled(weights)
    reach, neighbours = np.ones(len(known)), min(_NEIGHBOURS, len(known))
    return list(assign_by_neighbours(counts.scaled(weights), np.array(labels), reach, neighbours, options, new))


def _vector(page: ClusterPage, options: ClusterOptions, analyzer: Analyzer) -> Counts:
    language, counts = page.language or "und", page.counts
    if counts is None:
        counts = analyzer.counts(f"{page.title}\n{_opening(page.text, _LONGEST_TEXT)}", language)
    if isinstance(options.dictionary, tuple):
        counts = {term: counts[term] for term in _terms(options.dictionary, analyzer, language).intersection(counts)}
    return most_frequent(counts, _DICTIONARY_SIZE if options.dictionary is True else options.terms_per_page)


@lru_cache(16)
def _terms(words: tuple[str, ...], analyzer: Analyzer, language: str) -> frozenset[str]:
    return frozenset(term for word in words for term in analyzer.terms(word, language))


def _grown_dictionary(spool: _Spool, ids: list[int]) -> Collection[str]:
    """The terms with the highest frequency in these pages × rarity in the whole collection."""
    holders, totals = Counter(chain.from_iterable(spool.vectors(sorted(spool.urls)[:_SAMPLE]))), Counter[str]()
    for vector in spool.vectors(sorted(ids)[:_SAMPLE]):
        totals.update(vector)
    pages = min(_SAMPLE, len(spool.urls)) + 1
    weights = {term: total * math.log(pages / max(holders[term], 1)) for term, total in totals.items()}
    return most_frequent(weights, _DICTIONARY_SIZE)


@dataclass(frozen=True)
class _Group:
    """The pages of one topic and language."""

    spool: _Spool
    options: ClusterOptions
    analyzer: Analyzer
    topic: str
    language: str
    size: int
    dictionary: Collection[str] | None

    def divide(self, ids: list[int], above: list[str], matrix: Path | None = None) -> tuple[list[Cluster], Run]:
        """Clusters, with ids for `pages` and a `sketch` for placing them. `above` has the labels of their parents."""
        ids, sampled = sorted(ids), len(ids) if matrix else min(len(ids), _SAMPLE)
        ids[:sampled] = sorted(ids[:sampled], key=self.spool.urls.__getitem__)
        columns = columns_of(self._vectors(ids[:sampled]))
        counts = Vectors.of(self._vectors(ids[:sampled]), columns)
        fit = Fit(counts, self.options)
        if matrix:
            _save_matrix(matrix, fit.vectors(counts), [self.spool.urls[id_] for id_ in ids], self.options.c)
        profiles = Profiles(counts, fit.labels, list(columns))
        labels, ranks = np.resize(fit.labels, len(ids)), np.resize(profiles.typicality(counts, fit.labels), len(ids))
        ranks[fit.centres] = np.inf
        for block in (slice(start, start + _BLOCK) for start in range(sampled, len(ids), _BLOCK)):
            counts = Vectors.of(self._vectors(ids[block]), columns)
            assigned = fit.assign(counts)
            labels[block] = np.where(assigned < 0, fit.leftovers, assigned)
            ranks[block] = profiles.typicality(counts, labels[block])
        # Each cluster's pages, the most typical first.
        members = np.split(np.array(ids)[np.lexsort((-ranks, labels))], np.cumsum(np.bincount(labels))[:-1])

        group, clusters = {"topic": self.topic, "language": self.language}, list[Cluster]()
        taken, inherited = set[str](), set(", ".join(above).split(", "))
        for number in sorted(range(len(members)), key=lambda it: (it == fit.leftovers, -len(members[it]))):
            pages = members[number].tolist()
            starts = list(map(self.spool.start_of, pages[:_PAGES_SPELT_FROM]))
            words = spell(profiles.distinguishing(number), chain(*starts), self.analyzer, self.language)
            words, title = [word for word in words if word not in inherited] or words, starts[0][0]
            name = LEFTOVERS if number == fit.leftovers else label(words, taken) or title or LEFTOVERS
            taken.add(name)
            cluster = {"id": 0, **group, "label": name, "words": words, "size": len(pages)}
            cluster |= {"centre": self.spool.urls[pages[0]], "centre_title": title, "x": 0, "y": 0, "pages": pages}
            clusters.append(cluster | {"children": [], "sketch": profiles.sketch(number)})
        beta, _, validity = fit.partition.chosen
        run = {**group, "pages": len(ids), "clusters": len(clusters), "beta": beta, "validity": validity}
        run["sampled"] = fit.sampled or (sampled if sampled < len(ids) else None)
        return clusters, run | {"trials": [trial._asdict() for trial in fit.partition.trials]}

    def with_children(self, clusters: list[Cluster], above: list[str]) -> list[Cluster]:
        """Large ones are divided again. Terms are weighed anew, so what all their pages share counts little."""
        most = min(max(_LARGE, self.size * _LEAST_SHARE), max(_SMALLEST_SPLIT, self.size * _LARGE_SHARE))
        inner = replace(self, options=replace(self.options, beta=None))
        for cluster in clusters if self.options.method == "refined" and len(above) < _DEEPEST else ():
            if cluster["size"] > most and cluster["label"] != LEFTOVERS:
                labels = [*above, cluster["label"]]
                children, _ = inner.divide(cluster["pages"], labels)
                if len(children) > 1:
                    cluster["children"] = _placed(self.with_children(children, labels), self.options.c)
        return clusters

    def _vectors(self, ids: list[int]) -> Iterator[Counts]:
        for vector in self.spool.vectors(ids):
            if self.dictionary is not None:
                vector = {term: count for term, count in vector.items() if term in self.dictionary}
                vector = most_frequent(vector, self.options.terms_per_page)
            yield vector


def _placed(clusters: list[Cluster], c: float) -> list[Cluster]:
    sketches, sizes = [it.pop("sketch") for it in clusters], [it["size"] for it in clusters]
    places = layout(sketches, sizes, c).tolist() if clusters else []
    return [cluster | {"x": x, "y": y} for cluster, (x, y) in zip(clusters, places, strict=True)]


def _save_matrix(path: Path, vectors: Vectors, urls: Sequence[str], c: float) -> None:
    """As a NumPy file, which may be far larger than memory, with its rows' addresses beside it as `.urls`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if (needed := 4 * len(urls) ** 2) > shutil.disk_usage(path.parent).free:
        raise FocusedError(
            f"The distance matrix of {len(urls):,} pages needs {needed / 1e9:.1f} GB in {path.parent}."
            " Make room, or cluster without saving it."
        )
    with atomic_binary_file(path) as file, atomic_file(path.with_suffix(".urls")) as listed:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (len(urls),) * 2})
        file.writelines(block.astype("<f4").tobytes() for _, block in distance_rows(vectors, vectors, c))
        listed.writelines(f"{url}\n" for url in urls)
