"""Runs a page's items through the pipelines, and notes on its `Visit` what comes of them."""

import asyncio
import numbers
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from itemadapter import is_item
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager

from focused.engine import scrapy_internals
from focused.engine.services import Component, RunState
from focused.engine.steps import Steps, new_item
from focused.engine.thread import CrawlThread
from focused.errors import FocusedError, InputError
from focused.frontier.visit import LONGEST_REASON, Visit
from focused.items import is_page_item
from focused.pipelines import stored_items
from focused.pipelines.stored_items import fields_of, give_verdict
from focused.store import Fate, Page

_FAILURES_THAT_END_THE_CRAWL = 20

Step = Callable[[Steps, Visit], Fate | None]


class NotKept(DropItem):
    """How a built-in pipeline drops a page."""

    def __init__(self, fate: Fate) -> None:
        super().__init__(Fate.WORDING[fate], log_level="DEBUG")
        self.fate = fate


class Passed(NamedTuple):
    """An item as it left the pipelines, with the exception that stopped it."""

    item: Any
    error: BaseException | None = None

    def item_or_raise(self) -> Any:
        if isinstance(self.error, NotKept):
            # Raised itself, it would hold Scrapy's frame and be held by it, with the page, until a collection.
            raise NotKept(self.error.fate)
        if isinstance(self.error, FocusedError | asyncio.CancelledError):
            raise DropItem(str(self.error), log_level="DEBUG")
        if self.error:
            raise self.error
        return self.item


in_hand: ContextVar[tuple[Visit | None, bool]] = ContextVar("in_hand", default=(None, False))
"""The page of the item in a pipeline, and whether the item stands for the whole page."""
being_reported: ContextVar[Passed | None] = ContextVar("to_report", default=None)


@dataclass(eq=False)
class PagePipeline(Component):
    """Takes one of the `Steps` with the items that stand for pages, and passes on all others."""

    step: ClassVar[Step]
    _steps: Steps
    _thread: CrawlThread

    async def process_item(self, item: Any) -> Any:
        visit, is_page = in_hand.get()
        if visit and is_page:
            visit.item = fields_of(item)
            if fate := await self._thread.call(type(self).step, self._steps, visit):
                raise NotKept(fate)
        return item


class WaitingPipeline(PagePipeline):
    """A built-in pipeline that waits for a service, and so works in the event loop."""

    async def process_page(self, visit: Visit) -> None:
        raise NotImplementedError

    async def before_the_last_verdicts(self) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class Chain(Component):
    """`pass_page` runs the pipelines, and `report` then tells Scrapy what came of the items."""

    _crawler: Crawler
    _steps: Steps
    _thread: CrawlThread
    _state: RunState
    _pipelines: list[Any]

    def __post_init__(self) -> None:
        pipelines = self._pipelines
        self._step_at = [getattr(type(it), "step", None) if isinstance(it, PagePipeline) else None for it in pipelines]
        # The project's own are called one at a time, so that an item is known as it was when one dropped it.
        self._own = {
            place: ItemPipelineManager(pipeline, crawler=self._crawler)
            for place, pipeline in enumerate(pipelines)
            if getattr(pipeline.process_item, "__func__", None) is not PagePipeline.process_item
        }
        self.waiting = {place: it for place, it in enumerate(pipelines) if isinstance(it, WaitingPipeline)}
        self._failures_in_a_row: Counter[int] = Counter()

    def place_of(self, *steps: object) -> int:
        """That of the first pipeline with one of the steps, or else 0."""
        return next((place for place, step in enumerate(self._step_at) if step in steps), 0)

    async def pass_page(self, visit: Visit, items: list[Any], first: int = 0) -> list[Passed]:
        """Decide on a page, from the pipeline at place `first` on. Gives the items that don't wait in the store."""
        try:
            return await self._pass_page(visit, items, first)
        except Exception as error:  # An item could not be read.
            visit.lose_to(error)
            return [Passed(item, error) for item in items]

    async def _pass_page(self, visit: Visit, items: list[Any], first: int) -> list[Passed]:
        if not visit.needs_verdict:
            if visit.fate not in (None, Fate.UNREADABLE, Fate.INDEX):
                return [Passed(item, NotKept(visit.fate)) for item in items]
            results = await self._pass_parts(None, items)
            visit.packed_items = stored_items.pack_roughly(visit, None, [it.item for it in results if not it.error])
            return results
        own = next(filter(is_page_item, items), None)
        parts, visit.has_item = [item for item in items if item is not own], own is not None
        passed = await self.pass_own_item(visit, (visit.item or new_item(visit)) if own is None else own, first, parts)
        own, results = (passed.item, [passed]) if visit.has_item else (None, [])
        packed = stored_items.pack(visit, own, parts)
        if visit.fate != Fate.KEPT or visit.before_pipelines or (parts and self._holds_back(visit, own, parts)):
            # What can't be stored can't be sent later, so its verdict is final.
            visit.packed_items, visit.revisable = packed or "", visit.revisable and packed is not None
            visit.added_fields = stored_items.added_fields(own, ())
            assert visit.fate is not None
            return [] if visit.fate == Fate.KEPT else results + [Passed(part, NotKept(visit.fate)) for part in parts]
        passed_parts = await self._pass_parts(visit, parts)
        if own is None:
            self._decide_by_parts(visit, passed_parts)
        results += passed_parts
        if visit.fate != Fate.KEPT:
            visit.packed_items = packed or ""
            return results
        parts = [it.item for it in passed_parts if not it.error]
        packed = stored_items.pack(visit, own, parts) if passed_parts else packed
        visit.doubtful &= packed is not None
        visit.packed_items = stored_items.pack_roughly(visit, own, parts) if packed is None else packed
        visit.added_fields = stored_items.added_fields(own, parts)
        return [it for it in results if it.error or not visit.doubtful]

    async def pass_own_item(
        self, visit: Visit, item: Any, first: int = 0, parts: Sequence[Any] | None = None
    ) -> Passed:
        """The item that stands for the page. Without `parts` it never waits. Only built-in steps see a stand-in."""
        original, token = item, in_hand.set((visit, True))
        drop: BaseException | None = None
        visit.item = item
        try:
            for place, steps in self._stages(first, visit.has_item):
                if steps:
                    if fate := await self._thread.call(self._take_steps, visit, steps):
                        drop = NotKept(fate)
                        break
                elif place in self.waiting and not (visit.has_item and place in self._own):
                    await self.waiting[place].process_page(visit)
                elif parts is not None and place > self.place_of(Steps.score) and self._holds_back(visit, item, parts):
                    break
                else:
                    item = await self._pass_own_pipeline(place, visit, item)
        except DropItem as dropped:
            drop = dropped
        except (Exception, asyncio.CancelledError) as error:
            self._fail_on(error)
            visit.lose_to(error)
            drop = error
        finally:
            in_hand.reset(token)
        if visit.fate is None:
            self._steps.decide(visit, *_fate_of(drop))
        for version in (original, item):
            with suppress(KeyError, AttributeError):
                del fields_of(version)["terms"]
        # Scrapy's signals hand the item to other code while the crawl's thread stores it.
        visit.item = dict(visit.item)
        return Passed(item, drop)

    def _stages(self, first: int, has_item: bool) -> list[tuple[int, list[Step]]]:
        """The places from `first` on. Built-in steps in a row are one stage, with one call to the crawl's thread."""
        stages: list[tuple[int, list[Step]]] = []
        for place, step in list(enumerate(self._step_at))[first:]:
            if place in self.waiting or (has_item and place in self._own):
                stages.append((place, []))
            elif step and stages and stages[-1][1]:
                stages[-1][1].append(step)
            elif step:
                stages.append((place, [step]))
        return stages

    def _take_steps(self, visit: Visit, steps: list[Step]) -> Fate | None:
        return next(filter(None, (step(self._steps, visit) for step in steps)), None)

    def _holds_back(self, visit: Visit, own: Any, parts: Sequence[Any]) -> bool:
        """A page that the scorer keeps in doubt passes none of the project's later pipelines before the closing."""
        if self._own and visit.doubtful and visit.is_new and visit.verdict and visit.verdict.kept:
            visit.before_pipelines = stored_items.pack(visit, own, parts) is not None
        return visit.before_pipelines

    async def _pass_own_pipeline(self, place: int, visit: Visit, item: Any) -> Any:
        name = type(self._pipelines[place]).__name__
        try:
            item = await self._own[place].process_item_async(item)
        except DropItem as drop:
            self._failures_in_a_row[place], score = 0, _checked_score(item, name)
            # A person's "keep" overrules a scorer. A pipeline that drops a page with a high score has another reason.
            if isinstance(drop, NotKept) or not visit.answer or (score or 0) >= Page.RELEVANT_FROM:
                raise
            fields_of(item)["score"] = 1.0
        except Exception as error:
            # A pipeline whose service is down would use up the budget for nothing.
            self._failures_in_a_row[place] += not visit.lease.previous or visit.lease.previous.fate == Fate.WAITING
            if self._failures_in_a_row[place] >= _FAILURES_THAT_END_THE_CRAWL:
                raise FocusedError(
                    f"{name} failed on {_FAILURES_THAT_END_THE_CRAWL} pages in a row, last with {error!r:.200}. "
                    "The same command resumes, and sends those pages again."
                ) from error
            raise
        self._failures_in_a_row[place] = 0
        if not is_item(item):
            raise InputError(f"{name}.process_item gave {item!r:.80}. It must return the item or raise DropItem.")
        _checked_score(item, name)
        visit.item = fields_of(item)
        return item

    async def _pass_parts(self, visit: Visit | None, parts: list[Any]) -> list[Passed]:
        async def pass_part(item: Any) -> Passed:
            in_hand.set((visit, False))
            if visit and visit.verdict:
                give_verdict(item, visit.score, visit.topic)
            try:
                for pipeline in self._own.values():
                    item = await pipeline.process_item_async(item)
            except (Exception, asyncio.CancelledError) as error:
                self._fail_on(error)
                return Passed(item, error)
            return Passed(item)

        results, at_once = [], self._crawler.settings.getint("CONCURRENT_ITEMS")
        for start in range(0, len(parts), at_once):
            results += await asyncio.gather(*map(pass_part, parts[start : start + at_once]))
        return results

    def _decide_by_parts(self, visit: Visit, parts: list[Passed]) -> None:
        """A page without an item of its own shares the fate of its best part, and its score if a pipeline gave one."""
        options = self._steps.options
        if not parts:
            if not (options.own_links and options.built_in_scorer):
                visit.fate, visit.reason = Fate.DROPPED, "the spider made no item of it"
                visit.score *= options.built_in_scorer
            return
        best = max(parts, key=lambda it: (not it.error, not isinstance(it.error, DropItem), _score_of(it.item) or 0))
        if best.error is None or isinstance(best.error, DropItem):
            visit.fate, visit.reason = _fate_of(best.error)
        else:
            visit.lose_to(best.error)
        score = _score_of(best.item)
        if not options.built_in_scorer or score not in (None, visit.score):
            visit.score, visit.revisable = float(not best.error if score is None else score), False

    def _fail_on(self, error: BaseException) -> None:
        """An exception loses one page. A fault of the store or of the set-up would lose all, so it ends the crawl."""
        if isinstance(error, FocusedError):
            self._state.fail(error)

    async def report(self, results: Sequence[Passed], response: Response | None = None) -> None:
        """Have Scrapy log and signal what came of the items, which sends the kept ones to the feeds."""
        for passed in results:
            if passed.error or not self._state.error:
                token = being_reported.set(passed)
                await scrapy_internals.send_item(self._crawler, passed.item, response)
                being_reported.reset(token)


def _fate_of(drop: BaseException | None) -> tuple[Fate, str | None]:
    if drop is None:
        return Fate.KEPT, None
    return (drop.fate, None) if isinstance(drop, NotKept) else (Fate.DROPPED, str(drop)[:LONGEST_REASON] or None)


def _score_of(item: Any) -> float | None:
    """None also for a part whose `score` is a project's own field, such as a product's rating."""
    score = fields_of(item).get("score") if is_item(item) else None
    return float(score) if isinstance(score, numbers.Real) and 0 <= float(score) <= 1 else None


def _checked_score(item: Any, pipeline: str) -> float | None:
    given, score = fields_of(item).get("score"), _score_of(item)
    if score is None and given is not None:
        raise InputError(
            f'{pipeline} left item["score"] = {given!r:.80}. A score is a number from 0 to 1. The same command resumes.'
        )
    return score
