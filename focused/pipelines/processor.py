"""The crawl's ITEM_PROCESSOR."""

import asyncio
import time
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.pipelines import ItemPipelineManager

from focused.engine import scrapy_internals
from focused.engine.services import Runtime
from focused.pipelines.chain import Chain, being_reported
from focused.pipelines.closing import Closing


class ItemProcessor(ItemPipelineManager):
    """Its `chain` runs the pipelines for a page's items, and its closing comes before the pipelines close."""

    def __init__(self, *pipelines: Any, crawler: Crawler) -> None:
        super().__init__(*pipelines, crawler=crawler)
        self._state, self._stats = Runtime.of(crawler).state, crawler.stats
        self.chain = Chain.from_crawler(crawler, [it for it in pipelines if hasattr(it, "process_item")])
        self._closing = Closing.from_crawler(crawler, self.chain)
        self._unfinished: set[asyncio.Future[Any]] = set()

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        processor = scrapy_internals.item_processor(crawler)
        assert isinstance(processor, cls)
        return processor

    def wait_for(self, work: asyncio.Future[Any]) -> None:
        """The closing must not begin before `work` is done."""
        self._unfinished.add(work)
        work.add_done_callback(self._unfinished.discard)

    async def process_item_async(self, item: Any) -> Any:
        """Scrapy calls it for what the chain reports, and for items that come from no page, such as an errback's."""
        passed = being_reported.get()
        return passed.item_or_raise() if passed and passed.item is item else await super().process_item_async(item)

    async def close_spider_async(self) -> None:
        started = time.monotonic()
        with self._state.failing_on_errors():
            await asyncio.gather(*self._unfinished)
            await self._closing.before_the_pipelines_close()
        try:
            await super().close_spider_async()
        finally:
            with self._state.failing_on_errors():
                await self._closing.after_the_pipelines_close()
            self._stats.set_value("focused/closing_seconds", round(time.monotonic() - started, 2))
