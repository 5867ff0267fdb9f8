"""Sorting pages into clusters, and finding replicas."""

import importlib
from typing import TYPE_CHECKING, Any

from focused.clustering._options import LEFTOVERS, ClusterOptions, ClusterPage
from focused.clustering._replicas import PageText, is_replica, replica_keys
from focused.clustering._tree import walk_clusters

if TYPE_CHECKING:
    from focused.clustering._estimator import PotentialClustering
    from focused.clustering._pages import cluster_pages, clustered, nearest_clusters

__all__ = [
    "LEFTOVERS",
    "ClusterOptions",
    "ClusterPage",
    "PageText",
    "PotentialClustering",
    "cluster_pages",
    "clustered",
    "is_replica",
    "nearest_clusters",
    "replica_keys",
    "walk_clusters",
]

# Imported on first use: a running crawl needs neither SciPy nor scikit-learn from here.
_LAZY = {"PotentialClustering": "_estimator"}
_LAZY |= dict.fromkeys(("cluster_pages", "clustered", "nearest_clusters"), "_pages")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
