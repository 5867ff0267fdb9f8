"""Answers everything that a page in the browser asks for."""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error, Frame, Request, Route
from scrapy.http import Response

from focused.middlewares.browser._fetching import Fetching, NotFetched

_FETCHED_TYPES = ("script", "xhr", "fetch")
_METHODS = ("GET", "HEAD", "POST")
# Scrapy's to set, or about a connection or a cache that the browser doesn't have.
_NOT_SENT = ("user-agent", "accept-encoding", "host", "content-length", "connection", "cookie", "sec-", "proxy-", "if-")
_NOT_PASSED_ON = (
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "set-cookie",
    "location",
    "link",
    "alt-svc",
)
_MOST_ASKED = 500


class Routing:
    def __init__(self, fetching: Fetching, frame: Frame, body: bytes, content_type: str) -> None:
        self._fetching = fetching
        self._frame = frame
        self._document: tuple[bytes, str] | None = body, content_type
        self._answers: dict[tuple[str, str, bytes], asyncio.Task[Response | None]] = {}
        self._closed = False
        self.waiting = 0
        self.last_answer = time.monotonic()
        self.leaves_for: str | None = None
        """Where a script tried to send the browser."""
        self.first_refusal: str | None = None
        self.error: Exception | None = None

    async def answer(self, route: Route) -> None:
        request = route.request
        # The page may be gone by the time that its answer is there.
        with suppress(Error):
            if request.is_navigation_request():
                await self._navigate(route)
            elif request.resource_type == "stylesheet":
                # Styles change no text, but many applications stop if one fails to load.
                await route.fulfill(content_type="text/css", body="")
            elif response := await self._response(request):
                await route.fulfill(status=response.status, headers=_headers(response), body=response.body)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        request = route.request
        ours = False
        # A pop-up's first request has no frame yet.
        with suppress(Error):
            ours = request.frame == self._frame
        if ours and self._document:
            (body, content_type), self._document = self._document, None
            await route.fulfill(content_type=content_type, body=body)
            return
        if ours and request.method == "GET":
            self.leaves_for = self.leaves_for or request.url
        # Any other error would put Chromium's error page in the page's place.
        await route.abort("aborted")

    async def _response(self, request: Request) -> Response | None:
        if self._closed or request.resource_type not in _FETCHED_TYPES or request.method not in _METHODS:
            return None
        # A page that polls gets the same answer again, and so comes to rest.
        key = request.method, request.url, request.post_data_buffer or b""
        if key not in self._answers:
            if len(self._answers) >= _MOST_ASKED:
                return None
            self.waiting += 1
            self._answers[key] = asyncio.ensure_future(self._fetch(request))
        task = self._answers[key]
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    async def _fetch(self, request: Request) -> Response | None:
        headers = {name: value for name, value in request.headers.items() if not name.startswith(_NOT_SENT)}
        body, script = request.post_data_buffer or b"", request.resource_type == "script"
        try:
            return await self._fetching.fetch(request.url, request.method, {"accept": "*/*"} | headers, body, script)
        except NotFetched as reason:
            self.first_refusal = self.first_refusal or f"{request.url[:200]} was not fetched: {reason}"
        except Exception as error:
            self.error = error
        finally:
            self.waiting -= 1
            self.last_answer = time.monotonic()
        return None

    async def close(self) -> None:
        self._closed = True
        for task in self._answers.values():
            task.cancel()
        await asyncio.gather(*self._answers.values(), return_exceptions=True)


def _headers(response: Response) -> dict[str, str]:
    # Where this header is missing, Playwright adds one that lets the page read another origin's answer.
    headers = {"access-control-allow-origin": "none"}
    for name, values in response.headers.items():
        if (lower := name.decode("latin-1").lower()) not in _NOT_PASSED_ON:
            headers[lower] = b", ".join(values).decode("latin-1")
    return headers
