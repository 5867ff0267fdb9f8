"""How the crawl is going: a live line on a terminal, and plain log lines elsewhere."""

import asyncio
import logging
import sys
import time
from collections import deque
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from focused.engine.crawl import Crawl
from focused.engine.services import Component, visits_recorded
from focused.frontier.visit import Result, Visit
from focused.store import Fate, Kind

if TYPE_CHECKING:
    from rich.live import Live

logger = logging.getLogger("focused")

_LIVE_SECONDS, _LOG_SECONDS = 0.25, 15.0
_RECENT_PAGES = 100
_RECENT_SECONDS = 30.0
_FINE = (Result.FETCHED, Result.NOT_MODIFIED, Result.REDIRECTED, Result.UNTRIED)
_OPTIONAL = (Kind.ROBOTS, Kind.TDM_FILE)


@dataclass(eq=False)
class Progress(Component):
    _crawler: Crawler
    _crawl: Crawl

    def __post_init__(self) -> None:
        self._recent: deque[tuple[bool, str]] = deque(maxlen=_RECENT_PAGES)
        self._readings: deque[tuple[float, int]] = deque()
        self._errors = 0
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._redirected: list[logging.StreamHandler] = []  # type: ignore[type-arg]
        self._crawler.signals.connect(self._count, visits_recorded)
        self._crawler.signals.connect(self._opened, signals.spider_opened)
        self._crawler.signals.connect(self._closed, signals.spider_closed)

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
        crawl = self._crawl
        counters, done, total = crawl.frontier.counters, crawl.spent, crawl.options.pages
        if crawl.options.recrawl:
            total = counters.recrawl_due + done
            done += counters.recrawl_changed + counters.recrawl_unchanged + counters.recrawl_gone
        line = self._line(done, total, counters.kept)
        if self._live:
            from rich.console import Group
            from rich.progress_bar import ProgressBar
            from rich.text import Text

            self._live.update(Group(Text(line), ProgressBar(total or 1, done)), refresh=True)
        elif not first:
            logger.info("%s", line)
        self._timer = asyncio.get_running_loop().call_later(_LIVE_SECONDS if self._live else _LOG_SECONDS, self._show)

    def _count(self, visits: list[Visit]) -> None:
        for visit in visits:
            address, previous = visit.lease.address, visit.lease.previous
            if fate := visit.fate or (previous.fate if previous else None):
                self._recent.append((fate == Fate.KEPT, address.host))
            if visit.fate == Fate.ERROR or (visit.result not in _FINE and address.kind not in _OPTIONAL):
                self._errors += 1

    def _line(self, spent: int, budget: int, kept: int) -> str:
        now = time.monotonic()
        self._readings.append((now, spent))
        while len(self._readings) > 2 and now - self._readings[1][0] > _RECENT_SECONDS:
            self._readings.popleft()
        then, spent_then = self._readings[0]
        rate = (spent - spent_then) / (now - then) if now > then else 0.0
        estimates = [(budget - spent) / rate] if rate else []
        estimates += [] if self._crawl.deadline is None else [self._crawl.deadline - now]
        left = timedelta(seconds=round(max(0.0, min(estimates)))) if estimates else "?"
        harvest = sum(was_kept for was_kept, _ in self._recent) / max(1, len(self._recent))
        hosts = len({host for _, host in self._recent})
        return (
            f"{spent:,}/{budget:,} pages, {kept:,} kept, lately {harvest:.0%} | {rate:.1f}/s, "
            f"{hosts} hosts, {self._errors:,} errors | {left} left"
        )

    def _closed(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._live.stop()
            for handler in self._redirected:
                handler.setStream(sys.stderr)
