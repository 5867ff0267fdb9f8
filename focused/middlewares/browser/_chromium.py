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
from focused.middlewares.browser._launch import launch_options

logger = logging.getLogger(__name__)

_OPEN_SECONDS, _CLOSE_SECONDS = 60, 10


class NoBrowser(Exception):
    """Chromium did not start, and the user has been told."""


class Chromium:
    """Starts for the first page, and again after a crash."""

    def __init__(self, settings: Settings) -> None:
        self._config = replace(Config.from_settings(settings), launch_options=launch_options(settings))
        self._user_agent = settings["USER_AGENT"]
        self._provider: PlaywrightBrowserProvider | None = None
        self._browser: Browser | None = None
        self._lock = asyncio.Lock()
        self._broken = False

    @asynccontextmanager
    async def context(self) -> AsyncIterator[BrowserContext]:
        """A profile of its own for one page, so that no page sees what another stored."""
        browser = await self._running()
        opening = browser.new_context(user_agent=self._user_agent, service_workers="block", accept_downloads=False)
        try:
            context = await asyncio.wait_for(opening, _OPEN_SECONDS)
        except Exception:
            self._distrust(browser)
            raise
        try:
            yield context
        finally:
            try:
                await asyncio.wait_for(context.close(), _CLOSE_SECONDS)
            except Exception:
                self._distrust(browser)

    def _distrust(self, browser: Browser) -> None:
        if browser is self._browser:
            self._browser = None

    async def _running(self) -> Browser:
        async with self._lock:
            if self._broken:
                raise NoBrowser
            if self._browser is None or not self._browser.is_connected():
                await self.close()
                self._provider = PlaywrightBrowserProvider(self._config)
                try:
                    await self._provider.start()
                    self._browser = await self._provider.launch_browser()
                except Exception as error:
                    self._broken = True
                    logger.error("Chromium did not start, so this run renders no page. %s", _advice(error))
                    raise NoBrowser from error
            return self._browser

    async def close(self) -> None:
        """Playwright's driver takes its browser with it."""
        provider, self._provider, self._browser = self._provider, None, None
        if provider:
            with suppress(Exception):
                await asyncio.wait_for(provider.close(), _CLOSE_SECONDS)


def _advice(error: Exception) -> str:
    if "sandboxing failed" in str(error) or "No usable sandbox" in str(error):
        return 'Its sandbox does not work here. PLAYWRIGHT_LAUNCH_OPTIONS={"chromium_sandbox": false} goes without.'
    first_line = printable(str(error).partition("\n")[0])
    return f"Check the installation and PLAYWRIGHT_LAUNCH_OPTIONS. Playwright says: {first_line}"
