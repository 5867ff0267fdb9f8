"""Follows each leased request through Scrapy, and collects its visit for the store."""

import asyncio
import time
from collections.abc import Callable, Collection, Container
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy import Request, Spider

from focused.documents import may_be_isolated
from focused.engine import meta
from focused.engine.crawl import Crawl
from focused.engine.feeds import Feeds
from focused.engine.meta import take_links
from focused.engine.requests import StoredRequests
from focused.frontier.lease import Follow, Grant, Lease
from focused.frontier.visit import Result, Visit
from focused.options import SETTINGS

_BATCH, _GATHER_SECONDS = 32, 0.1
_GATHERING_PER_TRADE, _LONGEST_GATHERING = 3, 1.0
_FEW = 12
"""Outcomes are few while this many requests are in flight for each."""
WINDOW = 16
_FRESH_SECONDS, _PROMPT_SECONDS = 0.1, 0.5
_AT_FIRST, _SHARE_OF_THE_PAGES = 4, 0.25
_SECONDS_A_WINDOW, _MOST_WINDOWS = 0.003, 5


@dataclass(eq=False)
class Flight:
    """A leased request, from the scheduler until it lands."""

    lease: Lease
    request: Request
    lent: dict[str, Any]
    """The meta that the scheduler added to the request."""
    follows: list[Follow] = field(default_factory=list)
    """The requests that the spider made of the response."""
    reached_downloader: bool = False
    got_headers: bool = False
    reached_spider: bool = False
    departed: float = field(default_factory=time.monotonic)

    @property
    def visit(self) -> Visit | None:
        return self.request.meta.get(meta.VISIT)


class Batch(NamedTuple):
    visits: list[Visit]
    requests: list[Follow]
    feed_bytes: dict[str, bytes]


class Recorder:
    """The scheduler calls `depart`, whoever sees a request end calls `land`, and the scheduler has the batch saved."""

    def __init__(self, crawl: Crawl, spider: Spider, feeds: Feeds) -> None:
        self._crawl = crawl
        self._feeds = feeds
        self.stored = StoredRequests(spider, crawl.options)
        self.flights: dict[int, Flight] = {}
        self.batch = Batch([], [], {})
        self._seconds_of_a_trade = 0.0
        self.news = asyncio.Event()
        """Set when the batch has grown."""

    def depart(self, flight: Flight) -> None:
        self.flights[flight.lease.token] = flight

    def flight(self, request: Request | None) -> Flight | None:
        """The flight of a leased request, or of the one that `request` is a copy of."""
        lease = request.meta.get(meta.LEASE) if request else None
        return self.flights.get(lease.token) if lease else None

    def downloading(self, request: Request) -> Lease | None:
        """None for what a spider or a pipeline downloads on its own, even with a copy of a leased request."""
        flight = self.flight(request)
        return flight.lease if flight and flight.request is request else None

    def land(self, flight: Flight, visit: Visit | None = None) -> None:
        """End a flight with `visit`, or with what its `meta` holds now. Only the first call counts."""
        if self.flights.pop(flight.lease.token, None) is None:
            return
        visit = visit or flight.visit or Visit(flight.lease)
        visit.follows = flight.follows
        if visit.is_page:
            take_links(visit, flight.request.meta.get(meta.LINKS))
        self.add(visit)

    def note_download(self, request: Request) -> None:
        if flight := self.flight(request):
            flight.reached_downloader = True

    def note_headers(self, request: Request) -> None:
        if flight := self.flight(request):
            flight.got_headers = True

    def amend(self, flight: Flight, request: Request) -> bool:
        """Let the flight go on with `request`, if that asks for the same and nothing has been sent yet."""
        old = flight.request
        was_sent = flight.reached_downloader or meta.WIRE in old.meta or flight.visit
        if was_sent or (request.url, request.errback) != (old.url, old.errback):
            return False
        flight.request = request
        return True

    def land_replaced(self, flight: Flight) -> None:
        self.land(flight, Visit(flight.lease, Result.MISSING, "replaced by a middleware"))

    def land_abandoned(self, in_progress: Container[Request]) -> None:
        """A middleware may answer a request with a new one that tells nothing of its origin."""
        for flight in [it for it in self.flights.values() if not it.reached_spider and it.request not in in_progress]:
            self.land_replaced(flight)

    def add(self, visit: Visit) -> None:
        self.batch.visits.append(visit)
        self.news.set()

    def add_request(self, follow: Follow) -> None:
        """A spider's request that no page led to."""
        self.batch.requests.append(follow)
        self.news.set()

    async def gather(self) -> None:
        """A trade has a fixed cost, so it waits for the pages that are being judged: the longer, the more it costs."""
        seconds = min(max(_GATHER_SECONDS, _GATHERING_PER_TRADE * self._seconds_of_a_trade), _LONGEST_GATHERING)
        await self._wait_while(self._pages_are_being_judged, seconds)
        if self._crawl.store.shared:
            # A fleet's database serves all, and a few idle connections among many cost little.
            await self._wait_while(lambda: 0 < _FEW * len(self.batch.visits) < len(self.flights), _GATHER_SECONDS)

    def _pages_are_being_judged(self) -> bool:
        is_due = bool(self.batch.visits) or self._crawl.store.shared
        return is_due and any(flight.visit for flight in self.flights.values())

    async def _wait_while(self, condition: Callable[[], bool], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self.batch.visits) < _BATCH and condition():
                    self.news.clear()
                    await self.news.wait()

    async def take_batch(self) -> Batch:
        feed_bytes = await self._feeds.take()
        batch, self.batch = self.batch, Batch([], [], {})
        return batch._replace(feed_bytes=feed_bytes)

    def save(self, batch: Batch, wanted: int = 0) -> tuple[list[Visit], Grant]:
        """In the crawl's thread: one transaction, which then takes up to `wanted` new leases."""
        began = time.monotonic()
        with self._feeds.writing(batch.feed_bytes) as journal:
            traded = self._crawl.trade(batch.visits, batch.requests, wanted, journal)
        self._seconds_of_a_trade += (time.monotonic() - began - self._seconds_of_a_trade) / 4
        self.stored.forget_spent(self._crawl.store, batch.visits, batch.requests)
        return traded


def free_slots(flights: Collection[Flight], limit: int, pages: int, round_trip: float) -> int:
    """Within the default `limit`, keeps the machine busy with as few blind choices as it can.

    Every request in flight was chosen without the verdicts of the others, which costs harvest. So only a few may be new
    or wait for the processor, and those that will be answered soon are few against the `pages` already judged. A
    request to a slow host counts against the limit alone. A limit that the user set is used in full.

    A distant store, by its `round_trip`, widens the window, so that some leases are in flight while it gives the next.
    """
    if limit != SETTINGS["CONCURRENT_REQUESTS"].default:
        return limit - len(flights)
    now, window = time.monotonic(), int(WINDOW * min(1 + round_trip / _SECONDS_A_WINDOW, _MOST_WINDOWS))
    ages = [0.0 if _waits_for_the_processor(flight) else now - flight.departed for flight in flights]
    return min(
        limit - len(flights),
        window - sum(age < _FRESH_SECONDS for age in ages),
        max(_AT_FIRST, int(_SHARE_OF_THE_PAGES * pages)) - sum(age < _PROMPT_SECONDS for age in ages),
    )


def _waits_for_the_processor(flight: Flight) -> bool:
    """Not so a PDF or the like that waits for its own process, which may take long."""
    visit = flight.visit
    return bool(visit and visit.exchange and (visit.document or not may_be_isolated(visit.exchange.body)))
