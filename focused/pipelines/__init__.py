"""Item pipelines. Name a scorer's in ITEM_PIPELINES to use it in place of the cosine."""

from focused.pipelines._built_in import (
    CentresPipeline,
    CleanupPipeline,
    ClusteringPipeline,
    CosinePipeline,
    DictionaryFilterPipeline,
    DictionaryScorerPipeline,
    ForestPipeline,
    KnnPipeline,
    LogisticPipeline,
    MainTextPipeline,
    NaiveBayesPipeline,
    ReplicaPipeline,
    ScorerPipeline,
    SvmPipeline,
)
from focused.pipelines._reviewer import ReviewerPipeline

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
    "MainTextPipeline",
    "NaiveBayesPipeline",
    "ReplicaPipeline",
    "ReviewerPipeline",
    "ScorerPipeline",
    "SvmPipeline",
]
