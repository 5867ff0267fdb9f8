"""Runs the item pipelines, and notes what comes of each item."""

import asyncio
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from itemadapter import is_item
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from focused.collection import outputs, revision, sites
from focused.engine import scrapy_internals
from focused.engine.services import Runtime
from focused.errors import FocusedError, InputError
from focused.frontier.lease import FinishReason
from focused.frontier.outcome import Decision
from focused.pipelines._filter import DictionaryFilterPipeline
from focused.pipelines._scorers import ScorerPipeline
from focused.pipelines.context import NotKept, PageContext, PagePipeline, Passage, current_passage, fields_of, recall
from focused.pipelines.decisions import checked_score, page_decision, part_decision
from focused.store import Fate, Page

_FAILURES_THAT_END_THE_CRAWL = 20


class ItemProcessor(ItemPipelineManager):
    """The crawl's ITEM_PROCESSOR. It calls the pipelines as Scrapy's own does, and adds three things:

    - Whoever `expect`s an item gets the `Decision` on it.
    - The working field `terms` is removed before a feed or the log sees the item.
    - Before the pipelines close, the pages that the closing newly keeps pass through them, and so do those that an
      earlier run lost to a pipeline's exception.
    """

    def __init__(self, *pipelines: Any, crawler: Crawler) -> None:
        super().__init__(*pipelines, crawler=crawler)
        self._runtime = Runtime.of(crawler)
        self._pipelines = [pipeline for pipeline in pipelines if hasattr(pipeline, "process_item")]
        # One at a time, so that an item is known as it was when a pipeline dropped it.
        self._stages = [ItemPipelineManager(pipeline, crawler=crawler) for pipeline in self._pipelines]
        self._expected: defaultdict[int, deque[Passage]] = defaultdict(deque)
        self._failures_in_a_row: Counter[int] = Counter()
        self._unfinished: set[asyncio.Future[Any]] = set()

    @classmethod
    def of(cls, runtime: Runtime) -> Self:
        processor = scrapy_internals.item_processor(runtime.crawler)
        assert isinstance(processor, cls)
        return processor

    def expect(self, item: Any, page: PageContext | None, **about: Any) -> Passage:
        """Announce an item that Scrapy is about to process. `about` has further fields of `Passage`."""
        self._expected[id(item)].append(passage := Passage(page, **about))
        return passage

    def wait_for(self, work: asyncio.Future[Any]) -> None:
        """The closing must not begin before `work` is done."""
        self._unfinished.add(work)
        work.add_done_callback(self._unfinished.discard)

    async def process_item_async(self, item: Any) -> Any:
        passage = self._take_passage(item)
        current_passage.set(passage)
        if passage is None:
            return await super().process_item_async(item)
        first, score = item, None
        try:
            if passage.verdict:
                _pass_on_verdict(passage.verdict, passage.page, item)
            for place, pipeline in list(enumerate(self._pipelines))[passage.first_pipeline :]:
                try:
                    item = await self._pass_stage(place, item, passage)
                finally:
                    score = _score_of(item, pipeline, passage)
            passage.decision.set_result(self._decision(item, score, None, passage))
        except DropItem as drop:
            passage.decision.set_result(self._decision(item, score, drop, passage))
            if isinstance(drop, NotKept):
                # Scrapy's frame and the traceback hold each other, and with that the page, until a collection.
                asyncio.get_running_loop().call_soon(drop.with_traceback, None)
            raise
        except Exception as error:
            passage.decision.set_result(self._failure(error, passage.page))
            if isinstance(error, FocusedError):
                raise DropItem(str(error), log_level="DEBUG") from error
            raise
        finally:
            if not passage.decision.done():  # It was cancelled, or the item could not be read. Its page must land.
                passage.decision.set_result(self._failure(sys.exception() or RuntimeError(), passage.page))
            for version in (first, item) if passage.is_page else ():
                with suppress(KeyError, AttributeError):
                    del fields_of(version)["terms"]
        return item

    async def _pass_stage(self, place: int, item: Any, passage: Passage) -> Any:
        pipeline = self._pipelines[place]
        if not (passage.is_page and passage.page):
            return await self._stages[place].process_item_async(item)
        try:
            item = await self._stages[place].process_item_async(item)
        except DropItem as drop:
            self._failures_in_a_row[place] = 0
            if not _is_overruled(drop, fields_of(item), passage.page):
                raise
            fields_of(item)["score"] = 1.0
        except Exception as error:
            self._count_failure(place, error, passage.page)
            raise
        self._failures_in_a_row[place] = 0
        if not is_item(item):
            name = type(pipeline).__name__
            raise InputError(f"{name}.process_item gave {item!r:.80}. It must return the item or raise DropItem.")
        return item

    def _count_failure(self, place: int, error: Exception, page: PageContext) -> None:
        """A pipeline whose service is down would use up the budget for nothing."""
        self._failures_in_a_row[place] += page.is_new
        if self._failures_in_a_row[place] >= _FAILURES_THAT_END_THE_CRAWL:
            name = type(self._pipelines[place]).__name__
            raise FocusedError(
                f"{name} failed on {_FAILURES_THAT_END_THE_CRAWL} pages in a row, last with {error!r:.200}. "
                "The same command resumes, and sends those pages again."
            ) from error

    async def judge(self, item: Mapping[str, Any], page: PageContext, first_pipeline: int = 0) -> Decision:
        """Judge a page that the spider made no item of. Only the built-in pipelines see its stand-in."""
        fields, drop = dict(item), None
        try:
            for pipeline in self._pipelines[first_pipeline:]:
                if isinstance(pipeline, PagePipeline):
                    await pipeline.process_page(fields, page)
        except DropItem as dropped:
            drop = dropped
        except Exception as error:
            return replace(self._failure(error, page), has_item=False)
        return replace(page_decision(fields, drop, page, self._runtime.options), has_item=False)

    def _take_passage(self, item: Any) -> Passage | None:
        waiting = self._expected.pop(id(item), None)
        if waiting and len(waiting) > 1:
            self._expected[id(item)] = waiting
        return waiting.popleft() if waiting else None

    def _decision(self, item: Any, score: float | None, drop: DropItem | None, passage: Passage) -> Decision:
        if passage.is_page and passage.page:
            return page_decision(fields_of(item), drop, passage.page, self._runtime.options)
        return part_decision(score, drop)

    def _failure(self, error: BaseException, page: PageContext | None) -> Decision:
        """An exception loses one page. A fault of the store or of the set-up would lose all, so it ends the crawl."""
        if isinstance(error, FocusedError):
            self._runtime.fail(error)
        return Decision.lost_to(error, page.document if page else None)

    async def close_spider_async(self) -> None:
        runtime, crawl, started = self._runtime, self._runtime.crawl, time.monotonic()
        with runtime.failing_on_errors():
            await asyncio.gather(*self._unfinished)
            await runtime.drain()
            if not runtime.error and await runtime.call(crawl.leave, runtime.ended or FinishReason.SHUTDOWN):
                await self._send_all_stored(await runtime.call(revision.lost_pages, crawl.store, crawl.opened_at))
                await self._send_all_stored(await runtime.call(crawl.revise))
                await runtime.call(sites.tidy_sites, crawl.store, crawl.options)
                await runtime.call(outputs.write_pages, crawl.store)
                runtime.writes_files = True
        try:
            await super().close_spider_async()
        finally:
            with runtime.failing_on_errors():
                if runtime.writes_files and not runtime.error:
                    await runtime.call(outputs.write_report_file, crawl.store)
            runtime.crawler.stats.set_value("focused/closing_seconds", round(time.monotonic() - started, 2))

    async def _send_all_stored(self, ids: list[int]) -> None:
        runtime, at_once = self._runtime, self._runtime.crawler.settings.getint("CONCURRENT_REQUESTS")
        for start in range(0, len(ids), at_once):
            decisions = await asyncio.gather(*map(self._send_stored, ids[start : start + at_once]))
            if runtime.error:
                return
            await runtime.call(revision.admit, runtime.crawl.store, decisions)

    async def _send_stored(self, id_: int) -> tuple[Page, Decision]:
        """The page's item goes on from the built-in pipeline that dropped it, or else starts again."""
        runtime = self._runtime
        page, context, item = await runtime.call(recall, runtime.crawl.store, id_)
        kinds = (ScorerPipeline, DictionaryFilterPipeline) if page.fate == Fate.NO_TERMS else ScorerPipeline
        places = (place for place, pipeline in enumerate(self._pipelines) if isinstance(pipeline, kinds))
        first = next(places, 0) if page.fate in Fate.JUDGED else 0
        if not page.has_item:
            return page, await self.judge(item, context, first)
        passage = self.expect(item, context, is_page=True, first_pipeline=first)
        await scrapy_internals.send_item(runtime.crawler, item)
        return page, await passage.decision


def _pass_on_verdict(verdict: Decision, page: PageContext | None, item: Any) -> None:
    """A part is dropped with its page, and otherwise gets the page's score and topic if it has such fields."""
    if verdict.fate != Fate.KEPT:
        raise NotKept(verdict.fate)
    if page and page.verdict and is_item(item):
        for name, value in (("score", verdict.score), ("topic", verdict.topic)):
            with suppress(KeyError, AttributeError):
                fields_of(item)[name] = value


def _is_overruled(drop: DropItem, item: Mapping[str, Any], page: PageContext) -> bool:
    """A person's "keep" overrules a scorer. A pipeline that drops a page with a high score has another reason."""
    return bool(page.answer) and not isinstance(drop, NotKept) and (item.get("score") or 0) < Page.RELEVANT_FROM


def _score_of(item: Any, pipeline: object, passage: Passage) -> float | None:
    """A part's `score` may be a project's own field, such as a product's rating, and then counts for nothing."""
    try:
        return checked_score(fields_of(item), pipeline) if is_item(item) else None
    except InputError:
        if passage.is_page:
            raise
        return None
