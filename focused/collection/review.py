"""The user's own verdicts."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from focused.archive import without_query_secrets
from focused.collection.controls import order_relearning
from focused.collection.editing import available_judge, rebuild
from focused.collection.judging import settle
from focused.documents import address_key
from focused.errors import InputError
from focused.escaping import without_passwords
from focused.frontier.learning import log_answer
from focused.frontier.ledger import Ledger, transact
from focused.relevance import OUTLIER, Judge, Sample
from focused.store import Fate, Page, Store, address_id, stable_id
from focused.topics import to_address

logger = logging.getLogger(__name__)

_POOL = 300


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
    if page is None or page.fate not in Fate.ANSWERABLE:
        return f"It takes no answer: {Fate.WORDING[page.fate] if page else 'not fetched'}."
    if not page.answer or page.fate == Fate.KEPT:
        return None
    dropped = f"A pipeline of yours dropped it{f' ({page.reason})' if page.reason else ''}. "
    return (
        f"{dropped * (page.fate == Fate.DROPPED)}The answer is stored, and the page enters when a run next ends, "
        "if your pipelines pass it then."
    )


def record_answers(ledger: Ledger, judge: Judge, answers: Mapping[int, bool]) -> dict[int, Standing]:
    """Store answers about judged pages, and give how those stood before. An answer that a page has is passed over.

    The verdict follows at once, unless a page to keep has never passed the later pipelines. The next revision
    admits such a page.
    """
    stored = ledger.store.pages.get_many(answers).values()
    pages = [page for page in stored if takes_answer(page, answers[page.id]) and page.answer != answers[page.id]]
    before = {}
    for page in pages:
        was = before[page.id] = Standing(page.answer, page.fate, page.score, page.topic)
        if not answers[page.id]:
            _change(ledger, page, Standing(False, Fate.REJECTED, 0.0, OUTLIER))
        elif page.fate == Fate.KEPT:
            _change(ledger, page, was._replace(answer=True, score=1.0))
        elif (
            (content := ledger.store.contents.get(page.id)) and content.sample and content.packed_clean_text is not None
        ):
            _change(ledger, page, Standing(True, Fate.KEPT, 1.0, judge.best_topic(Sample.from_bytes(content.sample))))
        elif page.fate in Fate.GUESSED:
            page.reason = page.replica_of = None
            _change(ledger, page, was._replace(answer=True, fate=Fate.OFF_TOPIC))
        else:
            _change(ledger, page, was._replace(answer=True))
        log_answer(ledger, page.id, answers[page.id])
    if any(was.answer not in (None, answers[id_]) for id_, was in before.items()):
        order_relearning(ledger)
    return before


def undo_answers(ledger: Ledger, before: Mapping[int, Standing]) -> None:
    """Put back what `record_answers` gave. A page that has since gone or been removed only loses the answer."""
    for page in ledger.store.pages.get_many(before).values():
        was = before[page.id]
        unanswered = Standing(was.answer, page.fate, page.score, page.topic)
        _change(ledger, page, was if page.fate in Fate.ANSWERABLE else unanswered)
    order_relearning(ledger)


def _change(ledger: Ledger, page: Page, to: Standing) -> None:
    if change := (to.fate == Fate.KEPT) - (page.fate == Fate.KEPT):
        ledger.count_kept(page.host, change)
        page.revise(ledger.now)
    page.answer, page.fate, page.score, page.topic = to.answer, Fate(to.fate), to.score, to.topic
    ledger.store.pages.save(page)


class Review:
    """Each answer is stored at once, and changes which page is asked about next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._judge = available_judge(store)
        self._kept_before = store.counters().kept
        self._pool: dict[int, tuple[Page, Sample]] = {}
        self._asked: dict[int, Sample] = {}
        self._given: list[tuple[list[int], dict[int, Standing]]] = []
        self._refused: dict[str, str] = {}

    def next_question(self) -> tuple[Page, str, float] | None:
        """The page that the judge is now least sure of, with its text and score."""
        if not self._pool:
            settle(self._store, self._judge)
            pages = [
                page for page in self._store.pages.least_sure(_POOL + len(self._asked)) if page.id not in self._asked
            ]
            for page, content in self._store.with_contents(pages):
                if content.sample:
                    self._pool[page.id] = page, Sample.from_bytes(content.sample)
        scores = {id_: self._judge.judge(sample).score for id_, (_, sample) in self._pool.items()}
        if not scores:
            return None
        page, sample = self._pool.pop(min(scores, key=lambda id_: abs(scores[id_] - 0.5)))
        self._asked[page.id] = sample
        return page, self._store.with_contents([page])[0][1].clean_text, scores[page.id]

    def answer(self, id_: int, relevant: bool) -> None:
        self._record({id_: relevant})
        self._judge.observe(self._asked[id_], answer=relevant)

    def answer_all(self, by_address_key: Mapping[str, bool]) -> Answered:
        """Keep or drop these pages, and `finish`."""
        known = self._store.addresses.get_many(map(stable_id, by_address_key))
        # A seed is known with a placeholder for its key, and any other page by the address that was linked to.
        keys = [key if stable_id(key) in known else without_query_secrets(key) for key in by_address_key]
        given = dict(zip(keys, by_address_key.values(), strict=True))
        pages = {key: self._page(stable_id(key), keep) for key, keep in given.items()}
        answers = {it.id: given[key] for key, it in pages.items() if it and takes_answer(it, given[key])}
        self._refused = {
            page.url if page else key: str(lack_of_effect(page))
            for key, page in pages.items()
            if page is None or page.id not in answers
        }
        if self._refused and not answers:
            url, why = next(iter(self._refused.items()))
            raise InputError(
                f"None of these addresses is a page that the crawl judged. {url}: {why} "
                "`focused review --list` names some."
            )
        if answers:
            self._record(answers)
        return self.finish()

    def _page(self, id_: int, keep: bool) -> Page | None:
        """An answer about a replica or a redirect is one about the page that stands for it.

        But to keep a replica whose first copy is kept already, and has another text, is to say that it is no replica.
        """
        address = self._store.addresses.get(id_)
        if address and address.redirects_to:
            id_ = address_id(address.redirects_to)
        page, content = self._store.page_with_content(id_)
        if not (page and content and page.replica_of):
            return page
        first, its_content = self._store.page_with_content(page.replica_of)
        is_its_own = keep and first and its_content and first.fate == Fate.KEPT and its_content.text != content.text
        return page if is_its_own else first

    def _record(self, answers: Mapping[int, bool]) -> None:
        before = transact(self._store, lambda ledger: record_answers(ledger, self._judge, answers))
        self._given.append((list(answers), before))

    def undo(self) -> tuple[Page, str, float] | None:
        """Take back the last answer, and give its question again. None if no answer is left."""
        if not self._given:
            return None
        ids, before = self._given.pop()
        transact(self._store, lambda ledger: undo_answers(ledger, before))
        settle(self._store, self._judge)
        ((page, content),) = self._store.with_contents(list(self._store.pages.get_many(ids).values()))
        return page, content.clean_text, page.score

    def finish(self) -> Answered:
        """Judge everything again. Warns of each answer that has no effect."""
        if self._given:
            rebuild(self._store, self._judge)
        pages = self._store.pages.get_many(id_ for ids, _ in self._given for id_ in ids).values()
        pending = {page.url: why for page in pages if (why := lack_of_effect(page))}
        for url, why in (self._refused | pending).items():
            logger.warning("The answer about %s has no effect. %s", url, why)
        kept = self._store.counters().kept
        return Answered(len(pages) - len(pending), self._refused | pending, self._kept_before, kept)
