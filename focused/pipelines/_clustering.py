"""The closing pipeline."""

from focused.collection.outputs import write_clusters
from focused.engine.services import Component


class ClusteringPipeline(Component):
    """At close, builds the distance matrix of the stored pages, clusters them, and writes clusters.json."""

    async def close_spider(self) -> None:
        runtime, crawl = self._runtime, self._runtime.crawl
        if runtime.writes_files and not runtime.error:
            with runtime.failing_on_errors():
                await runtime.call(write_clusters, crawl.store, crawl.judge, crawl.options)
