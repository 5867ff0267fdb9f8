"""One run of a crawl in a child process, as its caller sees it. `_child.py` is the other side."""

import atexit
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

import cloudpickle

from focused.api._progress import progress_bar
from focused.api._values import plain
from focused.errors import FocusedError, InputError
from focused.escaping import printable, without_passwords

logger = logging.getLogger("focused")

_POLL_SECONDS = 0.25
_SECONDS_FOR_THE_LAST_OUTPUT = 2
_PROGRESS = "{spent:,}/{budget:,} pages, {kept:,} kept"


class Run:
    """Use it in a `with` block. Leaving the block stops the crawl resumably, and waits until its process is gone."""

    def __init__(
        self, arguments: Mapping[str, Any], settings: Mapping[str, Any] | None, scorer: Any, progress: bool | None
    ) -> None:
        settings = {} if settings is None else settings
        if not isinstance(settings, Mapping) or not all(isinstance(name, str) for name in settings):
            raise InputError("`settings` takes a dict from names to values, such as {'DOWNLOAD_DELAY': 2}.")
        settings = dict(settings) | ({} if scorer is None else {"FOCUSED_SCORER": scorer})
        self._job = _pickled({name: plain(name, value) for name, value in arguments.items()}, settings)
        self._progress = progress
        self._events: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self.folder = Path()
        """The crawl's, once `newly_kept` has yielded a page or ended."""
        self.opened_at = 0.0
        """By the store's clock."""
        self.waiting: set[int] = set()
        """The kept pages that earlier runs did not send on."""
        self.store_address: str | None = settings.get("FOCUSED_STORE")
        """A shared store's, if a setting gave it. The folder doesn't hold its password."""

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(
            # The child imports what the caller can. In a session of its own, it leaves Ctrl-C to the caller.
            [sys.executable, "-P", "-u", "-c", "from focused.api._child import main; main()"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "PYTHONIOENCODING": "utf-8:replace"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        # Threads drain both pipes, so the crawl goes on while the caller is busy with a page.
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._read_events, self._read_output)]
        for reader in self._readers:
            reader.start()
        atexit.register(self._stop)
        try:
            self._write(len(self._job).to_bytes(8) + self._job)
        except KeyboardInterrupt:
            # A large scorer takes a while to send, and the child would wait for the rest.
            self._process.kill()
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        atexit.unregister(self._stop)
        self._stop()

    def wait(self) -> None:
        """Run to the end."""
        with self:
            deque(self.newly_kept(), maxlen=0)

    def newly_kept(self) -> Iterator[list[int]]:
        """Ids of pages, and an empty list now and then, until the crawl ends. Raises the error that ended it."""
        ending, figures, due = None, None, 0.0
        with progress_bar(self._progress) as draw:
            while (event := self._next_event()) is not None:
                match event["event"]:
                    case "log":
                        logger.log(event["level"], "%s", printable(without_passwords(event["message"])))
                    case "opened":
                        self.folder, self.opened_at = Path(event["folder"]), event["at"]
                        self.waiting = set(event["waiting"])
                    case "progress":
                        figures = event["spent"], event["budget"], _PROGRESS.format_map(event)
                    case "ended":
                        ending = event
                if figures and (ending or time.monotonic() >= due):
                    draw(*figures)
                    due = time.monotonic() + _POLL_SECONDS
                yield event.get("ids", [])
        if ending is None:
            status = self._process.wait()
            raise FocusedError(f"The crawl's process ended with status {status}. The same call resumes the crawl.")
        if ending["status"]:
            raise (InputError if ending["status"] == 2 else FocusedError)(ending["message"])
        logger.info("%s", ending["message"])

    def _next_event(self) -> dict[str, Any] | None:
        try:
            return self._events.get(timeout=_POLL_SECONDS)
        except Empty:
            return {"event": "idle"}

    def _read_events(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                # Python's own start may print before the child has taken over its standard output.
                with suppress(ValueError):
                    self._events.put(json.loads(line[line.index(b'{"event"') :]))
        self._events.put(None)

    def _read_output(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as lines:
            for line in lines:
                with suppress(OSError, ValueError):
                    print(line.decode(errors="replace"), end="", file=sys.stderr)

    def _write(self, data: bytes) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _stop(self) -> None:
        """A second interrupt doesn't wait for the final files. The crawl resumes after that too."""
        process = self._process
        assert process.stdin is not None
        try:
            if self._readers[0].is_alive():
                self._write(b".")
            process.wait()
        finally:
            if sys.platform != "win32":
                # The crawl's helpers, such as a browser, are in its process group.
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()
            for reader in self._readers:
                reader.join(_SECONDS_FOR_THE_LAST_OUTPUT)


def _send_by_value_what_cant_be_imported(settings: Mapping[str, Any]) -> None:
    """cloudpickle does so only for `__main__`, but a module may also have been loaded straight from its file."""
    for value in settings.values():
        for part in value if isinstance(value, Mapping) else [value]:
            module = sys.modules.get(getattr(part, "__module__", None) or "")
            package = module.__name__.partition(".")[0] if module else None
            if package and not any(finder.find_spec(package, None) for finder in sys.meta_path):
                cloudpickle.register_pickle_by_value(module)


def _pickled(arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> bytes:
    _send_by_value_what_cant_be_imported(settings)
    try:
        return bytes(cloudpickle.dumps((arguments, settings)))
    except Exception as error:
        raise InputError(
            f"An argument or setting can't be sent to the crawl's process ({error}). A scorer or a pipeline must not "
            "hold an open file, a connection or a lock: let it make those when it first needs them."
        ) from error
