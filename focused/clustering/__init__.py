"""Sorting pages into clusters, and finding replicas."""

from typing import Any

from focused.clustering._options import ClusterOptions
from focused.clustering._pages import LEFTOVERS, Cluster, ClusterPage, cluster_pages, nearest_clusters, walk_clusters
from focused.clustering._replicas import PageText, is_replica, replica_keys

__all__ = [
    "LEFTOVERS",
    "Cluster",
    "ClusterOptions",
    "ClusterPage",
    "PageText",
    "cluster_pages",
    "is_replica",
    "nearest_clusters",
    "replica_keys",
    "walk_clusters",
]


def __getattr__(name: str) -> Any:
    """`PotentialClustering` is imported on first use, since a crawl needs no scikit-learn."""
    if name != "PotentialClustering":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from focused.clustering._estimator import PotentialClustering

    return PotentialClustering
