"""Hands out the frontier's best addresses as requests, each when its host may be asked."""

import asyncio
import logging
import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from focused.engine import meta, scrapy_internals
from focused.engine.crawl import Crawl
from focused.engine.credentials import download_with_secrets, site_headers
from focused.engine.exchanges import NotForTheSpider, classified
from focused.engine.recorder import Flight, Recorder, free_slots
from focused.engine.requests import request_priority
from focused.engine.services import Component, RunState, visits_recorded
from focused.engine.thread import CrawlThread
from focused.frontier.lease import Lease
from focused.frontier.visit import Result, Visit
from focused.store import Kind
from focused.topics import accept_language

logger = logging.getLogger(__name__)

# Other workers and `focused add` change the store without telling.
_POLL_SECONDS, _SHARED_POLL_SECONDS = 0.5, 0.2
_AGEING_SECONDS = 0.1
"""With every slot taken, some come free as the requests age."""
# The sitemap protocol allows 50 MB. A sitemap given as a seed is known only by its address.
_SITEMAP_LIMITS = {"download_maxsize": 50 * 1024 * 1024, "download_warnsize": 0}
_SITEMAP_ADDRESS = re.compile(r"sitemap|\.xml(\.gz)?$", re.IGNORECASE)


@dataclass(eq=False)
class Scheduler(Component, BaseScheduler):
    """The engine's calls touch only memory. A background task trades the recorder's visits for new leases."""

    supports_skip_dupefilter_once = True
    _crawler: Crawler
    _crawl: Crawl
    _recorder: Recorder
    _thread: CrawlThread
    _state: RunState

    def __post_init__(self) -> None:
        self._leases: deque[Lease] = deque()
        self._amended: deque[Request] = deque()
        self._trading = False
        self._traded_at = self._leased_at = 0.0
        settings = self._crawler.settings
        # A replay must give the same result every time, so each choice waits for every earlier verdict.
        self._slots = 1 if self._crawl.replay else settings.getint("CONCURRENT_REQUESTS")
        self._has_cookie_jar = settings.getbool("COOKIES_ENABLED")
        # Archive tools can't decode the other encodings that Scrapy offers.
        self._headers = {"Accept-Encoding": "gzip, deflate"}
        codes = accept_language(self._crawl.options.topics, self._crawl.options.languages or ())
        if codes and not settings.getpriority("DEFAULT_REQUEST_HEADERS"):
            self._headers["Accept-Language"] = codes
        user_set_a_limit = (settings.getpriority("DOWNLOAD_MAXSIZE") or 0) > SETTINGS_PRIORITIES["addon"]
        self._sitemap_limits = {} if user_set_a_limit else _SITEMAP_LIMITS

    def open(self, spider: Spider) -> None:
        self._crawler.signals.connect(self._recorder.note_download, signals.request_reached_downloader)
        self._crawler.signals.connect(self._recorder.note_headers, signals.headers_received)
        with_secrets = partial(download_with_secrets, self._crawl.scope)
        scrapy_internals.wrap_downloads(self._crawler, with_secrets)
        self._state.scheduling = asyncio.ensure_future(self._keep_trading())

    def has_pending_requests(self) -> bool:
        has_work = self._leases or self._amended or self._trading or any(self._recorder.batch)
        return bool(has_work or self._state.ended is None) and not self._state.error

    def enqueue_request(self, request: Request) -> bool:
        """Takes the requests that come from no callback. Those that do are recorded with their page."""
        if meta.STORED in request.meta:
            return bool(request.meta.pop(meta.STORED))
        source = self._recorder.flight(request)
        start = bool(request.meta.get("is_start_request"))
        if source and not source.reached_spider:
            # A downloader middleware answered with another request. Unless it only amends one that is yet to be
            # sent, it is new whatever its address.
            if self._recorder.amend(source, request):
                self._amended.append(request)
                return True
            request, start = request.replace(dont_filter=True), False
            self._recorder.land_replaced(source)
        follow = self._recorder.stored.follow(request, start, source.lent if source else meta.TAKEN_OVER)
        if follow:
            self._recorder.add_request(follow)
            self._state.ended = self._state.ended if self._state.error else None
        return follow is not None

    def next_request(self) -> Request | None:
        if self._amended:
            return self._amended.popleft()
        while self._leases and not self._state.error:
            lease = self._leases.popleft()
            if self._may_have_expired():
                self._recorder.add(Visit(lease))
                continue
            try:
                return self._request_for(lease)
            except (LookupError, ValueError) as error:
                reason = str(error) if isinstance(error, LookupError) else "address not valid"
                self._recorder.add(Visit(lease, Result.REFUSED, reason))
        return None

    def _may_have_expired(self) -> bool:
        """After this process was frozen, its leases may be another worker's."""
        return self._crawl.store.shared and time.monotonic() > self._leased_at + self._crawl.options.lease_seconds

    def _request_for(self, lease: Lease) -> Request:
        address, previous = lease.address, lease.previous
        # A recrawl runs without the spider that made the request.
        stored = None if self._crawl.options.recrawl else address.request
        fields = self._recorder.stored.fields(stored, address.url) if stored else {}
        own_meta = fields.pop("meta", {})
        url = lease.capture_url or address.url
        if lease.capture_url:
            # What was meant for the site, such as its credentials, is not for the web archive.
            fields = {name: value for name, value in fields.items() if name not in ("url", "headers", "cookies")}
            own_meta = {name: value for name, value in own_meta.items() if not name.startswith("http_")}
            own_meta["dont_merge_cookies"] = True
        lent = {**meta.TAKEN_OVER, "depth": address.depth, "download_slot": address.host}
        if address.kind == Kind.SITEMAP or _SITEMAP_ADDRESS.search(address.url):
            lent |= self._sitemap_limits
        secret_headers = site_headers(self._crawl.options, url)
        if address.attempts or address.revisit or self._crawl.options.recrawl or secret_headers:
            # Scrapy's HTTP cache would give the answer that is being checked again, and store the headers.
            lent["dont_cache"] = True
        lent = {key: value for key, value in lent.items() if key not in own_meta}
        headers = self._headers | secret_headers
        if previous and previous.etag:
            headers["If-None-Match"] = previous.etag
        if previous and previous.last_modified:
            headers["If-Modified-Since"] = previous.last_modified
        if "Cookie" in headers and self._has_cookie_jar and "cookies" not in fields:
            # Scrapy's cookie middleware replaces this header with what its jar holds.
            pairs = (pair.strip().partition("=") for pair in headers.pop("Cookie").split(";"))
            fields["cookies"] = {name: value for name, _, value in pairs}
        errback = _Errback(self._crawl, self._recorder, lease, fields.pop("errback", None))
        request = Request(
            fields.pop("url", url),
            headers=headers | fields.pop("headers", {}),
            meta=own_meta | meta.TAKEN_OVER | lent | {meta.LEASE: lease, meta.LINKS: []},
            priority=request_priority(address),
            errback=errback,
            **fields,
        )
        self._recorder.depart(Flight(lease, request, lent))
        return request

    async def _keep_trading(self) -> None:
        state, recorder, wait = self._state, self._recorder, 0.0
        round_trip = self._crawl.store.round_trip
        try:
            while not (state.closing or state.error):
                recorder.land_abandoned(scrapy_internals.requests_in_progress(self._crawler).union(self._amended))
                recorder.news.clear()
                slots = free_slots(recorder.flights.values(), self._slots, self._crawl.spent, round_trip)
                free = slots - len(self._leases)
                if free > 0 or any(recorder.batch) or not wait or time.monotonic() > self._traded_at + _POLL_SECONDS:
                    wait = await self._trade(max(0, free) if self._crawler.engine.running else 0)
                else:
                    wait = _AGEING_SECONDS
                timer = asyncio.get_running_loop().call_later(wait, recorder.news.set)
                await recorder.news.wait()
                timer.cancel()
                await recorder.gather()
        except Exception as error:
            state.fail(error)
        self._wake_engine()

    async def _trade(self, free: int) -> float:
        """Gives the seconds until the next trade is due, if nothing lands before."""
        state, recorder = self._state, self._recorder
        self._trading, self._traded_at = True, time.monotonic()
        recorded, grant = await self._thread.call(recorder.save, await recorder.take_batch(), free)
        self._trading = False
        self._leased_at = self._leased_at if self._leases else self._traded_at
        self._leases.extend(grant.leases)
        if not state.error:
            state.ended = None if recorder.batch.requests else grant.ended
        if recorded:
            self._crawler.signals.send_catch_log(visits_recorded, visits=recorded)
        if self._leases or state.ended:
            self._wake_engine()
        poll = _SHARED_POLL_SECONDS if self._crawl.store.shared else _POLL_SECONDS
        wait = _AGEING_SECONDS if len(grant.leases) == free else poll
        return wait if grant.wait is None else min(wait, grant.wait)

    def _wake_engine(self) -> None:
        """An idle engine sleeps for seconds. Scheduling a request wakes it, and this one is discarded."""
        if not self._state.closing:
            self._crawler.engine.crawl(Request("data:,", dont_filter=True, meta={meta.STORED: True}))


@dataclass(eq=False)
class _Errback:
    """Lands a request whose callback got no response, then calls the spider's own errback."""

    _crawl: Crawl
    _recorder: Recorder
    _lease: Lease
    spiders_errback: Callable[[Failure], Any] | None
    __name__ = "errback"

    def __call__(self, failure: Failure) -> Any:
        error, lease, recorder = failure.value, self._lease, self._recorder
        assert error is not None
        retried = False
        if flight := recorder.flights.get(lease.token):
            visit = flight.visit
            if isinstance(error, NotForTheSpider | HttpError):
                pass
            elif visit and visit.is_page and not isinstance(error, IgnoreRequest):
                logger.error("Could not process %s", visit.url, exc_info=error)
                visit.lose_to(error)
                visit.has_item = False
            else:
                visit = self._failed_download(flight, error)
            recorder.land(flight, visit)
            retried = visit is not None and self._crawl.will_retry(visit)
        # As in plain Scrapy, the spider hears of a failure only when no retry is left.
        if self.spiders_errback and not retried and not isinstance(error, NotForTheSpider):
            return self.spiders_errback(failure)
        return None

    def _failed_download(self, flight: Flight, error: BaseException) -> Visit:
        wire, ignored = flight.request.meta.get(meta.WIRE), isinstance(error, IgnoreRequest)
        visit = Visit.answered(flight.lease, wire, self._crawl.options.retry_statuses) if wire else Visit(flight.lease)
        if wire and visit.result is not Result.FETCHED and not ignored:
            # A redirect or an error stands, whatever is wrong with its body.
            return visit
        result, reason = classified(error, answered=wire is not None)
        if result is Result.MISSING and not wire:
            logger.error("Could not request %s", flight.lease.address.url, exc_info=error)
        return replace(visit, result=result, reason=reason, cut_short=flight.got_headers or result is Result.TOO_LARGE)
