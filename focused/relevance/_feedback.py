"""The cosine scorer: one topic's scores, by pseudo-relevance feedback on a crawl's pages in one language.

The keywords alone decide which pages count as good, on a fixed scale. The good pages' centroid less that of the
others (Rocchio) then adds to every score. Learned terms never decide what is good, so the topic cannot drift. What is
learned has a bounded say, and can never drop a page that matches the keywords well.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from focused.relevance._vectors import Floats, Matrix, WeighedPage, logistic

# Keyword evidence, where a page that is plainly about its keywords has about 1.
GOOD_FROM, _GOOD_SOFTNESS = 0.5, 0.07
_SEED_GOOD_FROM = 0.3
_KEPT_FROM, _ALWAYS_KEPT_FROM = 0.54, 0.8
_SUSPICIOUS_FROM = 1.6
_KEYWORD_SLOPE = 9.0
# Log odds of being on topic, by logistic regression on labelled crawls: see benchmarks/fit_judge.py.
_WEIGHTS = {
    "bias": -1.79,
    "keywords": 2.59,
    "title": 0.26,
    "tag": 2.22,
    "terms": 0.24,
    "meaning": 2.82,
    "gist": 16.22,
    "good:evidence": -1.97,
    "other:keywords": -2.21,
    "other:gist": -6.71,
}
_WEIGHTS_WITHOUT_MEANING = {
    "bias": -3.56,
    "keywords": 3.36,
    "title": -0.01,
    "tag": 2.05,
    "terms": 1.73,
    "good:evidence": -2.51,
    "other:keywords": -2.92,
}
CRAWL_FEATURES = {"good:evidence": 0.8, "other:keywords": 0.38, "other:gist": -0.06}
"""How near a crawl's other pages are to its good ones, with the usual values. The nearer, the more a page needs."""
_LARGEST_CRAWL_EFFECT = 1.0
_USUAL_PAGES = 5
"""The usual values count as this many pages."""
_SHARPNESS = 2.0
_LARGEST_MEANING_GAP, _LARGEST_GIST_GAP = 0.22, 0.4
_OTHERS_TO_HALF_TRUST = 2.0
"""Without other pages to set them against, differences among the good ones only tell the topic's sides apart."""
_LABEL_WEIGHT = 2.0
_MAX_PAGES_PER_SITE = 10
"""However many pages a site has, they weigh no more than this many from different sites."""
# The smallest gap assumed between good and other pages, so that a crawl of only good pages is not split in two.
_LEAST_CONTRAST = 0.6
_SEMANTIC_SHARE = 0.5
_KEPT_TERMS = 8000


class _Scale(NamedTuple):
    """Puts similarities on a scale where the good pages have 1 on average and the others 0."""

    likeness: float
    contrast: float
    span: float

    @classmethod
    def fit(cls, likeness: Floats, contrast: Floats, good: Floats, bad: Floats) -> "_Scale":
        typical = max(float(np.average(likeness, weights=good**2)), 1e-3)
        high = float(np.average(contrast, weights=good**2))
        low = float(contrast @ bad**2 / (bad @ bad + 0.5))
        return cls(typical, high, max(high - low, _LEAST_CONTRAST * typical))

    def __call__(self, likeness: Floats | float, contrast: Floats | float) -> Floats:
        return np.clip(np.minimum(1 + (contrast - self.contrast) / self.span, 2.5 * likeness / self.likeness), -0.5, 2)


class Feedback:
    """Without pages it scores by the keywords alone."""

    def __init__(self) -> None:
        self.contrast: dict[str, float] = {}
        """The learned part of the topic vector."""
        self.trust = 0.0
        """From 0 with no page to learn from, toward 1 with many."""
        self._say = 0.0
        """The share of a score that comes from what was learned. The rest comes from the keywords."""
        self.centre: Floats | None = None
        """The good pages' mean sentence embedding."""
        self._gist_contrast: Floats | None = None
        """The good pages' mean gist less that of the others."""
        self._good_evidence = 1.0
        self._good_meaning = self._good_gist = 0.0
        self._crawl: dict[str, float] = {}
        self._likeness: dict[str, float] = {}
        self._scale = self._semantic_scale = _Scale(1.0, 1.0, 1.0)
        self._semantic_contrast: Floats | None = None
        self._members: dict[int, tuple[float, float]] = {}

    def fit(self, pages: Sequence[WeighedPage], matrix: Matrix, topic: int) -> "Feedback":
        """`matrix` holds the pages' vectors."""
        good, bad = _shares(pages, topic)
        if good.sum() < 0.5:
            return self
        self.trust = float(good.sum() / (good.sum() + 1.5))
        self._say = self.trust * (1 - 0.5 ** (float(bad.sum()) / _OTHERS_TO_HALF_TRUST))
        evidence = np.array([page.evidence[topic] for page in pages])
        # Being like pages that barely made it counts for less than being like clear ones.
        self._good_evidence = min(float(np.average(evidence, weights=good)), 1.0)
        good_sum, bad_sum = matrix.sum_rows(good), matrix.sum_rows(bad)
        self.contrast = matrix.named(good_sum / good.sum() - bad_sum / (bad.sum() + 1), _KEPT_TERMS)
        if good.sum() - good.max() < 0.5:  # One page can't show how alike the good ones are.
            return self
        self._likeness = matrix.named(good_sum / good.sum(), _KEPT_TERMS)
        similarities = _leave_one_out(matrix.dot(good_sum), matrix.dot(bad_sum), good, bad)
        self._scale = _Scale.fit(*similarities, good, bad)
        learned = self._scale(*similarities)
        self._crawl = {
            "good:evidence": _shrunk("good:evidence", np.minimum(evidence, 2), good),
            "other:keywords": _shrunk("other:keywords", np.sqrt(np.minimum(evidence, 2)), bad),
        }
        gists = self._fit_meaning(pages, topic, good, bad)
        embeddings = [page.embedding for page in pages if page.embedding is not None]
        if len(embeddings) == len(pages):
            learned += _SEMANTIC_SHARE * (self._fit_embeddings(np.array(embeddings), good, bad) - learned)
        similarities_by_page = zip(learned.tolist(), gists.tolist(), strict=True)
        self._members = dict(zip((page.key for page in pages), similarities_by_page, strict=True))
        return self

    def _fit_meaning(self, pages: Sequence[WeighedPage], topic: int, good: Floats, bad: Floats) -> Floats:
        """Gives how much nearer to the good pages than to the others each page's gist is."""
        meanings = np.array([page.meaning[topic] for page in pages if page.meaning is not None])
        if len(meanings) < len(pages):
            return np.zeros(len(pages))
        gists = np.array([page.gist for page in pages], np.float64)
        good_sum, bad_sum = good @ gists, bad @ gists
        self._gist_contrast = good_sum / good.sum() - bad_sum / (bad.sum() + 1)
        _, contrasts = _leave_one_out(gists @ good_sum, gists @ bad_sum, good, bad)
        self._good_meaning = float(np.average(meanings, weights=good))
        self._good_gist = float(np.average(contrasts, weights=good**2))
        gaps = np.clip(contrasts - self._good_gist, -_LARGEST_GIST_GAP, _LARGEST_GIST_GAP)
        self._crawl["other:gist"] = _shrunk("other:gist", gaps, bad)
        return contrasts

    def _fit_embeddings(self, embeddings: Floats, good: Floats, bad: Floats) -> Floats:
        good_sum, bad_sum = good @ embeddings, bad @ embeddings
        self.centre = good_sum / good.sum()
        self._semantic_contrast = self.centre - bad_sum / (bad.sum() + 1)
        similarities = _leave_one_out(embeddings @ good_sum, embeddings @ bad_sum, good, bad)
        self._semantic_scale = _Scale.fit(*similarities, good, bad)
        return self._semantic_scale(*similarities)

    def score(self, page: WeighedPage, topic: int) -> float:
        odds = _KEYWORD_SLOPE * (min(page.evidence[topic], 2.0) - _KEPT_FROM)
        if not self._members:
            return float(logistic(odds))
        features = self.features(page, topic)
        weights = _WEIGHTS if "gist" in features else _WEIGHTS_WITHOUT_MEANING
        own = sum(weights[name] * value for name, value in features.items() if name not in CRAWL_FEATURES)
        crawl = sum(weights[name] * features[name] for name in CRAWL_FEATURES if name in features)
        learned = _SHARPNESS * (own + _limited(crawl, _LARGEST_CRAWL_EFFECT))
        blended = odds + self._say * (learned - odds)
        # No other page can push out one that matches the keywords well.
        floor = _KEYWORD_SLOPE / 2 * (min(page.evidence[topic], 2.0) - _ALWAYS_KEPT_FROM)
        return float(logistic(max(blended, floor) if floor >= 0 else blended))

    def features(self, page: WeighedPage, topic: int) -> dict[str, float]:
        """What the weights apply to."""
        # Leave-one-out: a page must not raise its own score by being in the centroid.
        terms, gist = self._members.get(page.key) or self._similarities(page)
        features = {
            "bias": 1.0,
            "keywords": math.sqrt(min(page.evidence[topic], 2.0)),
            "title": page.in_title[topic],
            "tag": page.tagged[topic],
            "terms": self._good_evidence * terms,
        }
        if page.meaning is not None and self._gist_contrast is not None:
            features["meaning"] = _limited(page.meaning[topic] - self._good_meaning, _LARGEST_MEANING_GAP)
            features["gist"] = _limited(gist - self._good_gist, _LARGEST_GIST_GAP)
        return features | self._crawl

    def _similarities(self, page: WeighedPage) -> tuple[float, float]:
        """By terms, and by gist."""
        learned = float(self._scale(page.vector.dot(self._likeness), page.vector.dot(self.contrast)))
        if page.embedding is not None and self.centre is not None and self._semantic_contrast is not None:
            semantic = self._semantic_scale(page.embedding @ self.centre, page.embedding @ self._semantic_contrast)
            learned += _SEMANTIC_SHARE * (float(semantic) - learned)
        if page.gist is None or self._gist_contrast is None:
            return learned, 0.0
        return learned, float(page.gist @ self._gist_contrast)


def _limited(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def _shrunk(name: str, values: Floats, weights: Floats) -> float:
    """How far the weighted mean lies above the usual value of one of `CRAWL_FEATURES`. Near 0 while pages are few."""
    return float((values - CRAWL_FEATURES[name]) @ weights / (weights.sum() + _USUAL_PAGES))


def _shares(pages: Sequence[WeighedPage], topic: int) -> tuple[Floats, Floats]:
    """How much each page counts as on topic, and as off topic."""
    evidence = np.array([page.evidence[topic] for page in pages])
    good = logistic((evidence - GOOD_FROM) / _GOOD_SOFTNESS)
    good[good < 0.05] = 0  # Thousands of poor pages must not add up to a good one.
    # A seed with less evidence is a portal, not an example.
    good[np.array([page.seed for page in pages]) & (evidence >= _SEED_GOOD_FROM)] = 1
    # Real pages hardly ever have so many keywords, and those that do would dominate the centroid.
    weight = 1 / (1 + (evidence / _SUSPICIOUS_FROM) ** 6)
    labelled = np.zeros(len(pages), bool)
    for row, page in enumerate(pages):
        if page.given is not None:
            good[row] = page.given[topic]
        good[row] *= page.penalty[topic] ** 2
        if page.label is not None and not np.isnan(page.label[topic]):
            good[row], labelled[row] = page.label[topic], True
    sites = np.unique([page.site for page in pages], return_inverse=True)[1]
    readable = np.array([bool(page.vector.terms) for page in pages])

    def shared_out(votes: Floats) -> Floats:
        """Moves votes from suspicious pages and large sites to the others, and keeps their total."""
        fair = votes * weight / (1 + np.bincount(sites, votes)[sites] / _MAX_PAGES_PER_SITE)
        return np.where(labelled, _LABEL_WEIGHT * votes, fair * votes.sum() / max(fair.sum(), 1e-9))

    return shared_out(good * readable), shared_out((1 - good) * readable)


def _leave_one_out(to_good: Floats, to_bad: Floats, good: Floats, bad: Floats) -> tuple[Floats, Floats]:
    """Each page's mean similarity to the other good pages, and that less its mean to the other bad ones."""
    likeness = np.maximum(to_good - good, 0) / np.maximum(good.sum() - good, 1e-9)
    return likeness, likeness - np.maximum(to_bad - bad, 0) / (bad.sum() - bad + 1)
