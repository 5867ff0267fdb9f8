"""Scores weighed pages, by what the crawl's pages and the answers have taught so far."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from focused.relevance._arrays import Floats, logistic, logit
from focused.relevance._feedback import WEIGHTS, Feedback, Weights
from focused.relevance._flaws import Boilerplate, Stuffing
from focused.relevance._query import HEADING, HELD, MOST_PARTS, Query
from focused.relevance._sample import Flaw
from focused.relevance._weighing import COLUMNS, WeighedPage

MAX_SETTLED = 5000
_ORDINARY_PAGES, _ANSWERED_PAGES, _SEED_PAGES = 2000, 300, 200
_GROWTH, _LATER_GROWTH, _YOUNG, _LONGEST_WAIT = 0.15, 0.4, 500, 2000
_SUREST = 8.0
"""The largest log odds that answers have to overcome."""
_PERSON_ERRS, _MODEL_ERRS = 0.01, 0.1
# Prior deviations, in log odds: of all scores together, of their slope, and of what only similar pages share.
_SHIFT, _SLOPE, _PARTS, _GIST, _TERMS, _FAMILY = 1.0, 0.3, 1.5, 2.0, 3.0, 0.5


class Learner:
    """Learns from answered pages, seeds, a reservoir sample of the rest, and `examples`.

    An example comes with the index of its topic, and whether it is on it. `say` is the share that a page's given
    scores, where it has any, have in its odds.
    """

    def __init__(
        self,
        queries: Callable[[str], list[Query]],
        examples: Sequence[tuple[WeighedPage, int, bool]] = (),
        say: float = 1.0,
        weights: Weights = WEIGHTS,
    ) -> None:
        self._queries, self._examples, self._say, self._weights = queries, examples, say, weights
        self.start_over([])

    def start_over(self, pages: Iterable[tuple[WeighedPage, bool, bool | None, bool | None]]) -> None:
        """Each page comes with the arguments of `observe`."""
        self._answered: dict[int, tuple[WeighedPage, float]] = {}
        """By key, with the chance that the answer gives it of being on topic."""
        self._seeds, self._ordinary = list[WeighedPage](), list[WeighedPage]()
        self.offered, self._random, self._boilerplate = 0, random.Random(0), Boilerplate()
        for page in islice(pages, MAX_SETTLED):
            self._remember(*page)
            if len(self._ordinary) == _ORDINARY_PAGES:
                break
        self._fit()

    def observe(self, page: WeighedPage, seed: bool, answer: bool | None, reviewed: bool | None) -> None:
        """`answer` is a person's, and `reviewed` a model's."""
        self._remember(page, seed, answer, reviewed)
        # Fits get rarer as they get dearer, so the cost per page is flat.
        wait = _GROWTH * self.offered + (_LATER_GROWTH - _GROWTH) * max(0, self.offered - _YOUNG)
        is_due = self.offered - self._offered_at_fit >= min(max(wait, 1), _LONGEST_WAIT)
        if is_due or answer is not None or not (page.listing or page.language in self.fits):
            self._fit()

    def hear(self, page: WeighedPage, reviewed: bool) -> None:
        """Takes a model's answer about a page that has been observed."""
        self._add_answer(page, reviewed, _MODEL_ERRS)
        self._correct()

    def odds(self, page: WeighedPage) -> Floats:
        """For each topic, before the answers."""
        if page.given is not None and self._say == 1:
            odds = logit(page.given)
        else:
            odds = np.array([it.odds(page) for it in self.fits.get(page.language) or self._fit_language([page], {})])
            odds += 0 if page.given is None else self._say * (np.clip(logit(page.given), -5, 5) - odds)
        penalties = [match.penalty for match in page.matches]
        return logit(logistic(odds) * penalties) if min(penalties) < 1 else odds

    def best(self, page: WeighedPage, reviewed: bool | None = None) -> tuple[int, float]:
        """The index of the best topic, and the log odds that the page is on it."""
        each = self.odds(page)
        odds = each.item(topic := int(each.argmax()))
        if page.matches[topic].penalty and self._correction:
            odds = min(max(odds, -_SUREST), _SUREST)
            odds += self._correction.shift(page, topic, odds)
        if page.matches[topic].penalty and reviewed is not None:
            odds += float(logit(abs(reviewed - _MODEL_ERRS)))
        return topic, odds

    def flaw(self, page: WeighedPage) -> Flaw | None:
        """Why the page's keywords can't be taken at face value, if they can't."""
        if any(check.is_stuffed(page) for check in self._stuffing):
            return Flaw.STUFFED
        return Flaw.BOILERPLATE if page.contexts and self._boilerplate.is_all_of(page) else None

    def may_be_flawed(self, page: WeighedPage) -> bool:
        return page.faceted or any(check.may_be_stuffed(page) for check in self._stuffing)

    def _remember(self, page: WeighedPage, seed: bool, answer: bool | None, reviewed: bool | None) -> None:
        self._boilerplate.add(page)
        if answer is not None:
            self._add_answer(page, answer, _PERSON_ERRS)
        elif reviewed is not None:
            self._add_answer(page, reviewed, _MODEL_ERRS)
        elif not page.listing:  # Its text is scraps of other pages.
            self.offered += 1
            if seed and len(self._seeds) < _SEED_PAGES:
                self._seeds.append(page)
            elif len(self._ordinary) < _ORDINARY_PAGES:
                self._ordinary.append(page)
            elif (place := self._random.randrange(self.offered)) < _ORDINARY_PAGES:
                self._ordinary[place] = page

    def _add_answer(self, page: WeighedPage, answer: bool, errs: float) -> None:
        """A person's answers are the last to be forgotten, and no model's replaces one."""
        if errs == _PERSON_ERRS or page.key not in self._answered:
            self._answered[page.key] = page, abs(answer - errs)
        if len(self._answered) > _ANSWERED_PAGES:
            del self._answered[min(self._answered, key=lambda key: round(abs(self._answered[key][1] - 0.5), 3))]

    def _fit(self) -> None:
        self._offered_at_fit, topics = self.offered, range(len(self._queries("en")))
        known = {it.key: [wanted if at == topic else np.nan for at in topics] for it, topic, wanted in self._examples}
        for key, (page, chance) in self._answered.items():
            # A "no" holds for every topic, and a "yes" for the one that the page is nearest to.
            nearest = np.argmax([match.density for match in page.matches] if page.given is None else page.given)
            known[key] = [chance if at == nearest or chance < 0.5 else np.nan for at in topics]
        pages = [page for page, _, _ in self._examples] + [page for page, _ in self._answered.values()]
        pages += [page for page in self._seeds + self._ordinary if page.key not in self._answered]
        self._stuffing = [Stuffing(pages, topic) for topic in topics]
        by_language: dict[str, list[WeighedPage]] = {page.language: [] for page in pages}
        for page in pages:
            if page.key in known or not (any(check.is_suspect(page) for check in self._stuffing) or self.flaw(page)):
                by_language[page.language].append(page)
        self.fits = {code: self._fit_language(own, known) if own else [] for code, own in by_language.items()}
        """By language, one for each topic. Every fit makes a new dict."""
        self._correct()

    def _fit_language(self, pages: Sequence[WeighedPage], known: dict[int, list[float]]) -> list[Feedback]:
        queries = self._queries(pages[0].language)
        unknown = [np.nan] * len(queries)
        rows = [known.get(page.key, unknown if page.given is None or self._say < 1 else page.given) for page in pages]
        chances = np.array(rows, np.float64).T
        return [Feedback(query, at, pages, chances[at], self._weights) for at, query in enumerate(queries)]

    def _correct(self) -> None:
        self._correction: _Correction | None = None
        if answered := [it for it in self._answered.values() if any(match.penalty for match in it[0].matches)]:
            pages, chances = zip(*answered, strict=True)
            topics, odds = zip(*map(self.best, pages), strict=True)
            self._correction = _Correction(pages, topics, np.array(odds), np.array(chances))


class _Correction:
    """A Gaussian process on top of the log odds that the answered pages had. `chances` are those of the answers."""

    def __init__(self, pages: Sequence[WeighedPage], topics: Sequence[int], odds: Floats, chances: Floats) -> None:
        rows = np.array(list(map(_describe, pages, topics, odds.tolist())))
        self._centre = rows.mean(axis=0) * (np.arange(rows.shape[1]) > 1)
        rows -= self._centre
        columns, weights = (np.array(it) for it in zip(*(page.matches[0][:2] for page in pages), strict=True))
        used, places = np.unique(columns, return_inverse=True)
        terms = np.zeros((len(pages), len(used)), np.float32)
        np.add.at(terms, (np.arange(len(pages))[:, None], places.reshape(columns.shape)), _TERMS * weights)
        self._families = np.array([page.family for page in pages])
        kernel = rows @ rows.T + terms @ terms.T + _FAMILY**2 * (self._families == self._families[:, None])
        # A fixed bound on the curvature makes every step an improvement, which Newton's own steps are not.
        step = np.linalg.inv(np.eye(len(pages)) + kernel / 4)
        odds, shares = np.clip(odds, -4, 4), np.zeros(len(pages))
        for _ in range(40):
            belief = logistic(odds + kernel @ shares)
            heard = belief * chances / (belief * chances + (1 - belief) * (1 - chances))
            shares += step @ (heard - belief - shares)
        self._shares, self._weights = shares, shares @ rows
        self._terms = np.zeros(COLUMNS, np.float32)
        self._terms[used] = _TERMS * shares @ terms
        noise = 1 / np.maximum(belief * (1 - belief), 0.01)
        variances = 1 / np.linalg.inv(kernel + np.diag(noise)).diagonal() - noise
        self._own = dict(zip((it.key for it in pages), kernel @ shares - variances * shares, strict=True))
        """For an answered page, what the other answers say of it."""

    def shift(self, page: WeighedPage, topic: int, odds: float) -> float:
        if page.key in self._own:
            return float(self._own[page.key])
        alike = self._terms.take(page.matches[0].columns) @ page.matches[0].weights
        alike += _FAMILY**2 * self._shares @ (self._families == page.family)
        # One answer doesn't show what it was about the page that mattered.
        trust = len(self._shares) / (len(self._shares) + 1)
        return trust * float(alike + (_describe(page, topic, odds) - self._centre) @ self._weights)


def _describe(page: WeighedPage, topic: int, odds: float) -> Floats:
    parts = np.zeros((2, MOST_PARTS))
    own = page.matches[topic].parts[[HELD, HEADING], :MOST_PARTS]
    parts[:, : own.shape[1]] = own * [[_PARTS], [_PARTS / 3]]
    return np.concatenate([[_SHIFT, _SLOPE * min(max(odds, -4), 4)], parts.ravel(), _GIST * page.matches[0].gist])
