"""The middlewares that each page passes: it is read once, its links are scored, and its items are sent on."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from focused.documents import ReadingCancelled
from focused.engine import meta
from focused.engine.crawl import Crawl
from focused.engine.exchanges import NotForTheSpider, exchange_of
from focused.engine.feeds import Feeds
from focused.engine.meta import take_links
from focused.engine.processes import Readers
from focused.engine.recorder import Flight, Recorder
from focused.engine.services import Component, RunState
from focused.engine.steps import Steps
from focused.engine.thread import CrawlThread
from focused.errors import FocusedError
from focused.frontier.lease import Lease
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.pipelines.processor import ItemProcessor
from focused.store import Fate

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class ReadMiddleware(Component):
    """Parses a page, and puts its `Visit` and its links, not yet scored, into `meta`.

    What is only the frontier's business stops here: robots.txt, assets, redirects, walls, and errors that
    will be retried.
    """

    _recorder: Recorder
    _crawl: Crawl
    _readers: Readers
    _thread: CrawlThread
    _state: RunState

    async def process_response(self, request: Request, response: Response) -> Response:
        lease = self._recorder.downloading(request)
        if lease is None:
            return response
        request.meta[meta.VISIT] = visit = self._visit(lease, request, response)
        try:
            request.meta[meta.VISIT] = visit = await self._read(visit)
        except ReadingCancelled:
            # As with a download that was cut short, the next run fetches it again.
            visit.result = Result.UNTRIED
            raise NotForTheSpider from None
        if visit.is_page:
            request.meta[meta.LINKS] = [*request.meta.get(meta.LINKS, ()), *visit.links]
            return response
        # A spider may want to hear of the error on a request of its own.
        failed = visit.result in (Result.MISSING, Result.BUSY, Result.BROKEN)
        if failed and lease.address.request and not self._crawl.will_retry(visit):
            return response
        raise NotForTheSpider

    def _visit(self, lease: Lease, request: Request, response: Response) -> Visit:
        wire, exchange = request.meta.get(meta.WIRE), exchange_of(request, response)
        exchange.fetched_at = wire.fetched_at if wire else exchange.fetched_at
        visit = Visit.answered(lease, exchange, self._crawl.options.retry_statuses)
        # Scrapy's HTTP cache may have asked whether its copy still holds, and answers with that.
        visit.wire = exchange if wire and wire.status == 304 != exchange.status else wire
        visit.seconds, visit.rendered = request.meta.get("download_latency", 0.0), "rendered" in response.flags
        visit.side_exchanges = request.meta.get(meta.RENDERED_WITH, ())
        return visit

    async def _read(self, visit: Visit) -> Visit:
        exchange, parsed = visit.exchange, None
        try:
            if visit.is_page and exchange:
                parsed = await self._readers.parse(visit.url, exchange.body, exchange.header("Content-Type"))
            # Pages that are further on go first. Otherwise all move in one wave, and the network idles meanwhile.
            return await self._thread.call(self._crawl.steps.read, visit, parsed, can_wait=visit.is_page)
        except ReadingCancelled:
            raise
        except FocusedError as error:
            self._state.fail(error)
            visit.lose_to(error)
        except Exception as error:
            logger.exception("Could not read %s", visit.url)
            visit.lose_to(error)
        visit.document = None
        return visit


@dataclass(eq=False)
class LinkContextMiddleware(Component):
    """Scores each entry of `meta["focused_links"]`. With the page's verdict, the scores become priorities.

    A middleware with a lower number, or the spider, may then change the list. The frontier gets what is left in it.
    """

    _recorder: Recorder
    _steps: Steps
    _thread: CrawlThread

    async def process_response(self, request: Request, response: Response) -> Response:
        visit, entries = request.meta.get(meta.VISIT), request.meta.get(meta.LINKS)
        if visit and entries and self._recorder.downloading(request):
            take_links(visit, entries)
            await self._thread.call(self._steps.score_links, visit)
            request.meta[meta.LINKS] = list(visit.links)
        return response


@dataclass(eq=False)
class SpiderOutputMiddleware(Component):
    """Sends a callback's items through the pipelines, and lands the page with what came of them and its requests."""

    _crawler: Crawler
    _recorder: Recorder
    _feeds: Feeds
    _options: Options

    def __post_init__(self) -> None:
        self._handled: set[Flight] = set()

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Another project's spider that has no start requests begins at the topic's seeds."""
        has_requests, options = False, self._options
        async for output in start:
            has_requests |= isinstance(output, Request)
            yield output
        if options.own_links and not has_requests:
            for url in dict.fromkeys(seed for topic in options.topics for seed in topic.seeds):
                yield Request(url, meta={"is_start_request": True})

    def process_spider_input(self, response: Response) -> None:
        if flight := self._recorder.flight(response.request):
            flight.reached_spider = True
        if flight and (visit := flight.visit) and visit.is_page and not visit.needs_verdict:
            # A project's spider may have a use for a feed or for JSON, and follows a noindex page's links itself.
            wanted = self._options.own_links or flight.lease.address.request
            if not wanted or visit.unchanged or visit.fate == Fate.ERROR:
                raise NotForTheSpider

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """`response` is None for the output of an errback."""
        flight = self._recorder.flight(response.request) if response else None
        if flight is None:
            async for output in result:
                yield output
            return
        self._handled.add(flight)
        items, error = [], None
        try:
            async for output in result:
                if isinstance(output, Request):
                    self._take_request(flight, output)
                    yield output
                elif output is not None:
                    items.append(output)
        except Exception as raised:
            error = raised
        await self._send_and_land(flight, response, items, error)
        if error:
            raise error

    def process_spider_exception(self, response: Response | None, exception: Exception) -> None:
        """A callback that is no generator has failed, so it has no output."""
        if response and (flight := self._recorder.flight(response.request)) and flight not in self._handled:
            self._handled.add(flight)
            landing = self._send_and_land(flight, response, [], exception)
            ItemProcessor.of(self._crawler).wait_for(asyncio.ensure_future(landing))

    def _take_request(self, flight: Flight, request: Request) -> None:
        """Scrapy may schedule a request after its callback has ended, and the page's commit must not miss it."""
        if follow := self._recorder.stored.follow(request, False, flight.lent):
            flight.follows.append(follow)
        request.meta[meta.STORED] = follow is not None

    async def _send_and_land(
        self, flight: Flight, response: Response | None, items: list[Any], error: Exception | None
    ) -> None:
        chain, visit = ItemProcessor.of(self._crawler).chain, flight.visit or Visit(flight.lease)
        is_judged = visit.needs_verdict
        results = await chain.pass_page(visit, items)
        if is_judged and error and not isinstance(error, CloseSpider) and not (visit.has_item or visit.packed_items):
            visit.lose_to(error)
        with self._feeds.sending():
            await chain.report(results, response)
            self._handled.discard(flight)
            self._recorder.land(flight)
