"""Has documents read in other processes, so that the crawl's own thread is never busy with one for long."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from focused.documents import Document, Unreadable, end_readers, isolated, may_be_isolated, parse_or_reason

HEAVY_BYTES = 100_000
_MOST_PROCESSES = 4
_MOST_OF_PACKED_FORMATS = 2
"""While one PDF or the like runs into its limits, others are still read."""
_PAGES_BEFORE_STARTING = 20
"""A process takes as long to start as this many heavy pages take to read."""


class Readers:
    """Each of its threads waits for one of the processes of `documents.isolated`."""

    def __init__(self, processes: int | None, stopping: Callable[[], bool]) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        processes = min(cores - 1, _MOST_PROCESSES) if processes is None else processes
        self._for_packed_formats = ThreadPoolExecutor(_MOST_OF_PACKED_FORMATS, "reader")
        self._for_heavy_pages = ThreadPoolExecutor(max(1, processes), "reader")
        self._room, self._heavy_pages, self._closed = 2 * processes, 0, False
        self._cancelled = lambda: self._closed or stopping()

    async def parse(self, url: str, body: bytes, content_type: str | None) -> Document | Unreadable | None:
        """None if the caller should parse the page itself: it is small, or the processes have enough to do.

        A PDF or the like is always read elsewhere. Raises ReadingCancelled if the crawl stops meanwhile.
        """
        loop, page = asyncio.get_running_loop(), (url, body, content_type)
        if may_be_isolated(body):
            return await loop.run_in_executor(self._for_packed_formats, parse_or_reason, *page, self._cancelled)
        self._heavy_pages += len(body) >= HEAVY_BYTES
        if len(body) < HEAVY_BYTES or self._heavy_pages <= _PAGES_BEFORE_STARTING or not self._room:
            return None
        self._room -= 1
        try:
            # The caller then finds out whether the page or the process was at fault.
            with suppress(Unreadable, OSError):
                return await loop.run_in_executor(
                    self._for_heavy_pages, partial(isolated, "html", parse_or_reason, *page)
                )
            return None
        finally:
            self._room += 1

    def close(self) -> None:
        self._closed = True
        for waiters in (self._for_packed_formats, self._for_heavy_pages):
            waiters.shutdown(cancel_futures=True)
        end_readers()
