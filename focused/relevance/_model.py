"""A trained scorer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from focused.relevance._features import Features, vectorise
from focused.relevance._rules import Rule
from focused.relevance._sample import Sample
from focused.relevance._vectors import Floats, logistic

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
