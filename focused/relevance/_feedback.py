"""The cosine scorer: the log odds that a page is on one topic, given a crawl's pages in its language.

Two logistic regressions do it, whose weights `benchmarks/fit_judge.py` fits. The first sets the page's keywords against
those of the crawl's best pages: the more fully they hold the topic, the more is asked of the rest. It alone says
which pages are good, so the topic can't drift. The second adds how much nearer a page is to the good pages than to
the others (Rocchio).
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from focused.relevance._arrays import Floats, Indices, logistic, logit
from focused.relevance._query import DICTIONARY_SIZE, HEADING, HELD, LEAD, TAG, Query
from focused.relevance._weighing import COLUMNS, Match, WeighedPage

Features = dict[str, Any]
"""Each is an array with an entry for each page, or one number for all of a crawl."""
Weights = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By regression, by the form of the topic, and by feature."""
WEIGHTS: Weights = json.loads((files("focused.relevance") / "weights.json").read_text())

_BEST_PAGES, _TEACHING_PAGES, _SHORT_PAGE = 6, 40, 30
_COMMON_PART_DISCOUNT = 0.8
_NEARLY_ALL, _WELL_HELD = 0.93, 0.5
"""A page needs a part that this share of the best pages hold, if it is a name or they hold every part this well."""
_PAGES_PER_SITE = 10
"""However many pages a site has, they weigh no more than this many from different sites."""
_LEAST_CONTRAST = 0.6
"""The smallest gap assumed between good and other pages, so that a crawl of only good pages is not split in two."""
_USUAL_MEANING = 0.35
_RARE_SHARE, _CAUTION = 0.1, 1.4
_LOWEST_CUT = 0.18
_FOR_NEAR_MISSES = 0.5
"""Log odds that a list of keywords asks more. A real crawl meets more near misses than most of the fit's stand-ins."""
_WITHOUT_A_TERM = 1.2
"""Log odds that such a page loses, so that a "yes" about other pages doesn't lift an error page over the cut."""
_PLAIN_DENSITY, _PLAINLY_HELD = 0.06, 0.42
"""A page with this share of keywords, or that holds each part of a sentence this fully, is kept in any crawl."""


class Standard:
    """What the crawl's best pages show of the topic. `credit` is how far each page may be one of them."""

    def __init__(self, query: Query, pages: Match, credit: Floats) -> None:
        self._query, held, count = query, pages.parts[:, HELD], len(credit)
        holders = (pages.parts > 0).sum(axis=0)
        # A part that every page has, or has in its title, tells little. A keyword that none has is not missed.
        weights = query.weights * (1 - _COMMON_PART_DISCOUNT * holders / (count + 4))
        weights[LEAD] = weights[HELD]
        if not query.needs_all:
            weights = np.where(holders[HELD], weights, weights * 2 / (2 + count))
        self._shares, self._weights = weights / weights.sum(axis=1)[:, None], weights / weights.max(axis=1)[:, None]
        whole, heading = np.log(0.1 + held) @ self._shares[HELD], pages.parts[:, HEADING] @ self._shares[HEADING]
        merit = whole + heading / 2 + np.log(credit + 1e-6)
        best = np.exp(2 * (merit - merit.max()) - np.argsort(np.argsort(-merit, kind="stable")) / _BEST_PAGES)
        best /= best.sum()
        self._usual = best @ held
        words = self._usual[~query.is_optional]
        self._joint = float(words.min()) if len(words) > 1 else 0.0
        """How fully the best pages hold even the weakest part. Only then do the parts belong together."""
        self._needed = query.needs_all & (best @ (held > 0) > _NEARLY_ALL) & ~query.is_optional
        self._needed &= query.is_name | (self._joint > _WELL_HELD)
        self._features = {
            "bias": 1.0,
            "has a name": float(query.is_name.any()),
            "best: weakest part": self._joint,
            "best: heading": float(best @ heading),
            "best: any in heading": float(best @ (pages.parts[:, HEADING] * self._weights[HEADING]).max(axis=1)),
        }

    def features(self, pages: Match) -> Features:
        held, strongest = pages.parts[..., HELD, :], (pages.parts * self._weights).max(axis=-1).T
        return self._features | {
            "whole": np.log(0.1 + held) @ self._shares[HELD],
            "strongest part": strongest[HELD],
            "heading": pages.parts[..., HEADING, :] @ self._shares[HEADING],
            "any in heading": strongest[HEADING],
            "lead": strongest[LEAD],
            "tag": strongest[TAG],
            "density": np.log(np.minimum(pages.mentions / (pages.length + 50), 0.08) + 0.002) + 4,
            "near in meaning": _or_zero(pages.meaning - _USUAL_MEANING),
            "joint shortfall": np.maximum(self._usual - held, 0).max(axis=-1) * self._joint,
        }

    def bounded(self, pages: Match, odds: Floats) -> Floats:
        """A page that is plainly on topic is kept. One that lacks a needed part, or has one passing mention, is not."""
        held = pages.parts[..., HELD, :]
        lacking: Any = (pages.mentions <= (pages.length > _SHORT_PAGE)) & ~pages.parts[..., HEADING, :].any(axis=-1)
        if self._query.needs_all:
            lacking |= (held == 0) @ self._needed
            plainness = held.min(axis=-1) / _PLAINLY_HELD
        else:
            lacking &= self._query.has_only_keywords
            plainness = pages.mentions / (pages.length + 20) / _PLAIN_DENSITY
        odds = np.where(lacking | ~held.any(axis=-1), -np.logaddexp(0.3, -odds), odds)
        return np.where(plainness > 1, np.maximum(odds, 3 * np.log(plainness + 1e-9)), odds)


class Feedback:
    """`known` holds the chance that each page is on topic, where an answer or a model gives it, and else NaN."""

    def __init__(self, query: Query, topic: int, pages: Sequence[WeighedPage], known: Floats, weights: Weights) -> None:
        self.pages, self._topic = pages, topic
        batch = Match._make(map(np.array, zip(*(page.matches[topic] for page in pages), strict=True)))
        first, second = (weights[it]["all" if query.needs_all else "any"] for it in ("first", "second"))
        self._standard = Standard(query, batch, np.nan_to_num(known, nan=1.0) * batch.penalty)
        features = self._standard.features(batch)
        odds = _weighted(features, first)
        self._learn(batch, self._standard.bounded(batch, odds - _cut_for(odds)), known)
        self.features = {"first": features, "second": self._all_features(features, batch, self._good, self._bad)}
        # Each further topic is another chance of a false match, so a rare one then asks for more keywords.
        caution = _CAUTION * np.log(len(pages[0].matches)) * self._features["crawl: topic is rare"]
        self._cut = _cut_for(_weighted(self.features["second"], second)) + caution
        self._cut += _FOR_NEAR_MISSES * self.trust * (not query.needs_all)
        self._second = {**second, "density": second.get("density", 0.0) + caution}
        own = self._decide(self.features["second"], batch).tolist()
        self._own_odds = dict(zip((page.key for page in pages), own, strict=True))
        """Of the pages that it learned from, each left out of what it is compared with."""

    def odds(self, page: WeighedPage) -> float:
        """The page is kept from 0."""
        if page.key in self._own_odds:
            return float(self._own_odds[page.key])
        match = page.matches[self._topic]
        return float(self._decide(self._all_features(self._standard.features(match), match, 0.0, 0.0), match))

    def _decide(self, features: Features, pages: Match) -> Floats:
        odds = self._standard.bounded(pages, _weighted(features, self._second) - self._cut)
        return np.asarray(odds - _WITHOUT_A_TERM * (features["strongest part"] == 0))

    def _learn(self, pages: Match, odds: Floats, known: Floats) -> None:
        good = np.where(np.isnan(known), logistic(1.5 * odds) * pages.penalty**2, known) * (pages.length > 0)
        sites = np.unique([page.site for page in self.pages], return_inverse=True)[1]
        # Thousands of poor pages must not add up to a good one.
        self._good, self._bad = good, bad = [_shared_out(it**2, sites) for it in (good * (good > 0.1), 1 - good)]
        self._goods, self._bads = float(good.sum()), float(bad.sum())
        self.trust = self._goods / (self._goods + 1.5)
        votes = ((pages.weights * it[:, None]).ravel() for it in (good, bad))
        self._sums = np.array([np.bincount(pages.columns.ravel(), it, COLUMNS) for it in votes], np.float32)
        self.gists = np.array([good @ pages.gist, bad @ pages.gist], np.float32).T
        typical, usual = good / max(self._goods, 1e-9), bad / (self._bads + 1)
        likeness, contrast = self._compared(self._products(pages), good, bad)
        self._contrast, alike = float(typical @ contrast), float(typical @ likeness)
        self._span = max(self._contrast - float(usual @ contrast), _LEAST_CONTRAST * alike, 0.01)
        self._meaning = float(typical @ np.nan_to_num(pages.meaning))
        chances = np.where(np.isnan(known), logistic(odds), known)
        self._features = {
            "crawl: topic is rare": float(np.exp(-(chances.sum() + 3) / (len(chances) + 3) / _RARE_SHARE)),
            "crawl: good pages": float(np.log1p(min(self._goods, 30))),
            "crawl: good ones alike": min(alike, 0.4),
            "crawl: low odds": float(np.clip(np.sort(odds)[len(odds) // 5] + 3, 0, 4) * len(odds) / (len(odds) + 5)),
        }

    def _products(self, pages: Match) -> Floats:
        return np.asarray(np.vecdot(self._sums.take(pages.columns, axis=1), pages.weights))

    def _compared(self, products: Floats, good: Any, bad: Any) -> tuple[Floats, Floats]:
        """A page's mean similarity to the other good pages, and that less its mean to the other bad ones."""
        likeness = (products[0] - good) / np.maximum(self._goods - good, 0.3)
        return likeness, likeness - (products[1] - bad) / (self._bads - bad + 1)

    def _all_features(self, first: Features, pages: Match, good: Any, bad: Any) -> Features:
        """`good` and `bad` are how much the pages themselves count as such."""
        trust = (self._goods - good) / (self._goods - good + 1.5)
        both = trust * (self._bads - bad) / (self._bads - bad + 2)
        contrast = self._compared(self._products(pages), good, bad)[1]
        # Where the topic is rare, its few good pages are a poorer guide, and keywords count for more.
        rare = self._features["crawl: topic is rare"]
        return {
            **first,
            **self._features,
            "trust": both,
            "terms": both * np.minimum(np.maximum((contrast - self._contrast) / self._span, -1.5), 1),
            "gist": both * pages.gist.any(axis=-1) * self._compared((pages.gist @ self.gists).T, good, bad)[1],
            "meaning": trust * _or_zero(pages.meaning - self._meaning),
            "if rare: density": rare * first["density"],
            "if rare: lead": rare * first["lead"],
        }

    def contrast(self, pages: Sequence[WeighedPage]) -> dict[str, float]:
        """How much more each of these pages' terms weighs in the good pages than in the others."""
        columns = dict(it for page in pages for it in zip(page.terms, page.matches[0].columns.tolist(), strict=False))
        good, bad = self._sums[:, list(columns.values())]
        return dict(zip(columns, (good / max(self._goods, 0.5) - bad / (self._bads + 1)).tolist(), strict=True))

    def learned_terms(self) -> dict[str, float]:
        """The terms that tell the good pages from the others best, with weights up to the trust."""
        rows = np.argsort(-self._good, kind="stable")[: _TEACHING_PAGES if self.trust > 0.2 else 0]
        best = Counter(self.contrast([self.pages[row] for row in rows])).most_common(DICTIONARY_SIZE)
        return {term: self.trust * weight / best[0][1] for term, weight in best if weight > 0}


def _cut_for(odds: Floats) -> float:
    """F1 is highest if pages are kept from a chance of about half the F1 that the crawl can expect."""
    chances = np.sort(logistic(odds))[::-1]
    expected = 2 * chances.cumsum() / (np.arange(len(chances)) + 1.5 + chances.sum())
    # If most pages are good and hardly any is plainly off topic, there is nothing to cut off.
    uniform = np.exp(-np.mean(chances < 0.05) / 0.03) * np.sum(chances > 0.4) / (len(chances) + 3)
    lowest = _LOWEST_CUT * (1 + 0.5 / len(chances))  # A page or two can't show that the topic is rare.
    return float(logit(max(0.45 * expected.max(), lowest)) - 3 * uniform)


def _or_zero(values: Floats) -> Floats:
    """0 for NaN."""
    return np.fmax(values, 0) + np.fmin(values, 0)


def _weighted(features: Features, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum([weight * features[name] for name, weight in weights.items()], 0 * features["whole"]))


def _shared_out(votes: Floats, sites: Indices) -> Floats:
    """Moves votes from large sites to the others, and keeps their total."""
    fair = votes / (1 + np.bincount(sites, votes)[sites] / _PAGES_PER_SITE)
    return np.asarray(fair * votes.sum() / max(fair.sum(), 1e-9))
