"""One page in the browser, from its bytes to its DOM."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request, Route
from scrapy.http import Response

from focused.escaping import printable
from focused.middlewares.browser._fetching import Fetching, NotFetched, header

logger = logging.getLogger(__name__)

_TICK = 0.1
_QUIET_SECONDS = 0.5
_PATIENT_SECONDS = 3.0
"""How long after its last request a page may stay empty, or go on changing."""
_LAST_LOOK_SECONDS = 5.0
_LEAST_TEXT = 50
_MOST_ASKED = 500
# Scrapy's to set, or about a connection or a cache that the browser doesn't have.
_NOT_SENT = ("user-agent", "accept-encoding", "host", "content-length", "connection", "cookie", "sec-", "proxy-", "if-")
_NOT_SHOWN = ("content-encoding", "content-length", "transfer-encoding", "set-cookie", "location", "link", "alt-svc")

_WITHOUT_SIDE_DOORS = """
window.open = () => null;
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"])
    delete window[name];
"""
_PROGRESS = "() => [document.body?.innerText.trim().length ?? 0, document.getElementsByTagName('*').length]"
# The copy is made in a document without scripts, so the page's code doesn't notice.
_SERIALISE = """([limit, leavesFor]) => {
    const inert = document.implementation.createHTMLDocument("");
    const copy = node => {
        const twin = inert.importNode(node, false);
        const slotted = node.localName === "slot" ? node.assignedNodes?.() : null;
        for (const child of slotted?.length ? slotted : (node.shadowRoot ?? node).childNodes)
            if (child.localName !== "noscript") twin.appendChild(copy(child));
        return twin;
    };
    const root = copy(document.documentElement);
    if (leavesFor) {
        const refresh = inert.createElement("meta");
        Object.assign(refresh, {httpEquiv: "refresh", content: `0; url=${leavesFor}`});
        (root.querySelector("head") ?? root).appendChild(refresh);
    }
    const html = "<!DOCTYPE html>" + root.outerHTML;
    return limit && html.length > limit ? null : html;
}"""


class NotRendered(Exception):
    """The message is the reason."""


class Tab:
    """Loads a page, and answers all that it asks for."""

    def __init__(self, fetching: Fetching, url: str, body: bytes, content_type: str, script_seconds: float) -> None:
        self._fetching, self._url, self._script_seconds = fetching, url, script_seconds
        self._body, self._content_type = body, content_type
        self._answers: dict[tuple[str, str, bytes], asyncio.Task[Response | None]] = {}
        self._loaded = self._closed = False
        self._running = self._last_answer = 0.0
        self._leaves_for = self._first_refusal = ""

    async def render(self, context: BrowserContext, most_characters: int, is_stopping: Callable[[], bool]) -> bytes:
        async with asyncio.timeout(max(self._script_seconds, 30)):
            await context.add_init_script(_WITHOUT_SIDE_DOORS)
            page = await context.new_page()
            await context.route(lambda _: True, lambda route: self._answer(page, route))
        work = asyncio.ensure_future(self._dom(page, most_characters))
        try:
            # A script that never returns blocks every call into its page, so the clock is kept outside.
            while not (await asyncio.wait([work], timeout=_TICK))[0]:
                self._running += 0 if self._is_waiting() else _TICK
                is_late = time.monotonic() > self._fetching.deadline + _LAST_LOOK_SECONDS
                if self._running > self._script_seconds or is_late or is_stopping():
                    raise NotRendered("its scripts took too long")
            return work.result()
        finally:
            self._closed = True
            for task in (work, *self._answers.values()):
                task.cancel()
            await asyncio.gather(work, *self._answers.values(), return_exceptions=True)

    def _is_waiting(self) -> bool:
        return not all(task.done() for task in self._answers.values())

    async def _dom(self, page: Page, most_characters: int) -> bytes:
        await page.goto(self._url, wait_until="commit", timeout=0)
        shows_text = await self._settle(page)
        for task in filter(asyncio.Task.done, self._answers.values()):
            task.result()  # Raises an error of ours, such as the store's, for which the page went without an answer.
        html = await page.evaluate(_SERIALISE, [most_characters, self._leaves_for != self._url and self._leaves_for])
        if not page.url.startswith("http"):
            raise NotRendered("a script left the page")
        if not isinstance(html, str):
            raise NotRendered("it grew larger than DOWNLOAD_MAXSIZE")
        if self._first_refusal and not shows_text:
            logger.warning("%s stays empty in the browser. %s.", self._url, printable(self._first_refusal))
        return html.encode(errors="replace")

    async def _settle(self, page: Page) -> bool:
        """Wait until the page asks for nothing and stays as it is. Tells whether it shows any text."""
        before = None
        self._last_answer = changed = time.monotonic()
        while True:
            progress = await page.evaluate(_PROGRESS)
            now, shows_text = time.monotonic(), bool(progress[0] >= _LEAST_TEXT)
            if progress != before:
                before, changed = progress, now
            quiet = 0.0 if self._is_waiting() else now - self._last_answer
            at_rest = (shows_text or self._leaves_for) and min(quiet, now - changed) >= _QUIET_SECONDS
            # A page that never rests is taken as it is, before `render` gives it up.
            is_restless = self._running >= self._script_seconds / 2 or now >= self._fetching.deadline
            if at_rest or quiet >= _PATIENT_SECONDS or is_restless:
                return shows_text
            await asyncio.sleep(_TICK)

    async def _answer(self, page: Page, route: Route) -> None:
        # The page may be gone by the time that its answer is there.
        with suppress(Error):
            if route.request.is_navigation_request():
                await self._navigate(page, route)
            elif route.request.resource_type == "stylesheet":
                # Styles change no text, but many applications stop if one fails to load.
                await route.fulfill(content_type="text/css", body="")
            elif response := await self._response(route.request):
                names = {name.decode("latin-1").lower() for name in response.headers}.difference(_NOT_SHOWN)
                # Where this header is missing, Playwright adds one that lets the page read another origin's answer.
                headers = {"access-control-allow-origin": "none"} | {name: header(response, name) for name in names}
                await route.fulfill(status=response.status, headers=headers, body=response.body)
            else:
                await route.abort()

    async def _navigate(self, page: Page, route: Route) -> None:
        """Only the page itself is loaded. Where a script sends the browser next is noted."""
        with suppress(Error):  # A pop-up's first request has no frame yet.
            if route.request.frame == page.main_frame and route.request.method == "GET":
                if not self._loaded:
                    self._loaded = True
                    return await route.fulfill(content_type=self._content_type, body=self._body)
                self._leaves_for = self._leaves_for or route.request.url
        # Any other error would put Chromium's error page in the page's place.
        return await route.abort("aborted")

    async def _response(self, request: Request) -> Response | None:
        if request.resource_type not in ("script", "xhr", "fetch") or request.method not in ("GET", "HEAD", "POST"):
            return None
        # A page that polls gets the same answer again, and so comes to rest.
        key = request.method, request.url, request.post_data_buffer or b""
        if key not in self._answers:
            if self._closed or len(self._answers) >= _MOST_ASKED:
                return None
            self._answers[key] = asyncio.ensure_future(self._fetch(request))
        await asyncio.wait([task := self._answers[key]])
        return None if task.cancelled() or task.exception() else task.result()

    async def _fetch(self, request: Request) -> Response | None:
        headers = {name: value for name, value in request.headers.items() if not name.startswith(_NOT_SENT)}
        body, script = request.post_data_buffer or b"", request.resource_type == "script"
        try:
            return await self._fetching.fetch(request.url, request.method, {"accept": "*/*"} | headers, body, script)
        except NotFetched as reason:
            self._first_refusal = self._first_refusal or f"{request.url[:200]} was not fetched: {reason}"
            return None
        finally:
            self._last_answer = time.monotonic()
