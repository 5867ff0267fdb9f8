"""The user's own verdicts."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from focused.archive import without_query_secrets
from focused.collection.addresses import destinations
from focused.collection.editing import available_judge, order_relearning, rebuild
from focused.collection.judging import settle
from focused.collection.records import read_contents
from focused.collection.revision import pages_to_change, set_fate
from focused.documents import address_key
from focused.errors import InputError
from focused.escaping import without_passwords
from focused.frontier.learning import log_answer
from focused.frontier.ledger import Ledger, transact
from focused.relevance import OUTLIER, Judge, Sample
from focused.store import Fate, Page, Store, stable_id
from focused.topics import to_address

logger = logging.getLogger(__name__)

_POOL = 300

Question = tuple[Page, str, float]
"""A page with its text and score."""


class Standing(NamedTuple):
    """A page's answer and verdict. Those from before an answer are what it takes to undo it."""

    answer: bool | None
    fate: str
    score: float
    topic: str | None


@dataclass(frozen=True)
class Answered:
    """How many answers were `taken`, why the others are `without_effect`, and the kept pages before and after."""

    taken: int
    without_effect: dict[str, str]
    kept_before: int
    kept: int


def answers_about(urls: Iterable[str], keep: bool) -> dict[str, bool]:
    """By address key."""
    addresses = {url: to_address(url) for url in urls}
    if wrong := [url for url, address in addresses.items() if address is None]:
        raise InputError(f"{without_passwords(without_query_secrets(wrong[0]))!r} is not an http or https address.")
    return dict.fromkeys(map(address_key, filter(None, addresses.values())), keep)


def takes_answer(page: Page, keep: bool) -> bool:
    return page.fate in Fate.ANSWERABLE or (keep and page.fate in Fate.GUESSED)


def lack_of_effect(page: Page | None) -> str | None:
    """Why an answer about this page has not decided its fate."""
    if page is None:
        return "The address was not fetched."
    if page.fate not in Fate.ANSWERABLE:
        return f"The page was not judged by its topic ({Fate.WORDING[page.fate]})."
    if not page.answer or page.fate == Fate.KEPT:
        return None
    later = "The answer is stored, and the page enters when a run next ends, if your pipelines pass it then."
    if page.fate != Fate.DROPPED:
        return later
    reason = f" ({page.reason})" if page.reason else ""
    return f"A pipeline of yours dropped it{reason}. {later}"


def record_answers(ledger: Ledger, judge: Judge, answers: Mapping[int, bool]) -> dict[int, Standing]:
    """Store answers about judged pages, and give how those stood before. An answer that a page has is passed over.

    The verdict follows at once, unless a page to keep has never passed the later pipelines. The next revision
    admits such a page.
    """
    stored = pages_to_change(ledger, answers).values()
    pages = [page for page in stored if takes_answer(page, answers[page.id]) and page.answer != answers[page.id]]
    before = {page.id: Standing(page.answer, page.fate, page.score, page.topic) for page in pages}
    for page, content in zip(pages, read_contents(ledger.store, before), strict=True):
        page.answer, fate = answers[page.id], page.fate
        if not page.answer:
            fate, page.score, page.topic = Fate.REJECTED, 0.0, OUTLIER
        elif fate == Fate.KEPT:
            page.score = 1.0
        elif content.sample and content.packed_clean_text is not None:
            fate, page.score, page.topic = Fate.KEPT, 1.0, judge.best_topic(Sample.from_bytes(content.sample))
        elif fate in Fate.GUESSED:
            fate, page.reason, page.replica_of = Fate.OFF_TOPIC, None, None
        set_fate(ledger, page, fate)
        log_answer(ledger, page.id, answers[page.id])
    if any(was.answer not in (None, answers[id_]) for id_, was in before.items()):
        order_relearning(ledger)
    return before


def undo_answers(ledger: Ledger, before: Mapping[int, Standing]) -> None:
    """Put back what `record_answers` gave. A page that has since gone or been removed only loses the answer."""
    for page in pages_to_change(ledger, before).values():
        page.answer, fate = before[page.id].answer, page.fate.value
        if fate in Fate.ANSWERABLE:
            _, fate, page.score, page.topic = before[page.id]
        set_fate(ledger, page, Fate(fate))
    order_relearning(ledger)


class Review:
    """Each answer is stored at once, and changes which page is asked about next."""

    def __init__(self, store: Store) -> None:
        self._store, self._judge = store, available_judge(store)
        self._kept_before = store.counters().kept
        self._pool: dict[int, Sample] = {}
        self._asked: dict[int, Sample] = {}
        self._given: list[tuple[list[int], dict[int, Standing]]] = []

    def next_question(self) -> Question | None:
        """About the page that the judge is now least sure of."""
        if not self._pool:
            settle(self._store, self._judge)
            ids = (it.id for it in self._store.pages.least_sure(_POOL + len(self._asked)) if it.id not in self._asked)
            self._pool = {it.id: Sample.from_bytes(it.sample) for it in read_contents(self._store, ids) if it.sample}
        if not (scores := {id_: self._judge.judge(sample).score for id_, sample in self._pool.items()}):
            return None
        id_ = min(scores, key=lambda it: abs(scores[it] - 0.5))
        self._asked[id_] = self._pool.pop(id_)
        return self._question(id_, scores[id_])

    def _question(self, id_: int, score: float | None = None) -> Question | None:
        page, content = self._store.page_with_content(id_)
        return (page, content.clean_text, page.score if score is None else score) if page and content else None

    def answer(self, id_: int, relevant: bool) -> None:
        self._record({id_: relevant})
        self._judge.observe(self._asked[id_], answer=relevant)

    def undo(self) -> Question | None:
        """Take back the last answer, and give its question again. None if no answer is left."""
        if not self._given:
            return None
        ids, before = self._given.pop()
        transact(self._store, lambda ledger: undo_answers(ledger, before))
        settle(self._store, self._judge)
        return self._question(ids[0])

    def answer_all(self, by_address_key: Mapping[str, bool]) -> Answered:
        """Keep or drop these pages, and `finish`. An answer about a redirect is one about its target."""
        # A seed is known with a placeholder for its key, and any other page by the address that was linked to.
        hidden = {key: without_query_secrets(key) for key in by_address_key}
        ends = destinations(self._store, map(stable_id, {*hidden, *hidden.values()}))
        pages = self._store.pages.get_many(end.id for end in ends.values())
        answers, refused = {}, {}
        for key, keep in by_address_key.items():
            end = ends.get(stable_id(key)) or ends.get(stable_id(hidden[key]))
            page = self._meant(pages.get(end.id) if end else None, keep)
            if page and takes_answer(page, keep):
                answers[page.id] = keep
            else:
                refused[page.url if page else hidden[key]] = str(lack_of_effect(page))
        if answers:
            self._record(answers)
        elif refused:
            url, why = next(iter(refused.items()))
            raise InputError(
                f"None of these addresses is a page that the crawl judged. {url}: {why} "
                "`focused review --list` lists pages that you can answer for."
            )
        return self.finish(refused)

    def _meant(self, page: Page | None, keep: bool) -> Page | None:
        """An answer about a replica is about its first copy, unless it says that a differing text is no replica."""
        if not (page and page.replica_of and (first := self._store.pages.get(page.replica_of))):
            return page
        own, other = read_contents(self._store, [page.id, first.id])
        return page if keep and first.fate == Fate.KEPT and own.text != other.text else first

    def _record(self, answers: Mapping[int, bool]) -> None:
        before = transact(self._store, lambda ledger: record_answers(ledger, self._judge, answers))
        self._given.append((list(answers), before))

    def finish(self, refused: dict[str, str] | None = None) -> Answered:
        """Judge everything again. Warns of each answer that has no effect."""
        if self._given:
            rebuild(self._store, self._judge)
        pages = self._store.pages.get_many(id_ for ids, _ in self._given for id_ in ids).values()
        pending = {page.url: why for page in pages if (why := lack_of_effect(page))}
        without_effect = (refused or {}) | pending
        for url, why in without_effect.items():
            logger.warning("The answer about %s has no effect. %s", url, why)
        return Answered(len(pages) - len(pending), without_effect, self._kept_before, self._store.counters().kept)
