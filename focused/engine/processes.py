"""Other processes, for the documents that would keep the crawl's own thread busy for long."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from focused.documents import Document, Unreadable, end_readers, may_be_isolated, parse_or_reason
from focused.engine.child_process import serve_parent

T = TypeVar("T")

HEAVY_BYTES = 100_000
_MOST_PROCESSES = 4
_MOST_READERS = 2
"""Reader processes at once. While one document runs into its limits, others are still read."""
_PAGES_BEFORE_STARTING = 20
"""A process takes as long to start as this many heavy pages take to read."""


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MOST_PROCESSES)


class HeavyWork:
    """A pool that starts when it is worth it. Its queue is bounded: what doesn't fit is the caller's to do."""

    def __init__(self, processes: int) -> None:
        self._processes = processes
        self._pool: Executor | None = None
        self._room = threading.Semaphore(2 * processes)
        self._offered = 0
        self._waiters = ThreadPoolExecutor(_MOST_READERS, "reader")
        self._closed = False

    async def parse(
        self, url: str, body: bytes, content_type: str | None, stopping: Callable[[], bool]
    ) -> Document | Unreadable | None:
        """What another process reads, or None if the caller should parse the page itself.

        A PDF or the like is always read elsewhere. Raises ReadingCancelled if `stopping()` becomes true meanwhile.
        """
        if not may_be_isolated(body):
            return await self.offload(len(body), parse_or_reason, url, body, content_type)
        waiting = self._waiters.submit(parse_or_reason, url, body, content_type, lambda: self._closed or stopping())
        return await asyncio.wrap_future(waiting)

    async def offload(self, size: int, work: Callable[..., T], *arguments: Any) -> T | None:
        """What another process makes of a page of that size, or None if the caller should do the work."""
        future = self.offer(size, work, *arguments)
        with suppress(BrokenExecutor):
            return await asyncio.wrap_future(future) if future else None
        return None

    def offer(self, size: int, work: Callable[..., T], *arguments: Any) -> Future[T] | None:
        if size < HEAVY_BYTES or not self._processes:
            return None
        self._offered += 1
        if self._offered <= _PAGES_BEFORE_STARTING or not self._room.acquire(blocking=False):
            return None
        if self._pool is None:
            # Unlike the standard library's, its processes don't run the user's script again.
            from loky import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(self._processes, initializer=serve_parent, initargs=(os.getpid(),))
        try:
            future = self._pool.submit(work, *arguments)
        except (BrokenExecutor, OSError):
            # Its place stays taken, so a pool that can't work is soon not asked again.
            return None
        future.add_done_callback(lambda _: self._room.release())
        return future

    def end_pool(self) -> None:
        """Gives back its processes' memory, once they have done what they were given."""
        self._processes = 0
        if self._pool:
            self._pool.shutdown()

    def close(self) -> None:
        self._closed = True
        self._waiters.shutdown(cancel_futures=True)
        end_readers()
        self.end_pool()
