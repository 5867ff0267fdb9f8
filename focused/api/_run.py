"""One run of a crawl in a child process, as its caller sees it. `_child.py` is the other side."""

import atexit
import json
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import date
from numbers import Real
from queue import Empty, SimpleQueue
from subprocess import PIPE, Popen
from typing import IO, Any

import cloudpickle

from focused.blas import use_one_blas_thread
from focused.errors import FocusedError, InputError
from focused.escaping import printable, without_passwords
from focused.options import ARGUMENTS

logger = logging.getLogger("focused")

Event = dict[str, Any]
_POLL_SECONDS = 0.25


def run(arguments: dict[str, Any], settings: Any, scorer: Any, progress: bool | None) -> Generator[Event, None, None]:
    """The child's events, and an `idle` one now and then. Raises the error that ended the crawl.

    Closing the generator stops the crawl resumably, and waits until its process is gone.
    """
    ending, bar, due = None, None, 0.0
    with _child(_job(arguments, settings, scorer)) as (process, events), _progress_bar(progress) as draw:
        while True:
            try:
                event = events.get(timeout=_POLL_SECONDS)
            except Empty:
                event = {"event": "idle"}
            if event is None:
                break
            if event["event"] == "log":
                logger.log(event["level"], "%s", printable(without_passwords(event["message"])))
            elif event["event"] == "ended":
                ending = event
            bar = event.get("bar", bar)
            if bar and (ending or time.monotonic() >= due):
                draw(*bar)
                due = time.monotonic() + _POLL_SECONDS
            yield event
    if ending is None:
        raise FocusedError(f"The crawl's process ended with status {process.wait()}. The same call resumes the crawl.")
    if ending["status"]:
        raise (InputError if ending["status"] == 2 else FocusedError)(ending["message"])
    logger.info("%s", ending["message"])


def run_to_the_end(arguments: dict[str, Any], settings: Any, scorer: Any, progress: bool | None) -> str:
    """Gives the crawl's folder."""
    with closing(run(arguments, settings, scorer, progress)) as events:
        [folder] = (event["folder"] for event in events if event["event"] == "opened")
    return str(folder)


def plain(name: str, value: Any) -> Any:
    """A number becomes the text that a command would give. A generator, a set or a column becomes a list."""
    if value is None or isinstance(value, str | date | Mapping):
        return value
    if isinstance(value, Real) and name in ARGUMENTS and ARGUMENTS[name].metavar in ("N", "DATE", None):
        return str(value).removesuffix(".0")
    if isinstance(value, Real | bytes):
        raise InputError(f"{name}={value!r:.80} is not valid. Give it as text.")
    if isinstance(value, os.PathLike) or not isinstance(value, Iterable):
        return value
    if getattr(value, "ndim", 1) != 1:
        # Iterating a DataFrame would give the names of its columns.
        raise InputError(f"`{name}` takes one column, and not a whole table. Pick it as in table['url'].")
    cells = value.dropna() if hasattr(value, "dropna") else value
    found = [str(cell) if isinstance(cell, Real) else cell for cell in cells if cell is not None]
    return sorted(found, key=str) if isinstance(value, set | frozenset) else found


def _job(arguments: dict[str, Any], settings: Any, scorer: Any) -> bytes:
    settings = {} if settings is None else settings
    if not isinstance(settings, Mapping) or not all(isinstance(name, str) for name in settings):
        raise InputError("`settings` takes a dict from names to values, such as {'DOWNLOAD_DELAY': 2}.")
    settings = dict(settings) | ({} if scorer is None else {"FOCUSED_SCORER": scorer})
    arguments = {name: plain(name, value) for name, value in arguments.items()}
    # cloudpickle sends only the code of `__main__`, but a module that was loaded from a file can't be imported either.
    for part in (part for it in settings.values() for part in (it if isinstance(it, Mapping) else [it])):
        module = sys.modules.get(getattr(part, "__module__", None) or "")
        if module and not any(finder.find_spec(module.__name__.partition(".")[0], None) for finder in sys.meta_path):
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps((arguments, settings)))
    except Exception as error:
        raise InputError(
            f"An argument or setting can't be sent to the crawl's process ({error}). A scorer or a pipeline must not "
            "hold an open file, a connection or a lock: let it make those when it first needs them."
        ) from error


@contextmanager
def _child(job: bytes) -> Iterator[tuple[Popen[bytes], SimpleQueue[Event | None]]]:
    """Threads drain both of its pipes, so that the crawl goes on while the caller is busy with a page."""
    # The child imports what the caller can. In a session of its own, it leaves Ctrl-C to the caller.
    command = [sys.executable, "-P", "-u", "-c", "from focused.api._child import Child; Child().main()"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "PYTHONIOENCODING": "utf-8:replace"}
    use_one_blas_thread(env)
    process = Popen(command, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True)
    orders, events = process.stdin, SimpleQueue[Event | None]()
    assert orders
    readers = [
        threading.Thread(target=_read_events, args=(process.stdout, events), daemon=True),
        threading.Thread(target=_pass_on, args=(process.stderr,), daemon=True),
    ]
    for reader in readers:
        reader.start()

    def stop() -> None:
        """A second interrupt doesn't wait for the final files. The crawl resumes after that too."""
        atexit.unregister(stop)
        try:
            if readers[0].is_alive():
                with suppress(OSError, ValueError), orders:
                    orders.write(b".")  # Closing is not enough, since a fork of the caller may hold the pipe.
            process.wait()
        finally:
            if sys.platform != "win32":
                with suppress(OSError):  # The crawl's helpers, such as a browser, are in its process group.
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
            with suppress(OSError):
                orders.close()
            for reader in readers:
                reader.join(timeout=2)

    atexit.register(stop)
    try:
        with suppress(OSError):
            orders.write(job)
            orders.flush()
        yield process, events
    finally:
        stop()


def _read_events(lines: IO[bytes], events: SimpleQueue[Event | None]) -> None:
    with lines:
        for line in lines:
            with suppress(ValueError):  # Imports may print before the child has taken over its standard output.
                events.put(json.loads(line[line.index(b'{"event"') :]))
    events.put(None)


def _pass_on(lines: IO[bytes]) -> None:
    """To Python's standard error, which a notebook shows."""
    with lines:
        for line in lines:
            with suppress(OSError, ValueError):
                print(line.decode(errors="replace"), end="", file=sys.stderr)


@contextmanager
def _progress_bar(wanted: bool | None) -> Iterator[Callable[[int, int, str], object]]:
    """Gives a function that draws the pages spent, the budget and a text. By default it shows where someone watches."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if wanted is not False and hasattr(shell, "kernel"):
        # Plain HTML, which needs no widget extension.
        display = sys.modules["IPython.display"].display({"text/plain": "Starting…"}, raw=True, display_id=True)
        html = '<progress value="{}" max="{}"></progress> {}'.format
        yield lambda *figures: display.update({"text/plain": figures[-1], "text/html": html(*figures)}, raw=True)
    elif wanted or (wanted is None and sys.stderr and sys.stderr.isatty()):
        from rich.console import Console
        from rich.progress import Progress

        console = Console(file=sys.stderr, force_jupyter=False)
        # Output that goes to the same terminal appears above the bar. Output that goes to a file must stay there.
        with Progress(console=console, auto_refresh=False, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task("Starting…", total=None)
            yield lambda done, of, text: bar.update(task, description=text, completed=done, total=of, refresh=True)
    else:
        yield lambda *_: None
