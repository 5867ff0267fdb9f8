"""Ties what a callback yields to the page that it came from."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from focused.engine import meta
from focused.engine.exchanges import NotForTheSpider
from focused.engine.feeds import Feeds
from focused.engine.recorder import Flight, Recorder
from focused.engine.services import Component
from focused.frontier.visit import Visit
from focused.options import Options
from focused.pipelines.processor import ItemProcessor
from focused.store import Fate


class SpiderOutputMiddleware(Component):
    """Sends a callback's items through the pipelines, and lands the page with what came of them and its requests."""

    needs = ("crawler", "recorder", "feeds", "options")

    def __init__(self, crawler: Crawler, recorder: Recorder, feeds: Feeds, options: Options) -> None:
        self._handled: set[Flight] = set()
        self._crawler = crawler
        self._recorder = recorder
        self._feeds = feeds
        self._options = options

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
