"""The crawl's own thread."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_Outcome = tuple[asyncio.Future[Any], Any, BaseException | None]

_HOLD_SECONDS = 0.05
"""Results wait for the jobs that start within this time."""


class _Job(NamedTuple):
    future: asyncio.Future[Any]
    work: Callable[..., Any]
    arguments: tuple[Any, ...]


class CrawlThread:
    """Runs jobs in order, those that can wait last, and hands their results to the event loop together.

    Woken for each result, the loop would take turns with this thread at every call that lets go of the interpreter's
    lock. Each turn costs a switch of threads and leaves the processor's caches cold.
    """

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "focused")
        self._jobs: deque[_Job] = deque()
        self._jobs_that_can_wait: deque[_Job] = deque()
        self._start_is_due = False

    async def call(self, work: Callable[..., T], *arguments: Any, can_wait: bool = False) -> T:
        """Run `work` here, so that the event loop never waits for parsing, scoring or the store."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        (self._jobs_that_can_wait if can_wait else self._jobs).append(_Job(future, work, arguments))
        if not self._start_is_due:
            # Once the loop has added the jobs of all that is ready.
            self._start_is_due = True
            loop.call_soon(self._start, loop)
        return await future

    def close(self) -> None:
        self._executor.shutdown()

    def _start(self, loop: asyncio.AbstractEventLoop) -> None:
        self._start_is_due = False
        try:
            self._executor.submit(self._work, loop)
        except RuntimeError as error:  # It is closed.
            while jobs := self._next_jobs():
                _deliver([(jobs.popleft().future, None, error)])

    def _next_jobs(self) -> deque[_Job]:
        return self._jobs or self._jobs_that_can_wait

    def _work(self, loop: asyncio.AbstractEventLoop) -> None:
        while self._next_jobs():
            until = time.monotonic() + _HOLD_SECONDS
            done: list[_Outcome] = []
            while (jobs := self._next_jobs()) and time.monotonic() < until:
                future, work, arguments = jobs.popleft()
                if future.cancelled():
                    continue
                try:
                    done.append((future, work(*arguments), None))
                except BaseException as error:
                    done.append((future, None, error))
            with suppress(RuntimeError):  # A second Ctrl-C has closed the loop.
                loop.call_soon_threadsafe(_deliver, done)


def _deliver(done: list[_Outcome]) -> None:
    for future, result, error in done:
        if future.cancelled():
            continue
        if error is None:
            future.set_result(result)
        else:
            # A future refuses a StopIteration, and would then never end.
            future.set_exception(RuntimeError(repr(error)) if isinstance(error, StopIteration) else error)
