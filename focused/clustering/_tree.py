"""Reading the nested clusters of clusters.json."""

from collections.abc import Iterable, Iterator
from typing import Any


def walk_clusters(clusters: Iterable[dict[str, Any]], depth: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each cluster with its depth, followed by its children. Files of earlier releases have no `children`."""
    for cluster in clusters:
        yield depth, cluster
        yield from walk_clusters(cluster.get("children", ()), depth + 1)
