"""The content of clusters.json, as the store keeps it.

The fact `clusters` has each cluster's first `pages`. The rest are in further facts, from and to the numbers in
`parts`, so that a large collection's clusters are written and read a piece at a time.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from focused.cluster_tree import walk_clusters
from focused.store._store import Store

_FIRST_PAGES, _PAGES_IN_A_PART = 100, 5000


def _part(number: int) -> str:
    return f"cluster pages {number}"


def save_clusters(store: Store, result: dict[str, Any]) -> None:
    """A cluster's `pages` may be anything that can be iterated over more than once."""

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
