"""Exchanges into the archive, and out of one."""

from dataclasses import replace
from datetime import UTC, datetime

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focused.engine import meta
from focused.engine.exchanges import exchange_of, response_of
from focused.engine.failures import Refused
from focused.engine.services import Component, Runtime


class ArchiveMiddleware(Component):
    """Copies each exchange before anything decodes it. The copy is written to the WARC file with the page's commit."""

    def process_response(self, request: Request, response: Response) -> Response:
        if meta.WIRE not in request.meta and self._runtime.recorder.downloading(request):
            request.meta[meta.WIRE] = exchange = exchange_of(request, response)
            if "cached" in response.flags and (stored_at := request.meta.get("cache_timestamp")):
                exchange.fetched_at = datetime.fromtimestamp(stored_at, UTC)
        return response


class ReplayMiddleware(Component):
    """With the `replay` argument, answers every request from the archives, so that none reaches the network."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        if runtime.crawl.replay is None:
            raise NotConfigured
        self._replay = runtime.crawl.replay

    async def process_request(self, request: Request) -> Response:
        exchange = await self._runtime.call(self._replay.get, request.url)
        if exchange is None:
            raise Refused("not in the archive")
        request.meta[meta.WIRE] = exchange = replace(exchange, url=request.url)
        return response_of(exchange)
