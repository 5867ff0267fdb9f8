"""What the components of one crawler share, and the base class that hands it to them."""

import asyncio
import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from focused.engine.crawl import Crawl, explained
from focused.engine.feeds import Feeds
from focused.engine.processes import Readers
from focused.engine.recorder import Recorder
from focused.engine.thread import CrawlThread
from focused.errors import FocusedError
from focused.frontier.lease import FinishReason
from focused.frontier.side_requests import SideRequests

logger = logging.getLogger(__name__)

visits_recorded = object()
"""A signal, sent after each commit with its `visits`."""

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_open: dict[Crawler, "Runtime"] = {}


class RunState:
    """Whether the run goes on, and how it has ended."""

    def __init__(self, crawler: Crawler, wake_the_scheduler: Callable[[], None]) -> None:
        self._crawler = crawler
        self._wake_the_scheduler = wake_the_scheduler
        self.scheduling: asyncio.Task[None] | None = None
        self.ended: FinishReason | None = None
        self.error: str | None = None
        self.closing = False
        self.writes_files = False
        """Whether the closing fell to this worker."""

    def is_stopping(self) -> bool:
        """Whether slow work on a page should be given up: after Ctrl-C, at the time limit, or after a failure."""
        return not self._crawler.engine.running or self.ended in (FinishReason.TIME_LIMIT, FinishReason.CRAWL_FAILED)

    def fail(self, error: Exception) -> None:
        """End the crawl. Nothing more is committed, so the next run fetches again what is in flight."""
        if self.error is None:
            if not isinstance(error, FocusedError | OSError):
                logger.error("The crawl can't go on.", exc_info=error)
            self.error, self.ended = explained(error), FinishReason.CRAWL_FAILED
            self._wake_the_scheduler()

    @contextmanager
    def failing_on_errors(self) -> Iterator[None]:
        """Scrapy only logs an error in a closing component, and the exit status must show it."""
        try:
            yield
        except Exception as error:
            self.fail(error)


class Runtime:
    """An open crawl, and the thread, processes and recorder that work on it. Only `thread` may use store and judge."""

    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        assert crawler.spider is not None
        self.crawler = crawler
        self.crawl = crawl
        self.options, self.steps, self.replay, self.guard = crawl.options, crawl.steps, crawl.replay, crawl.scope.guard
        self.feeds = Feeds(crawl.store, crawl.worker)
        self.recorder = Recorder(crawl, crawler.spider, self.feeds)
        self.state = RunState(crawler, self.recorder.news.set)
        self.readers = Readers(crawl.options.processes, self.state.is_stopping)
        self.side_requests = SideRequests(crawl.frontier, crawl.scope)
        self.thread = CrawlThread()
        # A page makes thousands of short-lived objects, which at Python's default would set off several collections.
        self._thresholds = gc.get_threshold()
        gc.set_threshold(max(self._thresholds[0], _OBJECTS_BETWEEN_COLLECTIONS))
        # A full collection stops the event loop too, and most of its time would go to the imported modules.
        gc.freeze()
        _open[crawler] = self

    @staticmethod
    def of(crawler: Crawler) -> "Runtime":
        """Raises NotConfigured for a spider that the add-on leaves alone."""
        if crawler not in _open:
            raise NotConfigured
        return _open[crawler]

    async def close(self) -> None:
        _open.pop(self.crawler, None)
        with suppress(OSError, FocusedError):
            await self.thread.call(self.crawl.close)
        self.thread.close()
        self.readers.close()
        gc.set_threshold(*self._thresholds)
        gc.unfreeze()


@dataclass(eq=False)
class Component:
    """A Scrapy component of a focused crawl. It switches itself off for other spiders.

    Each field, such as `_recorder`, is given the attribute of `Runtime` that it is named after. `others` fill the last.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler, *others: Any) -> Self:
        runtime = Runtime.of(crawler)
        named = fields(cls)[: len(fields(cls)) - len(others)]
        return cls(*(getattr(runtime, field.name[1:]) for field in named), *others)
