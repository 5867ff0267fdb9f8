"""Brings a crawl's clusters up to date, so that a cluster's id goes on meaning the same pages.

After a small change the clusters stay: pages leave them, or join the nearest. After a large one they are found
afresh, and each takes the id of the earlier cluster that it has most pages of. No id is used twice.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

from focused import clustering
from focused.clustering import LEFTOVERS, ClusterOptions, ClusterPage, walk_clusters
from focused.collection.clusters import cluster_heads, cluster_urls, save_clusters
from focused.options import Options
from focused.relevance import Sample
from focused.scratch import scratch_database
from focused.store import Content, Fate, Page, Store
from focused.text import Analyzer

Cluster = dict[str, Any]

_TABLES = """
CREATE TABLE kept (url TEXT PRIMARY KEY, id INTEGER, topic TEXT, language TEXT) WITHOUT ROWID;
CREATE TABLE members (cluster INTEGER, url TEXT);
CREATE INDEX members_of ON members (cluster);
CREATE INDEX members_at ON members (url);
"""
_LARGE_CORRECTION, _LARGE_GROWTH = 0.5, 0.05
"""The pages that entered or left since the clusters were found, as a share of those that they were found on."""
_EXAMPLES = 8


@contextmanager
def current_clusters(store: Store, analyzer: Analyzer, options: Options) -> Iterator[dict[str, Any]]:
    """Stores the clusters, and gives the content of clusters.json. Its lists of pages last until the block ends."""
    settings, fetched = ClusterOptions.from_mapping(options.clustering), store.counters().pages
    result, matrix_dir = store.fact("clusters", {}), store.folder / "distances" if options.save_matrix else None
    with scratch_database(_TABLES) as database:
        earlier = _EarlierClusters(store, database)
        basis = store.fact("clustering") or earlier.basis()
        ids, changed = count(basis["next_id"]), basis["changed"] + earlier.count_changes()
        is_small = changed < basis["size"] * (_LARGE_CORRECTION if fetched == basis["fetched"] else _LARGE_GROWTH)
        if is_small and result.get("options") == settings.in_force() and not matrix_dir:
            result["clusters"] = earlier.updated(analyzer, ids)
            _recount(result)
            save_clusters(store, result, basis | {"changed": changed, "fetched": fetched, "next_id": next(ids)})
            yield result
            return
        pages = (_cluster_page(*pair) for pair in store.read_pages([Fate.KEPT]))
        with clustering.clustered(pages, settings, matrix_dir, analyzer) as result:
            earlier.pass_ids_on(result["clusters"], ids)
            size = sum(cluster["size"] for cluster in result["clusters"])
            save_clusters(store, result, {"size": size, "changed": 0, "fetched": fetched, "next_id": next(ids)})
            yield result


def _cluster_page(page: Page, content: Content) -> ClusterPage:
    # The stored counts are of the text as it was judged, which may hold boilerplate.
    text = content.clean_text
    is_counted = not page.edited and text == content.text
    counts = Sample.from_bytes(content.sample).counts if content.sample and is_counted else None
    return ClusterPage(page.url, page.title, text, page.topic or "", page.language or "und", counts)


def _recount(result: dict[str, Any]) -> None:
    for run in result["runs"]:
        group = run["topic"], run["language"]
        sizes = [it["size"] for it in result["clusters"] if (it["topic"], it["language"]) == group]
        run |= {"pages": sum(sizes), "clusters": len(sizes)}


@dataclass(frozen=True)
class _Members:
    """A cluster's addresses, read anew each time."""

    database: sqlite3.Connection
    cluster: int

    def __iter__(self) -> Iterator[str]:
        query = "SELECT url FROM members WHERE cluster = ? ORDER BY rowid"
        return (url for (url,) in self.database.execute(query, (self.cluster,)))


class _EarlierClusters:
    """The stored clusters, with those of their pages that are still kept for the same topic and language."""

    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self._store, self._database = store, database
        self._top = cluster_heads(store)
        self._sizes: dict[int, int] = {}
        for batch in store.pages.batches([Fate.KEPT], 1000) if self._top else ():
            rows = [(page.url, page.id, page.topic or "", page.language or "und") for page in batch]
            database.executemany("REPLACE INTO kept VALUES (?, ?, ?, ?)", rows)
        for _, cluster in walk_clusters(self._top):
            cluster.setdefault("children", [])  # The first release had none.
            self._sizes[cluster["id"]] = cluster["size"]
            database.executemany(
                "INSERT INTO members SELECT ?, url FROM kept WHERE url = ? AND topic = ? AND language = ?",
                ((cluster["id"], url, cluster["topic"], cluster["language"]) for url in cluster_urls(store, cluster)),
            )

    def basis(self) -> dict[str, Any]:
        """For clusters that an earlier release stored, or for none."""
        size = sum(cluster["size"] for cluster in self._top)
        return {"size": size, "changed": 0, "fetched": None, "next_id": max(self._sizes, default=0) + 1}

    def count_changes(self) -> int:
        [(kept,)] = self._database.execute("SELECT count(*) FROM kept")
        [(stayed,)] = self._database.execute("SELECT count(DISTINCT url) FROM members")
        return int(kept + sum(cluster["size"] for cluster in self._top) - 2 * stayed)

    def pass_ids_on(self, clusters: list[Cluster], new_ids: Iterator[int]) -> None:
        found, claims = [cluster for _, cluster in walk_clusters(clusters)], []
        query = "SELECT cluster FROM members WHERE url = ?"
        for place, cluster in enumerate(found if self._top else ()):
            shared = Counter(id_ for url in cluster["pages"] for (id_,) in self._database.execute(query, (url,)))
            for id_, both in shared.items():
                if 2 * both > self._sizes[id_]:
                    claims.append((both / (self._sizes[id_] + cluster["size"] - both), -place, id_))
        heirs: dict[int, int] = {}
        for _, place, id_ in sorted(claims, reverse=True):
            if id_ not in heirs.values():
                heirs.setdefault(-place, id_)
        for place, cluster in sorted(enumerate(found), key=lambda it: it[1]["id"]):
            cluster["id"] = heirs.get(place) or next(new_ids)

    def updated(self, analyzer: Analyzer, new_ids: Iterator[int]) -> list[Cluster]:
        query = "SELECT id, topic, language FROM kept WHERE url NOT IN (SELECT url FROM members) ORDER BY url"
        newcomers = defaultdict[tuple[str, str], list[int]](list)
        for id_, topic, language in self._database.execute(query):
            newcomers[topic, language].append(id_)
        for group, ids in newcomers.items():
            paths = dict(_paths([it for it in self._top if (it["topic"], it["language"]) == group]))
            examples = {leaf: self._read(self._first_ids(leaf, _EXAMPLES)) for leaf in paths}
            for url, leaf in clustering.nearest_clusters(examples, self._read(ids), analyzer):
                path = [self._leftovers(*group, new_ids)] if leaf is None else paths[leaf]
                self._database.executemany("INSERT INTO members VALUES (?, ?)", [(id_, url) for id_ in path])
        return list(self._described(self._top))

    def _first_ids(self, cluster: int, most: int) -> list[int]:
        query = "SELECT id FROM members JOIN kept USING (url) WHERE cluster = ? ORDER BY members.rowid LIMIT ?"
        return [id_ for (id_,) in self._database.execute(query, (cluster, most))]

    def _read(self, ids: list[int]) -> Iterator[ClusterPage]:
        for start in range(0, len(ids), 200):
            pages = self._store.pages.get_many(ids[start : start + 200])
            ordered = [pages[id_] for id_ in ids[start : start + 200] if id_ in pages]
            yield from (_cluster_page(*pair) for pair in self._store.with_contents(ordered))

    def _leftovers(self, topic: str, language: str, new_ids: Iterator[int]) -> int:
        """The cluster for the pages that resemble no other."""
        wanted = {"topic": topic, "language": language, "label": LEFTOVERS, "children": list[Cluster]()}
        cluster = next((it for it in self._top if wanted.items() <= it.items()), None)
        if cluster is None:
            self._top.append(cluster := {"id": next(new_ids), **wanted, "words": [], "centre": "", "x": 0.5, "y": 0.5})
        return int(cluster["id"])

    def _described(self, clusters: list[Cluster]) -> Iterator[Cluster]:
        for cluster in clusters:
            pages = _Members(self._database, cluster["id"])
            if size := sum(1 for _ in pages):
                if cluster["centre"] not in islice(pages, 1):
                    centre = next(self._read(self._first_ids(cluster["id"], 1)))
                    cluster |= {"centre": centre.url, "centre_title": " ".join(centre.title.split())}
                cluster.pop("parts", None)
                yield cluster | {"size": size, "pages": pages, "children": list(self._described(cluster["children"]))}


def _paths(clusters: list[Cluster], above: tuple[int, ...] = ()) -> Iterator[tuple[int, list[int]]]:
    """The id of each cluster without children, and the ids from the top level down to it."""
    for cluster in clusters:
        path = (*above, cluster["id"])
        yield from _paths(cluster["children"], path) if cluster["children"] else [(cluster["id"], list(path))]
