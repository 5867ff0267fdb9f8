"""One exchange on the browser's behalf: in its host's turn, through Scrapy's downloader."""

import asyncio
import time
from dataclasses import replace
from weakref import WeakValueDictionary

from scrapy import Request, signals
from scrapy.http import Response

from focused.engine.exchanges import classified, exchange_of
from focused.engine.meta import TAKEN_OVER
from focused.engine.services import Runtime
from focused.frontier.lease import Lease
from focused.frontier.side_requests import SideRequests, Turn
from focused.frontier.visit import Visit
from focused.middlewares.browser._cache import ScriptCache

_WIRE = "focused_side_exchange"
_LONGEST_DOWNLOAD = 20.0


class Downloads:
    """Shared by all the pages that a worker renders."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.rules = SideRequests(runtime.crawl.frontier, runtime.crawl.scope)
        self.scripts = ScriptCache()
        self._timeout = min(
            runtime.crawler.settings.getfloat("DOWNLOAD_TIMEOUT") or _LONGEST_DOWNLOAD, _LONGEST_DOWNLOAD
        )
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._under_way: set[asyncio.Task[tuple[Visit, Response | None]]] = set()
        runtime.crawler.signals.connect(self._downloaded, signals.response_downloaded)

    def lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def exchange(self, request: Request, lease: Lease, deadline: float) -> tuple[Visit, Response | None]:
        """The response is None if it failed. Raises Closed."""
        turn = await self._turn(lease.address.host, deadline)
        # What a server answers, a 429 above all, is recorded even if the page no longer waits for it.
        task = asyncio.ensure_future(self._download(request, lease, turn))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)
        return await asyncio.shield(task)

    async def _turn(self, site: str, deadline: float) -> Turn:
        while True:
            turn = await self.runtime.call(self.rules.reserve, site, deadline - time.monotonic())
            await asyncio.sleep(turn.wait if isinstance(turn, Turn) else turn)
            if isinstance(turn, Turn) and (not turn.wait or await self.runtime.call(self.rules.stands, turn)):
                return turn

    async def _download(self, request: Request, lease: Lease, turn: Turn) -> tuple[Visit, Response | None]:
        crawler, started, response = self.runtime.crawler, time.monotonic(), None
        request.meta.update({**TAKEN_OVER, "download_timeout": self._timeout, "download_slot": turn.site, _WIRE: None})
        try:
            response = await crawler.engine.download_async(request)
        except Exception as error:
            download = Visit(lease, *classified(error, request.meta[_WIRE] is not None))
        else:
            # One broken script says nothing about its host, so only 429 and 503 count against it.
            download = Visit.answered(lease, request.meta[_WIRE] or exchange_of(request, response))
            crawler.stats.inc_value("focused/browser/requests")
        await self.runtime.call(self.rules.record, turn, lease, replace(download, seconds=time.monotonic() - started))
        return download, response

    def _downloaded(self, response: Response, request: Request) -> None:
        """The archive wants the body before it is decoded."""
        if _WIRE in request.meta:
            request.meta[_WIRE] = exchange_of(request, response)
