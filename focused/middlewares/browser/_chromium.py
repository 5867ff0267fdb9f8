"""The browser's life, through scrapy-playwright's provider."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from playwright.async_api import Browser, BrowserContext
from scrapy.settings import Settings
from scrapy_playwright.handler import Config
from scrapy_playwright.provider import PlaywrightBrowserProvider

from focused.escaping import printable
from focused.middlewares.browser._settings import launch_options

logger = logging.getLogger(__name__)

_OPEN_SECONDS, _CLOSE_SECONDS = 60, 10


class Chromium:
    """Starts for the first page, and again after it has crashed or hung."""

    def __init__(self, settings: Settings) -> None:
        self._config = replace(Config.from_settings(settings), launch_options=launch_options(settings))
        self._user_agent = settings["USER_AGENT"]
        self._provider = PlaywrightBrowserProvider(self._config)
        self._browser: Browser | None = None
        self._lock = asyncio.Lock()
        self.cannot_start = False

    @asynccontextmanager
    async def context(self) -> AsyncIterator[BrowserContext]:
        """A profile of its own for one page, so that no page sees what another stored."""
        browser, context, responds = await self._running(), None, False
        opening = browser.new_context(user_agent=self._user_agent, service_workers="block", accept_downloads=False)
        try:
            context = await asyncio.wait_for(opening, _OPEN_SECONDS)
            yield context
        finally:
            if context:
                with suppress(Exception):
                    await asyncio.wait_for(context.close(), _CLOSE_SECONDS)
                    responds = True
            if not responds and browser is self._browser:
                self._browser = None

    async def _running(self) -> Browser:
        async with self._lock:
            if not self.cannot_start and not (self._browser and self._browser.is_connected()):
                await self.close()
                try:
                    await self._provider.start()
                    self._browser = await self._provider.launch_browser()
                except Exception as error:
                    self.cannot_start = True
                    logger.error("Chromium did not start, so this run renders no page. %s", _advice(str(error)))
            if self._browser is None:
                raise RuntimeError("Chromium did not start")
            return self._browser

    async def close(self) -> None:
        """Playwright's driver takes its browser with it."""
        provider, self._provider, self._browser = self._provider, PlaywrightBrowserProvider(self._config), None
        with suppress(Exception):
            await asyncio.wait_for(provider.close(), _CLOSE_SECONDS)


def _advice(error: str) -> str:
    if "sandboxing failed" in error or "No usable sandbox" in error:
        return 'Its sandbox does not work here. PLAYWRIGHT_LAUNCH_OPTIONS={"chromium_sandbox": false} goes without.'
    return "Check the installation and PLAYWRIGHT_LAUNCH_OPTIONS. Playwright says: " + printable(error.split("\n")[0])
