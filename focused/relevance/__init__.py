"""Scorers, training and model files."""

import importlib
from typing import TYPE_CHECKING, Any

from focused.relevance._judge import Judge
from focused.relevance._sample import OUTLIER, Flaw, Review, Sample, Verdict
from focused.relevance.choice import SCORERS

if TYPE_CHECKING:
    from focused.relevance._estimators import (
        CentresScorer,
        CosineScorer,
        DictionaryScorer,
        ForestScorer,
        KNNScorer,
        LogisticScorer,
        NaiveBayesScorer,
        SVMScorer,
    )
else:

    def __getattr__(name: str) -> Any:
        # The estimators load scikit-learn, which a crawl doesn't need.
        if name not in SCORERS.values():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}._estimators"), name)


__all__ = [
    "OUTLIER",
    "SCORERS",
    "CentresScorer",
    "CosineScorer",
    "DictionaryScorer",
    "Flaw",
    "ForestScorer",
    "Judge",
    "KNNScorer",
    "LogisticScorer",
    "NaiveBayesScorer",
    "Review",
    "SVMScorer",
    "Sample",
    "Verdict",
]
