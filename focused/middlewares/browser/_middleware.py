"""Puts a page's DOM in the place of its body, before anything reads it."""

import asyncio
import logging

from scrapy import Request, signals
from scrapy.http import HtmlResponse, Response

from focused.documents import Document, decode, may_be_isolated, parse_or_reason
from focused.engine.exchanges import NotForTheSpider
from focused.engine.services import RunComponent, Runtime
from focused.escaping import printable
from focused.middlewares.browser._chromium import Chromium, NoBrowser
from focused.middlewares.browser._downloads import Downloads
from focused.middlewares.browser._fetching import Fetching, header
from focused.middlewares.browser._launch import RenderPolicy, script_seconds
from focused.middlewares.browser._rendering import NotRendered, Rendered, Renderer
from focused.store import Address, Kind

logger = logging.getLogger(__name__)

_PAGES_AT_ONCE = 4
_DOM_TYPE = "text/html; charset=utf-8"


class RenderMiddleware(RunComponent):
    """Scrapy has fetched the page, once, and the browser is given those bytes."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        settings = runtime.crawler.settings
        self._choice = RenderPolicy(settings)
        self._chromium = Chromium(settings)
        self._downloads = Downloads(runtime)
        self._renderer = Renderer(
            script_seconds(settings), settings.getint("DOWNLOAD_MAXSIZE"), runtime.state.is_stopping
        )
        self._tabs = asyncio.Semaphore(_PAGES_AT_ONCE)
        runtime.crawler.signals.connect(self._chromium.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        lease, stats = self._runtime.recorder.downloading(request), self._runtime.crawler.stats
        if lease is None or lease.capture_url or lease.address.kind != Kind.PAGE or not 200 <= response.status < 300:
            return response
        address = lease.address
        if not await self._wanted(address.url, response):
            return response
        try:
            rendered = await self._render(request, response, address)
        except Exception as error:
            if self._runtime.state.is_stopping():
                # Judged now, it would stay an empty shell for good. The next run fetches it again.
                raise NotForTheSpider from None
            stats.inc_value("focused/browser/failed")
            if not isinstance(error, NoBrowser):
                reason = printable(str(error).partition("\n")[0][:200]) or type(error).__name__
                logger.warning("Could not render %s: %s. It is judged as it arrived.", address.url, reason)
            return response
        if rendered.empty_because:
            logger.warning("%s stays empty in the browser. %s.", address.url, printable(rendered.empty_because))
        stats.inc_value("focused/browser/rendered")
        headers = response.headers.copy()
        headers["Content-Type"] = _DOM_TYPE
        headers.pop("Content-Length", None)
        flags = [*response.flags, "rendered"]
        return response.replace(cls=HtmlResponse, headers=headers, body=rendered.html, encoding="utf-8", flags=flags)

    async def _wanted(self, url: str, response: Response) -> bool:
        always, body = self._choice.always(url), response.body
        # A page without scripts looks the same in a browser.
        if not (always or self._choice.shells) or b"<script" not in body.lower() or may_be_isolated(body):
            return False
        page = url, body, header(response, "Content-Type") or None
        document = await self._runtime.readers.parse(*page)
        document = document or await self._runtime.call(parse_or_reason, *page)
        return isinstance(document, Document) and document.kind == "html" and (always or document.empty_shell)

    async def _render(self, request: Request, response: Response, address: Address) -> Rendered:
        call, rules = self._runtime.call, self._downloads.rules
        # Chromium gets the text as the crawl reads it, and doesn't guess the encoding in its own way.
        sent = header(response, "Content-Type")
        text, _ = await call(decode, response.body, sent)
        kind = "application/xhtml+xml; charset=utf-8" if "xhtml" in sent.lower() else _DOM_TYPE
        await call(rules.page_arrived, address.host)
        try:
            async with self._tabs:
                if self._runtime.state.is_stopping():
                    raise NotRendered("the crawl is stopping")
                async with self._chromium.context() as context:
                    fetching = Fetching(self._downloads, request, address.url)
                    return await self._renderer.render(context, fetching, address.url, text.encode(), kind)
        finally:
            await call(rules.page_rendered, address.host)
