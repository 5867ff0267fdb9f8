"""The clusters of a crawl's last closing, as the report and the console show them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from focused.cluster_tree import walk_clusters
from focused.store import Fate, Page, PageRow, Store, public_id
from focused.store.clusters import cluster_heads, cluster_urls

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
