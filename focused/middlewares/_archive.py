"""Exchanges into the archive, and out of a replayed one or a web archive."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focused.archive import Memento, Replay, original_headers
from focused.engine import meta
from focused.engine.exchanges import Refused, exchange_of, response_of
from focused.engine.recorder import Recorder
from focused.engine.services import Component
from focused.engine.thread import CrawlThread
from focused.options import Options

_SECONDS_AFTER_A_429 = 60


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


@dataclass(eq=False)
class WaybackMiddleware(Component):
    """With the `wayback` argument, turns a capture into the response that the original address once gave.

    Middlewares with a lower number, and the spider, get a response with the original address and headers. Its
    `request.url` is the address in the archive. With `at`, no other request may pass, so none reaches a live site.
    """

    _recorder: Recorder
    _options: Options

    def __post_init__(self) -> None:
        if not self._options.wayback:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        lease = self._recorder.downloading(request)
        if self._options.at and not (lease and lease.capture_url):
            raise Refused("with `at`, only the web archive is asked")

    def process_response(self, request: Request, response: Response) -> Response:
        lease = self._recorder.downloading(request)
        if lease is None or lease.capture_url is None:
            return response
        answer = exchange_of(request, response)
        if Memento.of(lease.capture_url, answer) is None:
            if response.status == 429:
                response.headers.setdefault("Retry-After", str(_SECONDS_AFTER_A_429))
            # The Wayback Machine's 403 for an excluded site would pass for a ban of the crawler. pywb says 451.
            cause = (answer.header("X-Archive-Wayback-Runtime-Error") or "").encode(errors="replace") + answer.body
            return response.replace(status=451) if answer.status == 403 and b"AccessControl" in cause else response
        if wire := request.meta.get(meta.WIRE):
            request.meta[meta.WIRE] = replace(wire, capture_of=lease.address.url)
        original = response_of(replace(answer, url=lease.address.url, headers=original_headers(answer.headers)))
        return original.replace(flags=response.flags, protocol=response.protocol)
