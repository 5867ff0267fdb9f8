"""Item pipelines. Name a scorer's in ITEM_PIPELINES to use it in place of the cosine."""

from focused.pipelines._clustering import ClusteringPipeline
from focused.pipelines._scorers import (
    CentresPipeline,
    CosinePipeline,
    DictionaryScorerPipeline,
    ForestPipeline,
    KnnPipeline,
    LogisticPipeline,
    NaiveBayesPipeline,
    ScorerPipeline,
    SvmPipeline,
)
from focused.pipelines._steps import CleanupPipeline, DictionaryFilterPipeline, ReplicaPipeline

__all__ = [
    "CentresPipeline",
    "CleanupPipeline",
    "ClusteringPipeline",
    "CosinePipeline",
    "DictionaryFilterPipeline",
    "DictionaryScorerPipeline",
    "ForestPipeline",
    "KnnPipeline",
    "LogisticPipeline",
    "NaiveBayesPipeline",
    "ReplicaPipeline",
    "ScorerPipeline",
    "SvmPipeline",
]
