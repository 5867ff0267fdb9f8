"""Reads a document in a process of its own, which is killed if it takes too much time or memory."""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from focused.documents import _limits
from focused.documents._model import DocumentKind, Unreadable

T = TypeVar("T")
Cancelled = Callable[[], bool]

_POLL_SECONDS = 0.02
# The path comes from the parent, whose code may be in an egg.
_START = "import sys; sys.path[:] = sys.argv[1:]; from focused.documents._isolation import serve; serve()"
_idle: list["_ReaderProcess"] = []


class ReadingCancelled(Exception):
    """The caller no longer wanted the document."""


class _Stopped(Exception):
    """The process was told to end, as by a service manager. That says nothing of the document."""


def isolated(kind: DocumentKind, work: Callable[..., T], *arguments: Any, cancelled: Cancelled | None = None) -> T:
    """`work(*arguments)` in another process. Raises Unreadable past a limit, and ReadingCancelled if `cancelled()`."""
    reader = _take_reader()
    try:
        result = reader.run(kind, work, arguments, cancelled)
        # Memory that a large document took is not given back, and would count against the next.
        is_reusable = reader.memory() < _limits.MAX_READER_BYTES // 4
    except _Stopped:
        reader.end()
        return isolated(kind, work, *arguments, cancelled=cancelled)
    except BaseException:
        reader.end()
        raise
    if is_reusable:
        _idle.append(reader)
    else:
        reader.end()
    if isinstance(result, Unreadable):
        raise result
    return cast(T, result)


@atexit.register
def end_readers() -> None:
    """Ends the processes that wait for another document."""
    while _idle:
        _idle.pop().end()


def _take_reader() -> "_ReaderProcess":
    with suppress(IndexError):
        while not (reader := _idle.pop()).is_alive():
            reader.end()
        return reader
    return _ReaderProcess()


class _ReaderProcess:
    def __init__(self) -> None:
        import psutil

        command = [sys.executable, "-c", _START, *sys.path]
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        # In a session of its own, Ctrl-C doesn't reach it even while it starts, and so can't pass for a crash.
        self._process = psutil.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, start_new_session=True)
        self._gone = psutil.Error

    def run(self, kind: DocumentKind, work: Callable[..., Any], arguments: Any, cancelled: Cancelled | None) -> Any:
        answers: list[Any] = []

        def exchange() -> None:
            with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                pickle.dump((kind, work, arguments), self._process.stdin)
                self._process.stdin.flush()
                answers.append(pickle.load(self._process.stdout))

        started, thread = self._seconds(), threading.Thread(target=exchange, daemon=True)
        thread.start()
        while thread.is_alive():
            if cancelled and cancelled():
                raise ReadingCancelled
            if self.memory() > _limits.MAX_READER_BYTES:
                raise Unreadable(f"needs more than {_limits.MAX_READER_BYTES // 2**20} MB of memory to read", kind)
            if self._seconds() - started > _limits.MAX_READER_SECONDS:
                raise Unreadable(f"needs more than {_limits.MAX_READER_SECONDS:g} seconds to read", kind)
            thread.join(_POLL_SECONDS)
        if not answers:
            with suppress(self._gone):
                if self._process.wait(1) in (-signal.SIGTERM, -signal.SIGINT):
                    raise _Stopped
            raise Unreadable(f"crashed the {kind.upper()} reader", kind)
        return answers[0]

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        with suppress(self._gone):
            return int(self._process.memory_info().rss)
        return 0

    def _seconds(self) -> float:
        """Processor time, so that a busy machine refuses no more documents than an idle one."""
        with suppress(self._gone):
            return float(sum(self._process.cpu_times()[:2]))
        return 0.0

    def end(self) -> None:
        with suppress(self._gone):
            self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


def serve() -> None:
    """The reader process. It ends when its input closes, even in the middle of a document, so it outlives no parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        kind, work, arguments = tasks.get()
        try:
            result = work(*arguments)
        except Unreadable as error:
            result = error
        except Exception:
            result = Unreadable(f"broken {kind.upper()}", kind)
        pickle.dump(result, answers)
        answers.flush()
