"""The content of clusters.json, as the store keeps it.

The fact `clusters` has each cluster's first `pages`. The rest are in further facts, from and to the numbers in
`parts`, so that a large collection's clusters are written and read a piece at a time.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Protocol

from focused.clustering import walk_clusters
from focused.store import Fate, Page, PageRow, Store, public_id

Cluster = dict[str, Any]

_FIRST_PAGES, _PAGES_IN_A_PART = 100, 5000


def _part(number: int) -> str:
    return f"cluster pages {number}"


def save_clusters(store: Store, result: dict[str, Any], basis: dict[str, Any] | None = None) -> None:
    """A cluster's `pages` may be anything that can be iterated over more than once. `basis` is for reclustering."""

    def run() -> None:
        parts = 0

        def shortened(cluster: dict[str, Any]) -> dict[str, Any]:
            nonlocal parts
            urls, start = iter(cluster["pages"]), parts
            short = cluster | {"pages": list(islice(urls, _FIRST_PAGES))}
            while part := list(islice(urls, _PAGES_IN_A_PART)):
                store.set_fact(_part(parts), part)
                parts += 1
            return short | {"parts": [start, parts], "children": list(map(shortened, cluster["children"]))}

        store.set_fact("clusters", result | {"clusters": list(map(shortened, result["clusters"]))})
        store.set_fact("clustering", basis)
        while store.fact(_part(parts)):  # Left from a larger collection.
            store.set_fact(_part(parts), [])
            parts += 1

    store.atomically(run)


def cluster_heads(store: Store) -> list[dict[str, Any]]:
    """The clusters of the top level. They and their children have only their first `pages`."""
    return list(store.fact("clusters", {}).get("clusters", []))


def cluster_urls(store: Store, head: dict[str, Any]) -> Iterator[str]:
    yield from head["pages"]
    for number in range(*head.get("parts", (0, 0))):
        yield from store.fact(_part(number))


def whole_clusters(store: Store) -> list[dict[str, Any]]:
    """As in clusters.json."""
    clusters = cluster_heads(store)
    for _, cluster in walk_clusters(clusters):
        cluster["pages"] = list(cluster_urls(store, cluster))
        cluster.pop("parts", None)
    return clusters


def restricted(clusters: list[Cluster], urls: set[str]) -> list[Cluster]:
    """With only these pages, and without the clusters that have none of them."""
    return [
        cluster | {"pages": pages, "size": len(pages), "children": restricted(cluster.get("children", []), urls)}
        for cluster in clusters
        if (pages := [url for url in cluster["pages"] if url in urls])
    ]


LONGEST_TITLE = 300
_TYPICAL_PAGES = 6
_CANDIDATES = 30
"""Of a cluster's first pages, some may have been dropped since."""


class Leaves(Protocol):
    """The smallest cluster of each address. A dict will do."""

    def update(self, pairs: Iterable[tuple[str, int]], /) -> None: ...

    def get(self, url: str, /) -> int | None: ...


class StoredClusters:
    def __init__(self, store: Store, leaves: Leaves) -> None:
        self._all = [cluster for _, cluster in walk_clusters(cluster_heads(store))]
        self._parents = {child["id"]: it["id"] for it in self._all for child in it.get("children", ())}
        self._leaves = leaves
        for cluster in self._all:
            if not cluster.get("children"):
                leaves.update((url, cluster["id"]) for url in cluster_urls(store, cluster))
        self.typical_urls = {url for cluster in self._all for url in cluster["pages"][:_CANDIDATES]}

    def leaf_of(self, page: Page | PageRow) -> int | None:
        return self._leaves.get(page.url) if page.fate == Fate.KEPT else None

    def within(self, id_: str) -> set[int]:
        """The cluster and all below it."""
        return {it["id"] for _, it in walk_clusters(top for top in self._all if str(top["id"]) == id_)}

    def described(self, leaf_sizes: Counter[int | None], typical: Mapping[str, Page | PageRow]) -> list[dict[str, Any]]:
        """Those that still have kept pages, each followed by its children. `typical` has the kept `typical_urls`."""
        described = []
        for cluster in self._all:
            if size := sum(leaf_sizes[it["id"]] for _, it in walk_clusters([cluster])):
                pages = [typical[url] for url in cluster["pages"][:_CANDIDATES] if url in typical][:_TYPICAL_PAGES]
                described.append(
                    {name: cluster.get(name) for name in ("id", "label", "words", "topic", "language", "x", "y")}
                    | {"parent": self._parents.get(cluster["id"]), "size": size, "centre": cluster["centre"]}
                    | {"typical": [[public_id(it.id), it.url, it.title[:LONGEST_TITLE]] for it in pages]}
                )
        return described
