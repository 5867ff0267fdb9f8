"""Scores weighed pages, by what the crawl's pages and the answers have taught so far."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from focused.relevance._answers import MODEL_ERRS, MODEL_EVIDENCE, PERSON_ERRS, Correction
from focused.relevance._boilerplate import Boilerplate
from focused.relevance._feedback import Batch, Feedback, Weights
from focused.relevance._query import DICTIONARY_SIZE, Query
from focused.relevance._sample import Flaw
from focused.relevance._stuffing import StuffingCheck
from focused.relevance._vectors import KEPT_TERMS, Floats, logistic, logit
from focused.relevance._weighing import WeighedPage

MAX_SETTLED = 5000
ORDINARY_PAGES = 2000
ANSWERED_PAGES = 300
_SEED_PAGES = 200
_GROWTH, _LATER_GROWTH, _YOUNG = 0.15, 0.4, 500
_LONGEST_WAIT = 2000
_TEACHING_PAGES = 40
_PAGES_TO_TELL_STUFFING = 15
_SUREST = 8.0
"""The largest log odds that answers have to overcome."""

Example = tuple[WeighedPage, int, bool]
"""A page, the index of its topic, and whether it is on it."""


class Memory:
    """The pages to learn from: answered ones, seeds, and a reservoir sample of the rest."""

    def __init__(self) -> None:
        self.answered: dict[int, tuple[WeighedPage, float]] = {}
        """By key, with the chance that the answer gives it of being on topic."""
        self.ordinary: list[WeighedPage] = []
        self._seeds: list[WeighedPage] = []
        self.offered = self._added = 0
        self._random = random.Random(0)

    def add(self, page: WeighedPage, seed: bool) -> None:
        self._added += 1
        self.offered += 1
        if seed and len(self._seeds) < _SEED_PAGES:
            self._seeds.append(page)
        elif len(self.ordinary) < ORDINARY_PAGES:
            self.ordinary.append(page)
        elif (place := self._random.randrange(self.offered)) < ORDINARY_PAGES:
            self.ordinary[place] = page

    def add_answer(self, page: WeighedPage, answer: bool, errs: float) -> None:
        """A person's answers are the last to be forgotten, and no model's replaces one."""
        if page.key in self.answered and errs == MODEL_ERRS:
            return
        self.answered[page.key] = page, 1 - errs if answer else errs
        if len(self.answered) > ANSWERED_PAGES:
            del self.answered[min(self.answered, key=lambda key: round(abs(self.answered[key][1] - 0.5), 3))]

    @property
    def needs_refit(self) -> bool:
        """Whether enough pages have been added. Fits get rarer as they get dearer, so the cost per page is flat."""
        wait = _GROWTH * self.offered + (_LATER_GROWTH - _GROWTH) * max(0, self.offered - _YOUNG)
        return self._added >= min(max(wait, 1), _LONGEST_WAIT)

    def recall(self) -> list[WeighedPage]:
        self._added = 0
        others = (page for page in (*self._seeds, *self.ordinary) if page.key not in self.answered)
        return [*(page for page, _ in self.answered.values()), *others]


class Fit:
    """What the pages of one language teach about each topic. `known` is as for `Feedback`, with a column for each."""

    def __init__(self, queries: list[Query], pages: Sequence[WeighedPage], known: Floats, weights: Weights) -> None:
        self.pages, self._batch = pages, Batch.of(pages, 0)
        sites = np.unique([page.site for page in pages], return_inverse=True)[1]
        penalties = np.array([[match.penalty for match in page.matches] for page in pages])
        self.topics = [
            Feedback(
                query,
                Batch.of(pages, at, self._batch) if at else self._batch,
                known[:, at],
                penalties[:, at],
                sites,
                weights,
                len(queries),
            )
            for at, query in enumerate(queries)
        ]
        self._own_odds = np.array([feedback.own_odds for feedback in self.topics]).T
        self._rows = {page.key: row for row, page in enumerate(pages)}

    def odds(self, page: WeighedPage) -> Floats:
        if (row := self._rows.get(page.key)) is not None:
            return np.asarray(self._own_odds[row])
        return np.array([feedback.odds(Batch.of_one(page, at)) for at, feedback in enumerate(self.topics)])

    @cached_property
    def learned_terms(self) -> list[dict[str, float]]:
        """For each topic, the terms that tell its good pages from the others best, with weights up to the trust."""
        found = []
        for feedback in self.topics:
            rows = np.argsort(-feedback.good, kind="stable")[:_TEACHING_PAGES]
            contrast = (feedback.contrast(self._batch.columns[rows]) * (self._batch.weights[rows] > 0)).ravel()
            firsts = np.unique(self._batch.columns[rows].ravel() * (contrast > 0), return_index=True)[1]
            best = firsts[np.argsort(-contrast[firsts], kind="stable")[:DICTIONARY_SIZE]]
            scale = feedback.trust / max(contrast.max(), 1e-9) * (feedback.trust > 0.2)
            pages, places = rows[best // KEPT_TERMS].tolist(), (best % KEPT_TERMS).tolist()
            terms = zip(pages, places, (scale * contrast[best]).tolist(), strict=True)
            found.append({self.pages[page].vector.terms[place]: weight for page, place, weight in terms if weight > 0})
        return found


class Learner:
    """`say` is the share that a page's given scores, where it has any, have in its odds."""

    def __init__(
        self, queries: Callable[[str], list[Query]], examples: Sequence[Example], say: float, weights: Weights
    ) -> None:
        self._queries, self._examples, self._say = queries, examples, say
        self._weights = weights
        self.start_over([])

    def observe(self, page: WeighedPage, seed: bool, answer: bool | None, reviewed: bool | None) -> None:
        self._remember(page, seed, answer, reviewed)
        if answer is not None or self.memory.needs_refit or not (page.listing or page.language in self.fits):
            self._fit()

    def hear(self, page: WeighedPage, reviewed: bool) -> None:
        """Takes a model's answer about a page that has been observed."""
        self.memory.add_answer(page, reviewed, MODEL_ERRS)
        self._correct()

    def start_over(self, pages: Iterable[tuple[WeighedPage, bool, bool | None, bool | None]]) -> None:
        self.memory, self._boilerplate = Memory(), Boilerplate()
        shared: dict[str, str] = {}  # One copy of each term for all pages.
        for page, seed, answer, reviewed in islice(pages, MAX_SETTLED):
            terms = page.vector.terms
            page.vector = page.vector._replace(terms=tuple(map(shared.setdefault, terms, terms)))
            self._remember(page, seed, answer, reviewed)
            if len(self.memory.ordinary) == ORDINARY_PAGES:
                break
        self._fit()

    def odds(self, page: WeighedPage) -> Floats:
        """For each topic, before the answers and the topic's rules."""
        if page.given is not None and self._say == 1:
            return logit(page.given)
        fit = self.fits.get(page.language) or self._fit_language([page], {})
        odds = fit.odds(page)
        return odds if page.given is None else odds + self._say * (np.clip(logit(page.given), -5, 5) - odds)

    def best(self, page: WeighedPage, reviewed: bool | None = None) -> tuple[int, float]:
        """The index of the best topic, and the log odds that the page is on it."""
        topic, odds = self._best_alone(page)
        if page.matches[topic].penalty:
            if self._correction:
                odds = min(max(odds, -_SUREST), _SUREST)
                odds += self._correction.shift(page, topic, odds)
            odds += 0.0 if reviewed is None else MODEL_EVIDENCE if reviewed else -MODEL_EVIDENCE
        return topic, odds

    def _best_alone(self, page: WeighedPage) -> tuple[int, float]:
        odds, penalties = self.odds(page), [match.penalty for match in page.matches]
        if min(penalties) < 1:
            odds = logit(logistic(odds) * penalties)
        return int(odds.argmax()), float(odds.max())

    def flaw(self, page: WeighedPage) -> Flaw | None:
        """Why the page's keywords can't be taken at face value, if they can't."""
        if any(check.is_stuffed(page) for check in self._stuffing):
            return Flaw.STUFFED
        return Flaw.BOILERPLATE if page.contexts and self._boilerplate.is_all_of(page) else None

    def may_be_flawed(self, page: WeighedPage) -> bool:
        """Whether later pages may show that it is stuffed, or on topic only in boilerplate."""
        is_early = self.memory.offered < _PAGES_TO_TELL_STUFFING
        return page.faceted or any(it.is_suspect(page) or (is_early and it.is_dense(page)) for it in self._stuffing)

    def _remember(self, page: WeighedPage, seed: bool, answer: bool | None, reviewed: bool | None) -> None:
        self._boilerplate.add(page)
        if answer is not None:
            self.memory.add_answer(page, answer, PERSON_ERRS)
        elif reviewed is not None:
            self.memory.add_answer(page, reviewed, MODEL_ERRS)
        elif not page.listing:  # Its text is scraps of other pages.
            self.memory.add(page, seed)

    def _fit(self) -> None:
        topics = range(len(self._queries("en")))
        remembered = [*(page for page, _, _ in self._examples), *self.memory.recall()]
        known = {it.key: [wanted if at == topic else np.nan for at in topics] for it, topic, wanted in self._examples}
        for key, (page, chance) in self.memory.answered.items():
            # A "no" holds for every topic, and a "yes" for the one that the page is nearest to.
            nearest = np.argmax([match.density for match in page.matches] if page.given is None else page.given)
            known[key] = [chance if at == nearest or chance < 0.5 else np.nan for at in topics]
        self._stuffing = [StuffingCheck(remembered, topic) for topic in topics]
        by_language: dict[str, list[WeighedPage]] = {}
        for page in remembered:
            own = by_language.setdefault(page.language, [])
            if page.key in known or not (any(check.is_suspect(page) for check in self._stuffing) or self.flaw(page)):
                own.append(page)
        self.fits = {code: self._fit_language(pages, known) if pages else None for code, pages in by_language.items()}
        """By language. Every fit makes a new dict."""
        self._correct()

    def _fit_language(self, pages: Sequence[WeighedPage], known: dict[int, list[float]]) -> Fit:
        queries = self._queries(pages[0].language)
        unknown = [np.nan] * len(queries)
        rows = [known.get(page.key, unknown if page.given is None or self._say < 1 else page.given) for page in pages]
        return Fit(queries, pages, np.array(rows, np.float64), self._weights)

    def _correct(self) -> None:
        self._correction = None
        if answered := [it for it in self.memory.answered.values() if any(match.penalty for match in it[0].matches)]:
            pages, chances = zip(*answered, strict=True)
            topics, odds = zip(*map(self._best_alone, pages), strict=True)
            self._correction = Correction(pages, topics, np.array(odds), np.array(chances))
