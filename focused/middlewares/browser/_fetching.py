"""What one page may have fetched: scope, robots.txt, redirects and limits."""

import time
from typing import Any

from ada_url import join_url
from scrapy import Request
from scrapy.http import Response

from focused.documents import normalise, origin_of
from focused.engine.credentials import site_headers
from focused.engine.meta import RENDERED_WITH
from focused.engine.scrapy_internals import PROXY_FROM_THE_ENVIRONMENT
from focused.frontier.lease import Lease
from focused.frontier.robots import MAX_REDIRECTS, Rules
from focused.frontier.side_requests import Closed, side_lease
from focused.frontier.visit import REDIRECT_STATUSES, Result, Visit
from focused.middlewares.browser._downloads import Downloads
from focused.store import Kind, Note

PAGE_SECONDS = 120.0
MOST_REQUESTS = 50
_MOST_BYTES = 30 * 1024 * 1024


class NotFetched(Exception):
    """The message is the reason."""


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").strip()


def _redirect(response: Response, url: str) -> str | None:
    """Where it leads, exactly as the server has it: an API may need what `normalise` takes for a session id."""
    location = response.headers.get("Location")
    if response.status not in REDIRECT_STATUSES or not location:
        return None
    try:
        return join_url(url, location.decode(errors="replace")).partition("#")[0]
    except ValueError:
        raise NotFetched("redirect to no http or https address") from None


def _checked(url: str) -> str:
    """The rules must read the very host that is asked, so an address with a password in it is refused."""
    normalised = normalise(url)
    if normalised is None or not url.startswith(f"{origin_of(normalised)}/"):
        raise NotFetched("no plain http or https address")
    return url


class Fetching:
    def __init__(self, downloads: Downloads, page: Request, url: str) -> None:
        self._downloads = downloads
        self._call = downloads.runtime.call
        self._options = downloads.runtime.crawl.options
        self._page = page
        self._exchanges = page.meta.setdefault(RENDERED_WITH, [])
        self.origin = origin_of(url)
        self.deadline = time.monotonic() + PAGE_SECONDS
        self._robots: dict[str, Rules | None] = {}
        self._requests = self._bytes = 0

    async def fetch(self, url: str, method: str, headers: dict[str, str], body: bytes, script: bool) -> Response:
        """The answer at the end of the redirects. Raises NotFetched."""
        asked = origin_of(_checked(url))
        for _ in range(self._options.redirects + 1):
            await self._permit(url)
            if method == "POST" and origin_of(url) != self.origin:
                await self._preflight(url, headers)
            request = self._request(url, method, headers, body)
            response = await (self._script(url, request) if script else self._response(request))
            target = _redirect(response, url)
            if target is None:
                # The browser sees no redirect, so it can't tell that this came from elsewhere.
                if not script and origin_of(url) not in (asked, self.origin) and not self._shares(response):
                    raise NotFetched("not shared with the page's origin")
                return response
            if origin_of(_checked(target)) != origin_of(url):
                headers = {name: value for name, value in headers.items() if name != "authorization"}
                headers.setdefault("origin", self.origin)
            if method == "POST" and response.status not in (307, 308):
                method, body = "GET", b""
            url = target
        raise NotFetched("too many redirects")

    def _shares(self, response: Response) -> bool:
        return header(response, "Access-Control-Allow-Origin") in ("*", self.origin)

    async def _preflight(self, url: str, headers: dict[str, str]) -> None:
        """Playwright grants every preflight itself, which would let any page post to any server."""
        asking = {"origin": self.origin, "access-control-request-method": "POST"}
        if "content-type" in headers:
            asking["access-control-request-headers"] = "content-type"
        response = await self._response(self._request(url, "OPTIONS", asking))
        if not (200 <= response.status < 300 and self._shares(response)):
            raise NotFetched("not shared with the page's origin")

    async def _script(self, url: str, request: Request) -> Response:
        scripts = self._downloads.scripts
        # A server may answer each origin with its own CORS header.
        key = f"{url} {self.origin if 'Origin' in request.headers else ''}"
        async with self._downloads.lock(key):
            response = scripts.get(key)
            if response is None:
                response = await self._response(request)
                scripts.put(key, response)
            return response

    async def _permit(self, url: str) -> None:
        if reason := await self._call(self._downloads.rules.refusal, side_lease(url)):
            raise NotFetched(reason)
        if not self._options.obey_robots:
            return
        origin = origin_of(url)
        async with self._downloads.lock(f"robots {origin}"):
            if origin not in self._robots:
                self._robots[origin] = None
                stored = await self._call(self._downloads.rules.rules, origin)
                self._robots[origin] = stored or await self._fetch_robots(origin)
        rules = self._robots[origin]
        if rules is None:
            raise NotFetched("robots.txt not available")
        if not rules.allows(url):
            raise NotFetched(Note.FORBIDDEN)

    async def _fetch_robots(self, origin: str) -> Rules | None:
        url, body = f"{origin}/robots.txt", b""
        for _ in range(MAX_REDIRECTS + 1):
            lease = side_lease(url, Kind.ROBOTS)
            if reason := await self._call(self._downloads.rules.refusal, lease):
                raise NotFetched(reason)
            download, response = await self._exchange(self._request(url, "GET", {}), lease)
            if download.result in (Result.BUSY, Result.BROKEN):
                return None
            target = _redirect(response, url)
            if target is None:
                body = response.body if download.result is Result.FETCHED else b""
                break
            url = _checked(target)
        return await self._call(self._downloads.rules.save_rules, origin, body)

    def _request(self, url: str, method: str, headers: dict[str, str], body: bytes = b"") -> Request:
        page = self._page
        sent: dict[str, Any] = {"accept-encoding": "gzip, deflate", **headers}
        if language := page.headers.get("Accept-Language"):
            sent["accept-language"] = language
        if origin_of(url) == self.origin:
            sent = {name.lower(): value for name, value in site_headers(self._options, url).items()} | sent
        meta = {}
        # A proxy from the environment is chosen anew for each address, and a spider's own goes for them all.
        if page.meta.get("proxy") and not page.meta.get(PROXY_FROM_THE_ENVIRONMENT):
            meta["proxy"] = page.meta["proxy"]
            if proxy_login := page.headers.get("Proxy-Authorization"):
                sent["proxy-authorization"] = proxy_login
        return Request(url, method=method, headers=sent, body=body, meta=meta)

    async def _response(self, request: Request) -> Response:
        return (await self._exchange(request, side_lease(request.url)))[1]

    async def _exchange(self, request: Request, lease: Lease) -> tuple[Visit, Response]:
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            raise NotFetched("the page asks for too much")
        # First come, first served among the pages that want this host.
        async with self._downloads.lock(lease.address.host):
            if self._bytes > _MOST_BYTES:
                raise NotFetched("the page asks for too much")
            try:
                download, response = await self._downloads.exchange(request, lease, self.deadline)
            except Closed:
                raise NotFetched("its host can't be asked in time") from None
        if response is None or download.wire is None:
            raise NotFetched(download.reason)
        self._exchanges.append(download.wire)
        self._bytes += len(response.body)
        return download, response
