"""Reads a document in a process of its own, which is killed if it takes too much time or memory."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar, cast

from focused.documents import _limits
from focused.documents._model import DocumentKind, Unreadable

T = TypeVar("T")
Cancelled = Callable[[], bool]

# The path comes from the parent, whose code may be in an egg.
_START = "import sys; sys.path[:] = sys.argv[1:]; from focused.documents._isolation import serve; serve()"
_idle: list[Any] = []


class ReadingCancelled(Exception):
    """The caller no longer wanted the document."""


def isolated(kind: DocumentKind, work: Callable[..., T], *arguments: Any, cancelled: Cancelled | None = None) -> T:
    """`work(*arguments)` in another process. Raises Unreadable past a limit, and ReadingCancelled if `cancelled()`."""
    import psutil

    reader, answers, is_reusable = _take_reader(), list[Any](), False
    thread = Thread(target=_exchange, args=(reader, (kind, work, arguments), answers), daemon=True)
    try:
        with suppress(psutil.Error):
            # Processor time, so that a busy machine refuses no more documents than an idle one.
            deadline = sum(reader.cpu_times()[:2]) + _limits.MAX_READER_SECONDS
            thread.start()
            while thread.is_alive():
                if cancelled and cancelled():
                    raise ReadingCancelled
                if reader.memory_info().rss > _limits.MAX_READER_BYTES:
                    raise Unreadable(f"needs more than {_limits.MAX_READER_BYTES // 2**20} MB of memory to read", kind)
                if sum(reader.cpu_times()[:2]) > deadline:
                    raise Unreadable(f"needs more than {_limits.MAX_READER_SECONDS:g} seconds to read", kind)
                thread.join(0.02)
            # Memory that a large document took is not given back, and would count against the next.
            is_reusable = bool(answers) and reader.memory_info().rss < _limits.MAX_READER_BYTES // 4
    finally:
        (_idle.append if is_reusable else _end)(reader)
    # A process that was told to end, as by a service manager, says nothing of the document.
    if not answers and reader.returncode in (-signal.SIGTERM, -signal.SIGINT):
        return isolated(kind, work, *arguments, cancelled=cancelled)
    if not answers or isinstance(answers[0], Unreadable):
        raise answers[0] if answers else Unreadable(f"crashed the {kind.upper()} reader", kind)
    return cast(T, answers[0])


@atexit.register
def end_readers() -> None:
    """Ends the processes that wait for another document."""
    while _idle:
        _end(_idle.pop())


def _take_reader() -> Any:
    import psutil

    with suppress(IndexError):
        while (reader := _idle.pop()).poll() is not None:
            _end(reader)
        return reader
    command, pipe = [sys.executable, "-c", _START, *sys.path], subprocess.PIPE
    # In a session of its own, Ctrl-C doesn't reach it even while it starts, and so can't pass for a crash.
    return psutil.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)


def _exchange(reader: Any, task: object, answers: list[Any]) -> None:
    with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
        pickle.dump(task, reader.stdin)
        reader.stdin.flush()
        answers.append(pickle.load(reader.stdout))


def _end(reader: Any) -> None:
    if reader.poll() is None:
        reader.kill()
    reader.wait()
    reader.stdout.close()
    with suppress(OSError):
        reader.stdin.close()


def serve() -> None:
    """The reader process. It ends when its input closes, even in the middle of a document, so it outlives no parent."""
    answers, sys.stdout, worker = sys.stdout.buffer, sys.stderr, ThreadPoolExecutor(1)

    def answer(kind: DocumentKind, work: Callable[..., Any], arguments: Any) -> None:
        try:
            result = work(*arguments)
        except Exception as error:
            result = error if isinstance(error, Unreadable) else Unreadable(f"broken {kind.upper()}", kind)
        pickle.dump(result, answers)
        answers.flush()

    try:
        while True:
            worker.submit(answer, *pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)
