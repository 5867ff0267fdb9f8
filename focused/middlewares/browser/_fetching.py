"""Fetches for the browser, through Scrapy's downloader and by the crawl's rules: scope, robots.txt and delays."""

import asyncio
import time
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from ada_url import join_url
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from focused.documents import normalise, origin_of
from focused.engine.credentials import site_headers
from focused.engine.exchanges import classified, exchange_of
from focused.engine.meta import RENDERED_WITH, TAKEN_OVER
from focused.engine.scrapy_internals import PROXY_FROM_THE_ENVIRONMENT
from focused.engine.thread import CrawlThread
from focused.frontier.lease import Lease
from focused.frontier.robots import MAX_REDIRECTS, Rules
from focused.frontier.side_requests import Closed, SideRequests, Turn, side_lease
from focused.frontier.visit import REDIRECT_STATUSES, Result, Visit
from focused.options import Options
from focused.store import Kind, Note

_PAGE_SECONDS, _PAGE_REQUESTS, _PAGE_BYTES = 120.0, 50, 30 * 1024 * 1024
_CACHE_SECONDS, _CACHE_SCRIPTS, _CACHE_BYTES = 1800.0, 1000, 32 * 1024 * 1024
_LONGEST_DOWNLOAD = 20.0
_WIRE = "focused_side_exchange"


class NotFetched(Exception):
    """The message is the reason."""


def header(response: Response, name: str) -> str:
    return b", ".join(response.headers.getlist(name)).decode("latin-1").strip()


class Downloads:
    """Shared by all the pages that a worker renders."""

    def __init__(self, crawler: Crawler, options: Options, thread: CrawlThread, rules: SideRequests) -> None:
        self._crawler, self.options, self.call, self.rules = crawler, options, thread.call, rules
        self._timeout = min(crawler.settings.getfloat("DOWNLOAD_TIMEOUT") or _LONGEST_DOWNLOAD, _LONGEST_DOWNLOAD)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._under_way: set[asyncio.Task[Any]] = set()
        self._scripts: dict[str, Response] = {}
        self._scripts_expire = 0.0
        crawler.signals.connect(self._downloaded, signals.response_downloaded)

    def lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    def scripts(self) -> dict[str, Response]:
        """A cache, since most pages of a site share their scripts. It is emptied when it is old or large."""
        size = sum(len(script.body) for script in self._scripts.values())
        if size > _CACHE_BYTES or len(self._scripts) > _CACHE_SCRIPTS or time.monotonic() > self._scripts_expire:
            self._scripts, self._scripts_expire = {}, time.monotonic() + _CACHE_SECONDS
        return self._scripts

    async def exchange(self, request: Request, lease: Lease, deadline: float) -> tuple[Visit, Response]:
        """In its host's turn. Raises Closed or NotFetched."""
        while True:
            turn = await self.call(self.rules.reserve, lease.address.host, deadline - time.monotonic())
            await asyncio.sleep(turn.wait if isinstance(turn, Turn) else turn)
            if isinstance(turn, Turn) and (not turn.wait or await self.call(self.rules.stands, turn)):
                break
        # What a server answers, a 429 above all, is recorded even if the page no longer waits for it.
        task = asyncio.ensure_future(self._download(request, lease, turn))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)
        visit, response = await asyncio.shield(task)
        if response is None or visit.wire is None:
            raise NotFetched(visit.reason)
        return visit, response

    async def _download(self, request: Request, lease: Lease, turn: Turn) -> tuple[Visit, Response | None]:
        started, response = time.monotonic(), None
        request.meta.update({**TAKEN_OVER, "download_timeout": self._timeout, "download_slot": turn.site, _WIRE: None})
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            visit = Visit(lease, *classified(error, request.meta[_WIRE] is not None))
        else:
            visit = Visit.answered(lease, request.meta[_WIRE] or exchange_of(request, response))
            self._crawler.stats.inc_value("focused/browser/requests")
        await self.call(self.rules.record, turn, lease, replace(visit, seconds=time.monotonic() - started))
        return visit, response

    def _downloaded(self, response: Response, request: Request) -> None:
        """The archive wants the body before it is decoded."""
        if _WIRE in request.meta:
            request.meta[_WIRE] = exchange_of(request, response)


class Fetching:
    """What one page may have fetched."""

    def __init__(self, downloads: Downloads, page: Request, url: str) -> None:
        self._downloads, self._call, self._rules = downloads, downloads.call, downloads.rules
        self._page, self._origin = page, origin_of(url)
        self.deadline = time.monotonic() + _PAGE_SECONDS
        self._robots: dict[str, Rules | None] = {}
        self._requests = self._bytes = 0

    async def fetch(self, url: str, method: str, headers: dict[str, str], body: bytes, script: bool) -> Response:
        """The answer at the end of the redirects. Raises NotFetched."""
        asked = origin_of(url)
        for _ in range(self._downloads.options.redirects + 1):
            await self._check_scope(url)
            if self._downloads.options.obey_robots:
                await self._check_robots(url)
            if method == "POST" and origin_of(url) != self._origin:
                await self._preflight(url, headers)
            request = self._request(url, method, headers, body)
            response = await self._script(request) if script else (await self._exchange(request))[1]
            if not (target := _redirect(response, url)):
                # The browser sees no redirect, so it can't tell that this came from elsewhere.
                if not script and origin_of(url) not in (asked, self._origin) and not self._shares(response):
                    raise NotFetched("not shared with the page's origin")
                return response
            if origin_of(target) != origin_of(url):
                headers = {"origin": self._origin, **headers}
                headers.pop("authorization", None)
            if method == "POST" and response.status not in (307, 308):
                method, body = "GET", b""
            url = target
        raise NotFetched("too many redirects")

    def _shares(self, response: Response) -> bool:
        return header(response, "Access-Control-Allow-Origin") in ("*", self._origin)

    async def _preflight(self, url: str, headers: dict[str, str]) -> None:
        """Playwright grants every preflight itself, which would let any page post to any server."""
        asking = {"origin": self._origin, "access-control-request-method": "POST"}
        if "content-type" in headers:
            asking["access-control-request-headers"] = "content-type"
        _, response = await self._exchange(self._request(url, "OPTIONS", asking))
        if not (200 <= response.status < 300 and self._shares(response)):
            raise NotFetched("not shared with the page's origin")

    async def _script(self, request: Request) -> Response:
        # A server may answer each origin with its own CORS header.
        key = f"{request.url} {self._origin if 'Origin' in request.headers else ''}"
        async with self._downloads.lock(key):
            if response := self._downloads.scripts().get(key):
                return response
            _, response = await self._exchange(request)
            is_lasting = response.status < 400 or response.status in (404, 410)
            if is_lasting and "no-store" not in header(response, "Cache-Control").lower():
                self._downloads.scripts()[key] = response.replace(request=None)
            return response

    async def _check_scope(self, url: str, kind: str = Kind.ASSET) -> None:
        # The rules must read the very host that is asked, so an address with a password in it is refused.
        if not (normalised := normalise(url)) or not url.startswith(f"{origin_of(normalised)}/"):
            raise NotFetched("no plain http or https address")
        if reason := await self._call(self._rules.refusal, side_lease(url, kind)):
            raise NotFetched(reason)

    async def _check_robots(self, url: str) -> None:
        origin = origin_of(url)
        async with self._downloads.lock(f"robots {origin}"):
            if origin not in self._robots:
                self._robots[origin] = None  # If the fetch fails, the page's other requests don't try again.
                self._robots[origin] = await self._call(self._rules.rules, origin) or await self._fetch_robots(origin)
        if not (rules := self._robots[origin]) or not rules.allows(url):
            raise NotFetched(Note.FORBIDDEN if rules else "robots.txt not available")

    async def _fetch_robots(self, origin: str) -> Rules | None:
        url = f"{origin}/robots.txt"
        for _ in range(MAX_REDIRECTS + 1):
            await self._check_scope(url, Kind.ROBOTS)
            visit, response = await self._exchange(self._request(url, "GET", {}), Kind.ROBOTS)
            if visit.result in (Result.BUSY, Result.BROKEN):
                return None
            if not (url := _redirect(response, url)):
                break
        body = response.body if visit.result is Result.FETCHED else b""
        return await self._call(self._rules.save_rules, origin, body)

    def _request(self, url: str, method: str, headers: dict[str, str], body: bytes = b"") -> Request:
        page, meta = self._page, {}
        sent: dict[str, Any] = {"accept-encoding": "gzip, deflate", **headers}
        if language := page.headers.get("Accept-Language"):
            sent["accept-language"] = language
        if origin_of(url) == self._origin:
            sent = {name.lower(): value for name, value in site_headers(self._downloads.options, url).items()} | sent
        # A proxy from the environment is chosen anew for each address, and a spider's own goes for them all.
        if page.meta.get("proxy") and not page.meta.get(PROXY_FROM_THE_ENVIRONMENT):
            meta["proxy"] = page.meta["proxy"]
            if proxy_login := page.headers.get("Proxy-Authorization"):
                sent["proxy-authorization"] = proxy_login
        return Request(url, method=method, headers=sent, body=body, meta=meta)

    async def _exchange(self, request: Request, kind: str = Kind.ASSET) -> tuple[Visit, Response]:
        lease = side_lease(request.url, kind)
        # First come, first served among the pages that want this host.
        async with self._downloads.lock(lease.address.host):
            self._requests += 1
            if self._requests > _PAGE_REQUESTS or self._bytes > _PAGE_BYTES:
                raise NotFetched("the page asks for too much")
            try:
                visit, response = await self._downloads.exchange(request, lease, self.deadline)
            except Closed:
                raise NotFetched("its host can't be asked in time") from None
        self._page.meta.setdefault(RENDERED_WITH, []).append(visit.wire)
        self._bytes += len(response.body)
        return visit, response


def _redirect(response: Response, url: str) -> str:
    """Where it leads, exactly as the server has it: an API may need what `normalise` takes for a session id."""
    location = response.headers.get("Location") if response.status in REDIRECT_STATUSES else None
    try:
        return join_url(url, location.decode(errors="replace")).partition("#")[0] if location else ""
    except ValueError:
        raise NotFetched("redirect to no http or https address") from None
