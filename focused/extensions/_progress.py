"""How the crawl is going: a live line on a terminal, and plain log lines elsewhere."""

import asyncio
import logging
import sys
from typing import TYPE_CHECKING

from scrapy import signals

from focused.engine.services import RunComponent, Runtime, visits_recorded
from focused.extensions._pace import Pace

if TYPE_CHECKING:
    from rich.live import Live

logger = logging.getLogger("focused")

_LIVE_SECONDS, _LOG_SECONDS = 0.25, 15.0


class Progress(RunComponent):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._pace = Pace(runtime.crawl.options.minutes)
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._redirected: list[logging.StreamHandler] = []  # type: ignore[type-arg]
        runtime.crawler.signals.connect(self._pace.add, visits_recorded)
        runtime.crawler.signals.connect(self._opened, signals.spider_opened)
        runtime.crawler.signals.connect(self._closed, signals.spider_closed)

    def _opened(self) -> None:
        if sys.stderr.isatty():
            self._go_live()
        self._show(first=True)

    def _go_live(self) -> None:
        from rich.console import Console
        from rich.live import Live

        terminal = sys.stderr
        self._live = Live(console=Console(file=terminal), auto_refresh=False, transient=True, redirect_stdout=False)
        self._live.start()
        # Log lines then appear above the display, and don't tear it.
        handlers = [it for it in logging.root.handlers if isinstance(it, logging.StreamHandler)]
        self._redirected = [handler for handler in handlers if handler.stream is terminal]
        for handler in self._redirected:
            handler.setStream(sys.stderr)

    def _show(self, first: bool = False) -> None:
        crawl = self._runtime.crawl
        counters, done, total = crawl.frontier.counters, crawl.spent, crawl.options.pages
        if crawl.options.recrawl:
            total = counters.recrawl_due + done
            done += counters.recrawl_changed + counters.recrawl_unchanged + counters.recrawl_gone
        line = self._pace.line(done, total, counters.kept)
        if self._live:
            from rich.console import Group
            from rich.progress_bar import ProgressBar
            from rich.text import Text

            self._live.update(Group(Text(line), ProgressBar(total or 1, done)), refresh=True)
        elif not first:
            logger.info("%s", line)
        self._timer = asyncio.get_running_loop().call_later(_LIVE_SECONDS if self._live else _LOG_SECONDS, self._show)

    def _closed(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._live.stop()
            for handler in self._redirected:
                handler.setStream(sys.stderr)
