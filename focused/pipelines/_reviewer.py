"""Has a language model review the pages that the scorer is least sure of."""

import asyncio
import heapq
import logging
import threading
from concurrent.futures import Future
from dataclasses import dataclass

from scrapy.exceptions import NotConfigured

from focused.collection.judging import samples_of, settle
from focused.documents import Document
from focused.engine.crawl import Crawl
from focused.engine.services import RunState
from focused.frontier.learning import log_answer
from focused.frontier.lease import FinishReason
from focused.frontier.ledger import Ledger, transact
from focused.frontier.page_rows import note_review
from focused.frontier.visit import Visit
from focused.pipelines.chain import WaitingPipeline
from focused.relevance import Review, Sample
from focused.store import Fate, Page

logger = logging.getLogger(__name__)

_AT_ONCE = 4
_POOL = 300
# Questions for each page fetched. Most are left for the end, when it is known which pages are doubtful.
_SHARE_WHILE_CRAWLING, _SHARE, _FEWEST = 0.15, 0.38, 8
# How far from 0.5 a score may be. Beyond the second, an answer that may be wrong could not turn the verdict.
_DOUBT_WHILE_CRAWLING, _DOUBT = 0.27, 0.4
_STOPPED = (None, FinishReason.SHUTDOWN, FinishReason.STOPPED, FinishReason.TIME_LIMIT, FinishReason.CRAWL_FAILED)


@dataclass(eq=False)
class ReviewerPipeline(WaitingPipeline):
    """Asks the `reviewer` about doubtful pages. It drops none: the scorer, which comes next, weighs the answers."""

    _crawl: Crawl
    _state: RunState

    def __post_init__(self) -> None:
        if self._crawl.reviewer is None:
            raise NotConfigured
        self._reviewer = self._crawl.reviewer
        self._asked, self._waiting = self._crawl.store.counters().reviewer_questions, 0

    async def process_page(self, visit: Visit) -> None:
        if not visit.is_new or self._waiting >= _AT_ONCE or self._questions_left(_SHARE_WHILE_CRAWLING) < 1:
            return
        await self._thread.call(self._steps.score, visit)
        assert visit.verdict and visit.analysis
        if visit.verdict.flaw or abs(visit.verdict.score - 0.5) > _DOUBT_WHILE_CRAWLING:
            return
        if self._waiting < _AT_ONCE and self._questions_left(_SHARE_WHILE_CRAWLING) >= 1:
            visit.review = await self._ask(visit.document_in_item(), may_stop=True)
        if visit.review and visit.review.answer is not None:
            await self._thread.call(self._crawl.judge.hear, visit.analysis.sample, visit.review.answer)

    async def before_the_last_verdicts(self) -> None:
        """Spends the questions that are left. Each answer changes which page is least sure."""
        if self._state.ended in _STOPPED or self._questions_left(_SHARE) < 1:
            return
        pool = await self._thread.call(self._doubtful_pages)
        logger.info("Asking the reviewer about the least sure pages.")
        while asked := await self._thread.call(self._least_sure, pool, min(self._questions_left(_SHARE), _AT_ONCE)):
            replies = await asyncio.gather(*(self._ask(document) for _, _, document in asked))
            for (page, sample, _), reply in zip(asked, replies, strict=True):
                if reply:
                    await self._thread.call(self._record, page, sample, reply)

    def _questions_left(self, share: float) -> int:
        allowed = min(max(int(share * self._crawl.spent), _FEWEST), self._crawl.options.reviewer_questions)
        return allowed - self._asked if self._reviewer.available else 0

    async def _ask(self, document: Document, may_stop: bool = False) -> Review | None:
        """In a thread that doesn't hold up the exit, however slow the model is."""
        reply = Future[Review | None]()

        def ask() -> None:
            try:
                reply.set_result(self._reviewer.ask(document))
            except Exception as error:
                reply.set_exception(error)

        self._asked, self._waiting = self._asked + 1, self._waiting + 1
        threading.Thread(target=ask, name="reviewer", daemon=True).start()
        waited = asyncio.wrap_future(reply)
        while not (waited.done() or (may_stop and self._state.is_stopping())):
            await asyncio.wait([waited], timeout=0.2)
        self._waiting -= 1
        result = waited.result() if waited.done() else None
        self._asked -= result is None
        return result

    def _doubtful_pages(self) -> list[tuple[Page, Sample]]:
        store, judge = self._crawl.store, self._crawl.judge
        settle(store, judge)
        pages = (page for batch in store.pages.batches([Fate.KEPT, Fate.WAITING, Fate.OFF_TOPIC]) for page in batch)
        unasked = (page for page in pages if page.answer is None and page.reviewer_answer is None and page.revisable)
        unsent = (page for page in unasked if page.waits or page.fate != Fate.KEPT)
        return list(samples_of(store, judge, heapq.nsmallest(_POOL, unsent, lambda page: abs(page.score - 0.5))))

    def _least_sure(self, pool: list[tuple[Page, Sample]], count: int) -> list[tuple[Page, Sample, Document]]:
        """Takes them out of the `pool`."""
        verdicts = ((self._crawl.judge.judge(sample), place) for place, (_, sample) in enumerate(pool) if count > 0)
        doubts = sorted((abs(verdict.score - 0.5), place) for verdict, place in verdicts if not verdict.flaw)
        places = sorted((place for doubt, place in doubts[:count] if doubt < _DOUBT), reverse=True)
        taken = [pool.pop(place) for place in places]
        contents = self._crawl.store.contents.get_many(page.id for page, _ in taken)
        return [(page, sample, page.document(contents[page.id].text)) for page, sample in taken]

    def _record(self, page: Page, sample: Sample, reply: Review) -> None:
        def save(ledger: Ledger) -> None:
            if current := ledger.store.pages.get(page.id):
                note_review(ledger, current, reply)
                ledger.store.pages.save(current)
                if reply.answer is not None:
                    log_answer(ledger, page.id, reply.answer, by_a_person=False)

        transact(self._crawl.store, save)
        if reply.answer is not None:
            self._crawl.judge.hear(sample, reply.answer)
