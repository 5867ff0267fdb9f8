"""The process that runs a crawl for the Python API. Twisted's reactor can't start twice, or in a running loop.

It reads a pickled job from standard input, and stops resumably when anything more comes or the input ends, as it does
if the caller dies. It answers on standard output, with one JSON object to a line.
"""

import json
import logging
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from focused.api._objects import with_import_paths
from focused.api.process import new_process
from focused.errors import FocusedError, InputError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from focused.engine.services import Runtime
    from focused.frontier.visit import Visit

_SECONDS_FOR_REQUESTS_IN_FLIGHT = 5


class _Channel(logging.Handler):
    """Takes over standard output. What the user's code prints goes to standard error."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._file = os.fdopen(os.dup(1), "w", encoding="ascii")
        os.dup2(2, 1)

    def send(self, event: str, **fields: Any) -> None:
        assert self.lock is not None
        with self.lock, suppress(OSError):
            self._file.write(json.dumps({"event": event, **fields}) + "\n")
            self._file.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", level=record.levelno, message=self.format(record))


class _Reporter:
    """Tells the caller where the crawl is, how far it has come, and which pages it has newly kept."""

    def __init__(self, channel: _Channel, crawler: "Crawler") -> None:
        from scrapy import signals

        from focused.engine.services import visits_recorded

        self._channel = channel
        self._crawler = crawler
        self.runtime: Runtime | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._recorded, visits_recorded)

    async def _opened(self) -> None:
        from scrapy.exceptions import NotConfigured

        from focused.collection.revision import waiting_pages
        from focused.engine.services import Runtime

        with suppress(NotConfigured):
            self.runtime = runtime = Runtime.of(self._crawler)
            crawl = runtime.crawl
            # A killed run has left them in doubt, so it falls to this one to yield them.
            waiting = await runtime.call(waiting_pages, crawl.store) if crawl.options.streams else []
            self._channel.send("opened", folder=str(crawl.options.out.resolve()), at=crawl.opened_at, waiting=waiting)
            self._recorded([])

    def _recorded(self, visits: "list[Visit]") -> None:
        from focused.store import Fate

        if self.runtime:
            crawl = self.runtime.crawl
            kept = [visit.lease.address.id for visit in visits if visit.fate == Fate.KEPT]
            figures = {"spent": crawl.spent, "budget": crawl.options.pages, "kept": crawl.frontier.counters.kept}
            self._channel.send("progress", ids=kept, **figures)


def _stop_when_told(reporters: list[_Reporter]) -> None:
    os.read(0, 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(_SECONDS_FOR_REQUESTS_IN_FLIGHT)
    # Scrapy would wait for a silent server until the download times out. The next run asks it again.
    if not (reporters and reporters[0].runtime and reporters[0].runtime.state.closing):
        os._exit(1)


def _read_exactly(size: int) -> bytes:
    """Unbuffered, so that a request to stop that follows the job is not swallowed."""
    data = bytearray()
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit(1)
    return bytes(data)


def _run(channel: _Channel) -> tuple[int, str]:
    job, reporters = _read_exactly(int.from_bytes(_read_exactly(8))), list[_Reporter]()
    threading.Thread(target=_stop_when_told, args=(reporters,), daemon=True).start()
    try:
        arguments, settings = pickle.loads(job)
    except Exception as error:
        raise InputError(f"An argument or setting can't be rebuilt in the crawl's process: {error!r}") from error

    from focused.extensions.ending import exit_status_of

    try:
        process = new_process(with_import_paths(settings), channel)
    except (TypeError, ValueError) as error:
        raise InputError(f"A setting is not valid ({error}). Components are given as {{MyPipeline: 500}}.") from error
    crawler = process.create_crawler("focused")
    reporters.append(_Reporter(channel, crawler))
    task = process.crawl(crawler, **arguments)
    process.start()
    ending = exit_status_of(crawler)
    if not ending.message and task.done() and not task.cancelled() and (failure := task.exception()):
        kind = InputError if isinstance(failure, TypeError | ValueError) else FocusedError
        raise kind(f"The crawl could not start with these arguments and settings: {failure!r}")
    return ending.status, ending.message


def main() -> None:
    channel = _Channel()
    try:
        status, message = _run(channel)
    except FocusedError as error:
        status, message = 2 if isinstance(error, InputError) else 1, str(error)
    channel.send("ended", status=status, message=message)
