"""The cosine scorer: the log odds that a page is on one topic, given a crawl's pages in its language.

Two logistic regressions do it, whose weights `benchmarks/fit_judge.py` fits. The first sets the page's keywords against
those of the crawl's best pages: the more fully they hold the topic, the more is asked of the rest. It alone says
which pages are good, so the topic can't drift. The second adds how much nearer a page is to the good pages than to
the others (Rocchio).
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from focused.relevance._query import HEADING, HELD, LEAD, TAG, Query
from focused.relevance._vectors import COLUMNS, Floats, logistic, logit
from focused.relevance._weighing import WeighedPage

Features = dict[str, Any]
"""Each is an array with an entry for each page, or one number for all of a crawl."""
Weights = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By regression, by the form of the topic, and by feature."""

_COMMON_PART_DISCOUNT = 0.8
_BEST_PAGES = 6
_SHORT_PAGE = 30
_NEARLY_ALL, _WELL_HELD = 0.93, 0.5
"""A page needs a part that this share of the best pages hold, if it is a name or they hold every part this well."""
_PAGES_PER_SITE = 10
"""However many pages a site has, they weigh no more than this many from different sites."""
_LEAST_CONTRAST = 0.6
"""The smallest gap assumed between good and other pages, so that a crawl of only good pages is not split in two."""
_USUAL_MEANING = 0.35
_RARE_SHARE, _CAUTION = 0.1, 1.4
_LOWEST_CUT = 0.18
_FOR_NEAR_MISSES = 0.7
"""Log odds that a list of keywords asks more. A real crawl meets more near misses than those that the fit stands on."""
_WITHOUT_A_TERM = 1.2
"""Log odds that such a page loses, so that a "yes" about other pages doesn't lift an error page over the cut."""
_PLAIN_DENSITY, _PLAINLY_HELD = 0.06, 0.42
"""A page with this share of keywords, or that holds each part of a sentence this fully, is kept in any crawl."""


@cache
def fitted_weights() -> Weights:
    weights: Weights = json.loads((files("focused.relevance") / "weights.json").read_text())
    return weights


class Batch(NamedTuple):
    """Pages as arrays, with their matches for one topic."""

    parts: Floats
    columns: NDArray[np.uint16]
    weights: Floats
    gists: Floats
    meanings: Floats
    """NaN where there is none."""
    mentions: Floats
    lengths: Floats

    @classmethod
    def of(cls, pages: Sequence[WeighedPage], topic: int, like: Self | None = None) -> Self:
        """`like` is a batch of the same pages for another topic."""
        matches = [page.matches[topic] for page in pages]
        return cls(
            np.array([match.parts for match in matches]),
            like.columns if like else np.array([page.vector.columns for page in pages]),
            like.weights if like else np.array([page.vector.weights for page in pages]),
            like.gists if like else np.array([page.gist for page in pages]),
            np.array([match.meaning for match in matches], np.float32),
            np.array([match.mentions for match in matches], np.float32),
            np.array([page.length for page in pages], np.float32),
        )

    @classmethod
    def of_one(cls, page: WeighedPage, topic: int) -> Self:
        """Without the first axis, since arithmetic on single numbers is several times as fast."""
        match, vector = page.matches[topic], page.vector
        meaning, mentions, length = np.array([match.meaning, match.mentions, page.length], np.float64)
        return cls(match.parts, vector.columns, vector.weights, page.gist, meaning, mentions, length)

    def sum(self, shares: Floats) -> Floats:
        """Of the pages' vectors."""
        return np.bincount(self.columns.ravel(), (self.weights * shares[:, None]).ravel(), COLUMNS).astype(np.float32)

    def dot(self, terms: Floats) -> Floats:
        products: Floats = np.vecdot(terms.take(self.columns), self.weights)
        return products


class Standard:
    """What the crawl's best pages show of the topic. `credit` is how far each page may be one of them."""

    def __init__(self, query: Query, pages: Batch, credit: Floats) -> None:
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

    def features(self, pages: Batch) -> Features:
        held, strongest = pages.parts[..., HELD, :], (pages.parts * self._weights).max(axis=-1).T
        return self._features | {
            "whole": np.log(0.1 + held) @ self._shares[HELD],
            "strongest part": strongest[HELD],
            "heading": pages.parts[..., HEADING, :] @ self._shares[HEADING],
            "any in heading": strongest[HEADING],
            "lead": strongest[LEAD],
            "tag": strongest[TAG],
            "density": np.log(np.minimum(pages.mentions / (pages.lengths + 50), 0.08) + 0.002) + 4,
            "near in meaning": _or_zero(pages.meanings - _USUAL_MEANING),
            "joint shortfall": np.maximum(self._usual - held, 0).max(axis=-1) * self._joint,
        }

    def bounded(self, pages: Batch, odds: Floats) -> Floats:
        """A page that is plainly on topic is kept. One that lacks a needed part, or has one passing mention, is not."""
        held = pages.parts[..., HELD, :]
        lacking: Any = (pages.mentions <= (pages.lengths > _SHORT_PAGE)) & ~pages.parts[..., HEADING, :].any(axis=-1)
        if self._query.needs_all:
            lacking |= (held == 0) @ self._needed
            plainness = held.min(axis=-1) / _PLAINLY_HELD
        else:
            lacking &= self._query.has_only_keywords
            plainness = pages.mentions / (pages.lengths + 20) / _PLAIN_DENSITY
        odds = np.where(lacking | ~held.any(axis=-1), -np.logaddexp(0.3, -odds), odds)
        return np.where(plainness > 1, np.maximum(odds, 3 * np.log(plainness + 1e-9)), odds)


class Feedback:
    """`known` holds the chance that each page is on topic, where an answer or a model gives it, and else NaN."""

    def __init__(
        self,
        query: Query,
        pages: Batch,
        known: Floats,
        penalties: Floats,
        sites: NDArray[np.intp],
        weights: Weights,
        topics: int,
    ) -> None:
        first, second = (weights[it]["all" if query.needs_all else "any"] for it in ("first", "second"))
        self._standard = Standard(query, pages, np.nan_to_num(known, nan=1.0) * penalties)
        self.first_features = self._standard.features(pages)
        odds = _weighted(self.first_features, first)
        odds = self._standard.bounded(pages, odds - _cut_for(odds))
        good = np.where(np.isnan(known), logistic(1.5 * odds) * penalties**2, known) * (pages.weights[:, 0] > 0)
        # Thousands of poor pages must not add up to a good one.
        self.good, self._bad = (_shared_out(votes**2, sites) for votes in (good * (good > 0.1), 1 - good))
        self._learn(pages, odds, np.where(np.isnan(known), logistic(odds), known))
        self.second_features = self._all_features(self.first_features, pages, self.good, self._bad)
        # Each further topic is another chance of a false match, so a rare one then asks for more keywords.
        caution = _CAUTION * np.log(topics) * self._features["crawl: topic is rare"]
        self._cut = _cut_for(_weighted(self.second_features, second)) + caution
        self._cut += _FOR_NEAR_MISSES * self.trust * (not query.needs_all)
        self._second = {**second, "density": second.get("density", 0.0) + caution}
        self.own_odds = self._decide(self.second_features, pages)
        """Of the pages that it learned from, each left out of what it is compared with."""

    def odds(self, pages: Batch) -> Floats:
        """Of one other page. It is kept from 0."""
        return self._decide(self._all_features(self._standard.features(pages), pages, 0.0, 0.0), pages)

    def _decide(self, features: Features, pages: Batch) -> Floats:
        odds = self._standard.bounded(pages, _weighted(features, self._second) - self._cut)
        return np.asarray(odds - _WITHOUT_A_TERM * ~pages.parts[..., HELD, :].any(axis=-1))

    def _learn(self, pages: Batch, odds: Floats, chances: Floats) -> None:
        good, bad = self.good, self._bad
        self._goods, self._bads = float(good.sum()), float(bad.sum())
        self.trust = self._goods / (self._goods + 1.5)
        self._sums = pages.sum(good), pages.sum(bad)
        self._gist_sums = np.array([good @ pages.gists, bad @ pages.gists], np.float32).T
        self.good_gist = self._gist_sums[:, 0]
        typical, usual = good / max(self._goods, 1e-9), bad / (self._bads + 1)
        likeness, contrast = self._compared(map(pages.dot, self._sums), good, bad)
        self._contrast, alike = float(typical @ contrast), float(typical @ likeness)
        self._span = max(self._contrast - float(usual @ contrast), _LEAST_CONTRAST * alike, 0.01)
        self._meaning = float(typical @ np.nan_to_num(pages.meanings))
        self._features = {
            "crawl: topic is rare": float(np.exp(-(chances.sum() + 3) / (len(chances) + 3) / _RARE_SHARE)),
            "crawl: good pages": float(np.log1p(min(self._goods, 30))),
            "crawl: good ones alike": min(alike, 0.4),
            "crawl: low odds": float(np.clip(np.sort(odds)[len(odds) // 5] + 3, 0, 4) * len(odds) / (len(odds) + 5)),
        }

    def _compared(self, to: Iterable[Floats], good: Any, bad: Any) -> tuple[Floats, Floats]:
        """A page's mean similarity to the other good pages, and that less its mean to the other bad ones."""
        to_good, to_bad = to
        likeness = (to_good - good) / np.maximum(self._goods - good, 0.3)
        return likeness, likeness - (to_bad - bad) / (self._bads - bad + 1)

    def _all_features(self, first: Features, pages: Batch, good: Any, bad: Any) -> Features:
        """`good` and `bad` are how much the pages themselves count as such."""
        trust = (self._goods - good) / (self._goods - good + 1.5)
        both = trust * (self._bads - bad) / (self._bads - bad + 2)
        contrast = self._compared(map(pages.dot, self._sums), good, bad)[1]
        has_gist = pages.gists.any(axis=-1)
        features = first | self._features
        features |= {
            "trust": both,
            "terms": both * np.minimum(np.maximum((contrast - self._contrast) / self._span, -1.5), 1),
            "gist": both * has_gist * self._compared((pages.gists @ self._gist_sums).T, good, bad)[1],
            "meaning": trust * _or_zero(pages.meanings - self._meaning),
        }
        # Where the topic is rare, its few good pages are a poorer guide, and keywords count for more.
        rare = self._features["crawl: topic is rare"]
        return features | {f"if rare: {name}": rare * features[name] for name in ("density", "lead")}

    def contrast(self, columns: NDArray[np.uint16]) -> Floats:
        """How much more each of these terms weighs in the good pages than in the others."""
        good, bad = (sums.take(columns) for sums in self._sums)
        return np.asarray(good / max(self._goods, 0.5) - bad / (self._bads + 1))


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
    return np.asarray(
        sum([weight * features[name] for name, weight in weights.items() if weight], 0 * features["whole"])
    )


def _shared_out(votes: Floats, sites: NDArray[np.intp]) -> Floats:
    """Moves votes from large sites to the others, and keeps their total."""
    fair = votes / (1 + np.bincount(sites, votes)[sites] / _PAGES_PER_SITE)
    return np.asarray(fair * votes.sum() / max(fair.sum(), 1e-9))
