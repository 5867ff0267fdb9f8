"""Scorers, training, evaluation and model files."""

from focused.relevance._judge import Judge
from focused.relevance._sample import OUTLIER, Sample, Verdict

__all__ = ["OUTLIER", "Judge", "Sample", "Verdict"]
