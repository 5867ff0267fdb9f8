"""Ties what a callback yields to the page that it came from."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from focused.engine import meta
from focused.engine.failures import NotForTheSpider
from focused.engine.recorder import Flight
from focused.engine.services import Component, Runtime
from focused.frontier.outcome import Decision, Reading
from focused.items import is_page_item, page_item
from focused.pipelines.context import PageContext
from focused.pipelines.decisions import combined
from focused.pipelines.processor import ItemProcessor
from focused.store import Fate


class SpiderOutputMiddleware(Component):
    """Sends a callback's items through the pipelines, and lands the page with what came of them and its requests."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._recorder = runtime.recorder
        self._handled: set[Flight] = set()

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Another project's spider that has no start requests begins at the topic's seeds."""
        has_requests, options = False, self._runtime.options
        async for output in start:
            has_requests |= isinstance(output, Request)
            yield output
        if options.own_links and not has_requests:
            for url in dict.fromkeys(seed for topic in options.topics for seed in topic.seeds):
                yield Request(url, meta={"is_start_request": True})

    def process_spider_input(self, response: Response) -> None:
        flight, reading = self._recorder.flight(response.request), response.meta.get(meta.READING)
        if flight:
            flight.reached_spider = True
        if flight and reading and not reading.needs_verdict:
            # A project's spider may have a use for a feed or for JSON, and follows a noindex page's links itself.
            wanted = self._runtime.options.own_links or flight.lease.address.request
            if not wanted or reading.unchanged or reading.fate == Fate.ERROR:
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
        async for item in self._send_and_land(flight, items, error):
            yield item
        if error:
            raise error

    def process_spider_exception(self, response: Response | None, exception: Exception) -> None:
        """A callback that is no generator has failed, so it has no output."""
        if response and (flight := self._recorder.flight(response.request)) and flight not in self._handled:
            self._handled.add(flight)
            landing = anext(self._send_and_land(flight, [], exception), None)
            ItemProcessor.of(self._runtime).wait_for(asyncio.ensure_future(landing))

    def _take_request(self, flight: Flight, request: Request) -> None:
        """Scrapy may schedule a request after its callback has ended, and the page's commit must not miss it."""
        if follow := self._recorder.stored.follow(request, False, flight.lent):
            flight.follows.append(follow)
        request.meta[meta.STORED] = follow is not None

    async def _send_and_land(self, flight: Flight, items: list[Any], error: Exception | None) -> AsyncIterator[Any]:
        """The page's own item goes first, since the page's other items share its verdict."""
        processor, found = ItemProcessor.of(self._runtime), flight.request.meta
        reading: Reading = found.get(meta.READING) or Reading()
        failure = None if isinstance(error, CloseSpider) else error
        page = decision = own = None
        if reading.needs_verdict and reading.document:
            page = PageContext.fetched(flight.lease, reading.document, found[meta.DOWNLOAD].exchange)
            own = next(filter(is_page_item, items), None)
            if own is not None:
                passage = processor.expect(own, page, is_page=True)
                yield own
                decision = await passage.decision
            else:
                decision = await processor.judge(page_item(page.url, page.document, page.fetched_at, page.id), page)
        elif reading.fate in (Fate.NOINDEX, Fate.ERROR_PAGE, Fate.WALL):
            decision = Decision(reading.fate)
        passages = []
        for item in items:
            if item is not own:
                passages.append(processor.expect(item, page, verdict=decision))
                yield item
        results = [await passage.decision for passage in passages]
        if decision and page and own is None:
            decision = combined(decision, results, self._runtime.options)
            if failure and not any(result.fate == Fate.KEPT for result in results):
                decision = replace(Decision.lost_to(failure, page.document), score=decision.score, has_item=False)
        self._handled.discard(flight)
        self._recorder.land(flight, decision if page else None)
