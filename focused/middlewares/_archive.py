"""Exchanges into the archive, and out of one."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focused.archive import Replay
from focused.engine import meta
from focused.engine.exchanges import Refused, exchange_of, response_of
from focused.engine.recorder import Recorder
from focused.engine.services import Component
from focused.engine.thread import CrawlThread
from focused.options import Options


@dataclass(eq=False)
class ArchiveMiddleware(Component):
    """Copies each exchange before anything decodes it. The copy is written to the WARC file with the page's commit."""

    _recorder: Recorder

    def process_response(self, request: Request, response: Response) -> Response:
        if meta.WIRE not in request.meta and self._recorder.downloading(request):
            request.meta[meta.WIRE] = exchange = exchange_of(request, response)
            if "cached" in response.flags and (stored_at := request.meta.get("cache_timestamp")):
                exchange.fetched_at = datetime.fromtimestamp(stored_at, UTC)
        return response


@dataclass(eq=False)
class ReplayMiddleware(Component):
    """With the `replay` argument, answers every request from the archives, so that none reaches the network."""

    _options: Options
    _replay: Replay
    _thread: CrawlThread

    def __post_init__(self) -> None:
        if not self._options.replay:
            raise NotConfigured

    async def process_request(self, request: Request) -> Response:
        exchange = await self._thread.call(self._replay.get, request.url)
        if exchange is None:
            raise Refused("not in the archive")
        request.meta[meta.WIRE] = exchange = replace(exchange, url=request.url)
        return response_of(exchange)
