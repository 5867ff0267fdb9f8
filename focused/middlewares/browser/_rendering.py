"""One page in the browser, from its bytes to its DOM."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from playwright.async_api import BrowserContext, Page

from focused.middlewares.browser._fetching import Fetching
from focused.middlewares.browser._routing import Routing

_TICK = 0.1
_QUIET_SECONDS = 0.5
_PATIENT_SECONDS = 3.0
"""How long after its last request a page may stay empty, or go on changing."""
_LAST_LOOK_SECONDS = 5.0
_LEAST_TEXT = 50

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


class Rendered(NamedTuple):
    html: bytes
    empty_because: str | None
    """If it shows next to nothing, the first request that it was refused."""


@dataclass
class Renderer:
    script_seconds: float
    most_characters: int
    stopping: Callable[[], bool]

    async def render(
        self, context: BrowserContext, fetching: Fetching, url: str, body: bytes, content_type: str
    ) -> Rendered:
        async with asyncio.timeout(max(self.script_seconds, 30)):
            await context.add_init_script(_WITHOUT_SIDE_DOORS)
            page = await context.new_page()
            routing = Routing(fetching, page.main_frame, body, content_type)
            await context.route(lambda _: True, routing.answer)
        work = asyncio.ensure_future(self._load(page, routing, url, fetching.deadline))
        try:
            await self._watch(work, routing, fetching.deadline)
            return work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, routing.close(), return_exceptions=True)

    async def _watch(self, work: asyncio.Task[Rendered], routing: Routing, deadline: float) -> None:
        """A script that never returns blocks every call into its page, so the clock is kept outside."""
        running = 0.0
        while not (await asyncio.wait([work], timeout=_TICK))[0]:
            # Waiting for a host's turn is not the page's fault.
            running += 0 if routing.waiting else _TICK
            if self.stopping():
                raise NotRendered("the crawl is stopping")
            if routing.error:
                raise routing.error
            if running > self.script_seconds or time.monotonic() > deadline + _LAST_LOOK_SECONDS:
                raise NotRendered("its scripts took too long")

    async def _load(self, page: Page, routing: Routing, url: str, deadline: float) -> Rendered:
        await page.goto(url, wait_until="commit", timeout=0)
        shown = await self._settle(page, routing, deadline)
        leaves_for = routing.leaves_for if routing.leaves_for != url else None
        html = await page.evaluate(_SERIALISE, [self.most_characters, leaves_for])
        if not page.url.startswith("http"):
            raise NotRendered("a script left the page")
        if not isinstance(html, str):
            raise NotRendered("it grew larger than DOWNLOAD_MAXSIZE")
        return Rendered(html.encode(errors="replace"), None if shown else routing.first_refusal)

    async def _settle(self, page: Page, routing: Routing, deadline: float) -> bool:
        """Wait until the page asks for nothing and stays as it is. Tells whether it shows any text."""
        before, changed, idle = None, time.monotonic(), 0.0
        routing.last_answer = looked = changed
        while True:
            progress = await page.evaluate(_PROGRESS)
            now, shown = time.monotonic(), progress[0] >= _LEAST_TEXT
            if progress != before:
                before, changed = progress, now
            quiet = 0.0 if routing.waiting else now - routing.last_answer
            idle += 0 if routing.waiting else now - looked
            looked = now
            at_rest = (shown or routing.leaves_for) and min(quiet, now - changed) >= _QUIET_SECONDS
            # A page that never rests is taken as it is, before the watch gives it up.
            restless = idle >= self.script_seconds / 2 or now >= deadline
            if at_rest or quiet >= _PATIENT_SECONDS or restless:
                return bool(shown)
            await asyncio.sleep(_TICK)
