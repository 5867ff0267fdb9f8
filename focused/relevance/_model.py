"""A trained scorer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from focused.relevance._features import Features, Marks, vectorise
from focused.relevance._rules import Rule
from focused.relevance._sample import Sample
from focused.relevance._vectors import Floats, logistic

_CUTS, _SMOOTHING = 101, 0.04
_BATCH = 256
_EXPLAINED_TERMS = 300


@dataclass(frozen=True)
class Head:
    """A rule, and for each topic the margin that scores 0.5 and how fast the score rises there."""

    rule: Rule
    thresholds: Floats
    slopes: Floats

    def scores(self, pages: Features) -> Floats:
        return logistic((margins(self.rule, pages) - self.thresholds) * self.slopes)


def calibrate(margins: Floats, marked: Marks) -> tuple[float, float]:
    """One topic's threshold, which gives the best F1 on held-out margins, and its slope."""
    low, high = float(margins[~marked].mean()), float(margins[marked].mean())
    gap = high - low
    if gap <= 1e-9:  # The scorer has learned nothing, and should not sound sure.
        return low, 1 / (float(margins.std()) + 1e-3)
    # Soft counts put the cut in the middle of a gap between the classes, and not at its edge.
    cuts = np.linspace(low, high, _CUTS)
    kept = logistic((margins - cuts[:, None]) / (_SMOOTHING * gap))
    threshold = float(cuts[np.argmax(kept[:, marked].sum(axis=1) / (kept.sum(axis=1) + marked.sum()))])
    # Platt's targets fall short of 0 and 1, so that a few clean examples don't give certainty.
    wanted = np.where(marked, (marked.sum() + 1) / (marked.sum() + 2), 1 / ((~marked).sum() + 2))
    slopes = np.geomspace(1, 30, 30) / gap
    logits = slopes[:, None] * (margins - threshold)
    return threshold, float(slopes[np.argmin((np.logaddexp(0, logits) - wanted * logits).sum(axis=1))])


def margins(rule: Rule, pages: Features) -> Floats:
    """`rule.margins` in batches, since some rules hold a dense row for each page."""
    height = pages.counts.shape[0]
    if height <= _BATCH:
        return rule.margins(pages)
    batches = np.array_split(np.arange(height), -(-height // _BATCH))
    return np.concatenate([rule.margins(pages.rows(batch)) for batch in batches])


@dataclass(frozen=True)
class Model:
    scorer: str
    stemmer: str
    topics: Sequence[str]
    terms: Sequence[str]
    heads: Sequence[Head]
    """A page gets the lowest of their scores."""
    dictionaries: Sequence[dict[str, float]]
    independent: float = 1.0
    """The share of its labels that came neither from keywords nor from a crawl's own verdicts."""

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def scores(self, samples: Iterable[Sample]) -> Floats:
        """A row for each page and a column for each topic."""
        pages = vectorise(samples, self._vocabulary)
        scores = np.min([head.scores(pages) for head in self.heads], axis=0)
        # A page with no known term would get whatever the rule gives to nothing.
        known = np.diff(pages.counts.indptr) > np.minimum(pages.counts[:, [0]].toarray().ravel(), 1)
        return np.asarray(scores * known[:, None])

    def explain(self, sample: Sample, topic: int) -> dict[str, float]:
        """How much lower the margin would be without each term. It works alike for every rule."""
        known = ((term, count) for term, count in sample.counts.most_common() if term in self._vocabulary)
        terms = [term for term, _ in islice(known, _EXPLAINED_TERMS)]
        pages = vectorise([sample], self._vocabulary).rows(np.zeros(len(terms) + 1, np.intp))
        left_out = np.array([-1, *(self._vocabulary[term] for term in terms)])
        for matrix in pages:
            matrix.data[matrix.indices == np.repeat(left_out, np.diff(matrix.indptr))] = 0
        found = margins(self.heads[0].rule, pages)[:, topic]
        return dict(zip(terms, ((found[0] - found[1:]) * self.heads[0].slopes[topic]).tolist(), strict=True))
