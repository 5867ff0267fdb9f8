"""The built-in item pipelines. Each names its step in `engine/steps.py`.

Name a scorer's pipeline in ITEM_PIPELINES to use it in place of the cosine.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from focused.collection.outputs import write_clusters
from focused.engine.crawl import Crawl
from focused.engine.services import Component, RunState
from focused.engine.steps import Steps
from focused.engine.thread import CrawlThread
from focused.pipelines._reviewer import ReviewerPipeline as ReviewerPipeline
from focused.pipelines.chain import PagePipeline


class CleanupPipeline(PagePipeline):
    """Writes `item["terms"]`: the stems of the item's `title` and `text`, in order and without stop words."""

    step = Steps.clean


class DictionaryFilterPipeline(PagePipeline):
    """Drops a page whose `terms` hold nothing from the topic's dictionary, unless it has a score or an answer."""

    step = Steps.filter


class ReplicaPipeline(PagePipeline):
    """Drops a page whose `text` and `terms` are nearly those of an earlier one, by FOCUSED_REPLICA_THRESHOLD."""

    step = Steps.check_replica


class MainTextPipeline(PagePipeline):
    """Adds the author and date that the page shows, and applies FOCUSED_CONTENT to the text."""

    step = Steps.main_text


@dataclass(eq=False)
class ClusteringPipeline(Component):
    """At close, builds the distance matrix of the stored pages, clusters them, and writes clusters.json."""

    _crawl: Crawl
    _thread: CrawlThread
    _state: RunState

    async def close_spider(self) -> None:
        if self._state.writes_files and not self._state.error:
            with self._state.failing_on_errors():
                await self._thread.call(write_clusters, self._crawl.store, self._crawl.judge, self._crawl.options)


class ScorerPipeline(PagePipeline):
    """Scores the item's `terms`, sets its `score` and `topic`, and drops it if the score is under 0.5.

    The scorer learns from every page, and a doubtful page waits for the closing. A subclass chooses the scorer:

        class MyPipeline(ScorerPipeline):
            scorer = MyClassifier  # Anything with predict_proba(texts)
    """

    scorer: ClassVar[Any] = None
    """A scorer's name, import path, class or instance. None leaves the choice to FOCUSED_SCORER and the model."""
    step = Steps.score


class CosinePipeline(ScorerPipeline):
    scorer = "cosine"


class DictionaryScorerPipeline(ScorerPipeline):
    scorer = "dictionary"


class NaiveBayesPipeline(ScorerPipeline):
    scorer = "naive_bayes"


class SvmPipeline(ScorerPipeline):
    scorer = "svm"


class LogisticPipeline(ScorerPipeline):
    scorer = "logistic"


class KnnPipeline(ScorerPipeline):
    scorer = "knn"


class ForestPipeline(ScorerPipeline):
    scorer = "forest"


class CentresPipeline(ScorerPipeline):
    scorer = "centres"
