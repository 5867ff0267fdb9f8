"""Puts a page's DOM in the place of its body, before anything reads it."""

import asyncio
import logging
from dataclasses import dataclass

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from focused.documents import Document, decode, may_be_isolated, parse_or_reason
from focused.engine.exchanges import NotForTheSpider
from focused.engine.processes import Readers
from focused.engine.recorder import Recorder
from focused.engine.services import Component, RunState
from focused.engine.thread import CrawlThread
from focused.escaping import printable
from focused.frontier.side_requests import SideRequests
from focused.middlewares.browser._chromium import Chromium
from focused.middlewares.browser._fetching import Downloads, Fetching
from focused.middlewares.browser._settings import RenderPolicy
from focused.middlewares.browser._tab import Tab
from focused.options import Options
from focused.store import Address, Kind

logger = logging.getLogger(__name__)

_PAGES_AT_ONCE = 4
_DOM_TYPE = "text/html; charset=utf-8"


@dataclass(eq=False)
class RenderMiddleware(Component):
    """Scrapy has fetched the page, once, and the browser is given those bytes."""

    _crawler: Crawler
    _options: Options
    _recorder: Recorder
    _state: RunState
    _readers: Readers
    _thread: CrawlThread
    _side_requests: SideRequests

    def __post_init__(self) -> None:
        self._policy, self._chromium = RenderPolicy(self._crawler.settings), Chromium(self._crawler.settings)
        self._downloads = Downloads(self._crawler, self._options, self._thread, self._side_requests)
        self._tabs = asyncio.Semaphore(_PAGES_AT_ONCE)
        self._crawler.signals.connect(self._chromium.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = self._recorder.downloading(request)
        if lease is None or lease.capture_url or lease.address.kind != Kind.PAGE or not 200 <= response.status < 300:
            return response
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        if not await self._wanted(lease.address.url, response.body, content_type):
            return response
        try:
            html = await self._render(request, lease.address, response.body, content_type)
        except Exception as error:
            if self._state.is_stopping():
                # Judged now, it would stay an empty shell for good. The next run fetches it again.
                raise NotForTheSpider from None
            self._crawler.stats.inc_value("focused/browser/failed")
            if not self._chromium.cannot_start:
                reason = printable(str(error).partition("\n")[0][:200]) or type(error).__name__
                logger.warning("Could not render %s: %s. It is judged as it arrived.", lease.address.url, reason)
            return response
        self._crawler.stats.inc_value("focused/browser/rendered")
        dom = response.replace(cls=HtmlResponse, body=html, encoding="utf-8", flags=[*response.flags, "rendered"])
        dom.headers["Content-Type"] = _DOM_TYPE
        dom.headers.pop("Content-Length", None)
        return dom

    async def _wanted(self, url: str, body: bytes, content_type: str) -> bool:
        always = self._policy.always(url)
        # A page without scripts looks the same in a browser.
        if not (always or self._policy.shells) or b"<script" not in body.lower() or may_be_isolated(body):
            return False
        page = url, body, content_type or None
        document = await self._readers.parse(*page) or await self._thread.call(parse_or_reason, *page)
        return isinstance(document, Document) and document.kind == "html" and (always or document.empty_shell)

    async def _render(self, request: Request, address: Address, body: bytes, content_type: str) -> bytes:
        # Chromium gets the text as the crawl reads it, and doesn't guess the encoding in its own way.
        text, _ = await self._thread.call(decode, body, content_type)
        kind = "application/xhtml+xml; charset=utf-8" if "xhtml" in content_type.lower() else _DOM_TYPE
        await self._thread.call(self._side_requests.page_arrived, address.host)
        try:
            async with self._tabs:
                if self._state.is_stopping():
                    raise NotForTheSpider
                async with self._chromium.context() as context:
                    fetching = Fetching(self._downloads, request, address.url)
                    tab = Tab(fetching, address.url, text.encode(), kind, self._policy.script_seconds)
                    limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
                    return await tab.render(context, limit, self._state.is_stopping)
        finally:
            await self._thread.call(self._side_requests.page_rendered, address.host)
