"""Scorers, training and model files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from focused.relevance._judge import Judge
from focused.relevance._sample import OUTLIER, Flaw, Review, Sample, Verdict
from focused.relevance.choice import SCORERS

__all__ = ["OUTLIER", "SCORERS", "Flaw", "Judge", "Review", "Sample", "Verdict"]

if TYPE_CHECKING:
    from focused.relevance._estimators import *  # noqa: F403
else:
    __all__ += SCORERS.values()

    def __getattr__(name: str) -> Any:
        # The estimators load scikit-learn, which a crawl doesn't need.
        if name not in SCORERS.values():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}._estimators"), name)
