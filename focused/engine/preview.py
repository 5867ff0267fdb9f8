"""For `scrapy parse`, `check` and `fetch`: pages are read and scored as in a crawl, and nothing is stored.

The crawl that this needs lies in a temporary folder. Scrapy's own scheduler, redirects and robots.txt apply.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager

from focused.documents import Document, host_of, normalise
from focused.engine import meta
from focused.engine.components import Components
from focused.engine.crawl import Crawl
from focused.engine.exchanges import NotForTheSpider
from focused.engine.recorder import Flight
from focused.engine.services import Runtime
from focused.frontier.lease import Lease
from focused.frontier.scope import site_of
from focused.frontier.visit import Visit
from focused.items import is_page_item
from focused.middlewares import ReadMiddleware, SpiderOutputMiddleware
from focused.options import Options
from focused.pipelines.processor import ItemProcessor
from focused.store import Address, address_id


def open_preview(crawler: Crawler, options: Options, components: Components) -> None:
    settings, folder = crawler.settings, TemporaryDirectory(prefix="focused-")
    harmless = replace(options, out=Path(folder.name), store=None, crawl=None, search=[], reviewer=None, own_links=True)
    runtime = Runtime(crawler, Crawl(harmless))
    for reader in components.enabled(ReadMiddleware):
        previewer = type(reader.__name__, (_PreviewReader, reader), {})
        settings.replace_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", reader, previewer)
    for sender in components.enabled(SpiderOutputMiddleware):
        settings.set_in_component_priority_dict("SPIDER_MIDDLEWARES", sender, None)
    settings.set("ITEM_PROCESSOR", _PreviewProcessor, "addon")

    async def close() -> None:
        await runtime.close()
        folder.cleanup()

    crawler.signals.connect(close, signals.spider_closed, weak=False)


class _PreviewReader(ReadMiddleware):
    def process_request(self, request: Request) -> None:
        """The user named these addresses, so the guard trusts them as it does seeds."""
        if request.meta.get("is_start_request") and (url := normalise(request.url)):
            self._crawl.scope.guard.trusted_hosts |= {host_of(url)}

    async def process_response(self, request: Request, response: Response) -> Response:
        if url := normalise(request.url):
            request.meta[meta.LEASE] = lease = Lease(id(request), Address(address_id(url), url, site_of(url)))
            request.meta[meta.LINKS] = []
            self._recorder.depart(Flight(lease, request, {}))
            with suppress(NotForTheSpider):
                return await super().process_response(request, response)
        return response


class _PreviewProcessor(ItemProcessor):
    async def process_item_async(self, item: Any) -> Any:
        if is_page_item(item) and (url := normalise(item["url"])):
            visit = Visit(Lease(0, Address(address_id(url), url, site_of(url))), document=Document(url))
            self.wait_for(passing := asyncio.ensure_future(self.chain.pass_own_item(visit, item)))
            return (await passing).item_or_raise()
        return await super().process_item_async(item)

    async def close_spider_async(self) -> None:
        await asyncio.gather(*self._unfinished)
        await ItemPipelineManager.close_spider_async(self)
