"""The process that runs a crawl for the Python API. Twisted's reactor can't start twice, or in a running loop.

It reads a pickled job from standard input, and stops resumably when anything more comes or the input ends, as it does
if the caller dies. It answers on standard output, with one JSON object to a line.
"""

import json
import logging
import os
import pickle
import signal
import threading
import time
from contextlib import suppress
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from focused.api.given import with_import_paths
from focused.api.process import new_process
from focused.collection.revision import waiting_pages
from focused.engine.services import Runtime, visits_recorded
from focused.errors import FocusedError, InputError
from focused.extensions.ending import exit_status_of
from focused.frontier.visit import Visit
from focused.store import Fate

_SECONDS_FOR_REQUESTS_IN_FLIGHT = 5


class Child(logging.Handler):
    """Tells the caller of warnings, progress and newly kept pages. What user code prints goes to standard error."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        self._runtime: Runtime | None = None

    def main(self) -> None:
        try:
            status, message = self._crawl()
        except FocusedError as error:
            status, message = 2 if isinstance(error, InputError) else 1, str(error)
        self._send("ended", status=status, message=message)

    def emit(self, record: logging.LogRecord) -> None:
        self._send("log", level=record.levelno, message=self.format(record))

    def _send(self, event: str, **fields: Any) -> None:
        assert self.lock
        with self.lock, suppress(OSError):
            self._output.write(json.dumps({"event": event, **fields}) + "\n")

    def _crawl(self) -> tuple[int, str]:
        try:
            arguments, settings = pickle.load(self._input)
        except Exception as error:
            raise InputError(f"An argument or setting can't be rebuilt in the crawl's process: {error!r}") from error
        threading.Thread(target=self._stop_when_told, daemon=True).start()
        try:
            process = new_process({name: with_import_paths(name, it) for name, it in settings.items()}, self)
        except (TypeError, ValueError) as error:
            raise InputError(f"A setting is not valid ({error}). Give components as {{MyPipeline: 500}}.") from error
        crawler = process.create_crawler("focused")
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._recorded, visits_recorded)
        task = process.crawl(crawler, **arguments)
        process.start()
        ending = exit_status_of(crawler)
        if not ending.message and task.done() and not task.cancelled() and (failure := task.exception()):
            kind = InputError if isinstance(failure, TypeError | ValueError) else FocusedError
            raise kind(f"The crawl could not start with these arguments and settings: {failure!r}")
        return ending.status, ending.message

    async def _opened(self, sender: Crawler) -> None:
        with suppress(NotConfigured):
            self._runtime = runtime = Runtime.of(sender)
            crawl = runtime.crawl
            # A killed run may have kept pages that it never yielded. This one yields them.
            waiting = await runtime.thread.call(waiting_pages, crawl.store) if crawl.options.streams else []
            self._send("opened", folder=str(crawl.options.out.resolve()), at=crawl.opened_at, waiting=waiting)
            self._recorded([])

    def _recorded(self, visits: list[Visit]) -> None:
        if self._runtime:
            crawl, ids = self._runtime.crawl, [visit.lease.address.id for visit in visits if visit.fate == Fate.KEPT]
            text = f"{crawl.spent:,}/{crawl.options.pages:,} pages, {crawl.frontier.counters.kept:,} kept"
            self._send("progress", ids=ids, bar=(crawl.spent, crawl.options.pages, text))

    def _stop_when_told(self) -> None:
        self._input.read(1)
        signal.raise_signal(signal.SIGTERM)
        time.sleep(_SECONDS_FOR_REQUESTS_IN_FLIGHT)
        # Scrapy would wait for a silent server until the download times out. The next run asks it again.
        if not (self._runtime and self._runtime.state.closing):
            os._exit(1)
