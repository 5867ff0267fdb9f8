"""Stopping a crawl, and having it go on in a process of its own."""

import json
import subprocess
import sys
import threading
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal

from focused.collection import editing
from focused.collection.summary import ENDINGS
from focused.engine.folder import is_claimed
from focused.errors import FocusedError, InputError
from focused.frontier.lease import FinishReason
from focused.store import Store, open_crawl

_SECONDS_TO_TAKE_UP_A_BUDGET = 3


def run_state(store: Store) -> Literal["running", "closing", "ended"]:
    if store.shared and store.leases.workers(store.now()):
        return "running"
    if not is_claimed(store.folder):
        return "ended"
    return "closing" if store.fact("ending") else "running"


class Runs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._starter = threading.Thread()
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = threading.Event()
        self._closings_at_the_stop = 0
        self._started = False
        """Whether the process that this console last started has been seen to crawl."""
        self.error: str | None = None

    def state(self, store: Store) -> str:
        """As `run_state`, or `starting` or `stopping`."""
        state = run_state(store)
        if state == "running":
            self._started = True
            if store.counters().built > self._closings_at_the_stop:  # It is another run than the one that was stopped.
                self._stopped.clear()
            return "stopping" if self._stopped.is_set() else state
        if self._starter.is_alive() and not self._started:
            return "stopping" if self._stopped.is_set() else "starting"
        if state == "ended":
            self._stopped.clear()
        return state

    def stop(self, store: Store) -> None:
        if (state := self.state(store)) == "ended":
            raise InputError("The crawl is not running.")
        self._closings_at_the_stop = store.counters().built
        self._stopped.set()
        editing.stop(store)
        if self._process and state == "starting":
            # A run ignores any stop that was ordered before it opened the store.
            self._process.terminate()

    def go_on(self, store: Store, budget: int) -> int:
        """Set the budget, and start a run unless one takes that up. Gives the budget before."""
        state = self.state(store)
        if state == "starting" and budget == store.fact("budget"):
            return budget
        if state in ("starting", "stopping"):
            raise InputError(f"The crawl is {state}. Try again in a moment.")
        if state != "running":
            if spider := store.fact("spider"):
                raise InputError(f"This crawl belongs to the spider {spider!r}. Run that with a higher `pages`.")
            if store.counters().spent >= budget:
                raise InputError("The budget is spent. Give a number of pages to add.")
            _continued_feeds(store)
        before = editing.set_budget(store, budget)
        self.error, self._started = None, state == "running"
        self._stopped.clear()
        self._starter = threading.Thread(target=self._see_to_a_run, args=(state == "running",), daemon=True)
        self._starter.start()
        return before

    def _see_to_a_run(self, was_running: bool) -> None:
        try:
            with open_crawl(self._folder) as store:
                # A run that was about to end may have missed the new budget.
                self._stopped.wait(_SECONDS_TO_TAKE_UP_A_BUDGET if was_running else 0)
                while (state := run_state(store)) == "closing":
                    time.sleep(0.25)
                missed = not was_running or store.fact("ending") == ENDINGS[FinishReason.BUDGET_SPENT]
                wanted = missed and store.counters().spent < store.fact("budget") and not self._stopped.is_set()
                if state == "ended" and wanted:
                    self._run(_continued_feeds(store))
        except (FocusedError, OSError) as error:
            self.error = f"The crawl could not go on: {error}"

    def _run(self, feeds: dict[str, Any]) -> None:
        command = [sys.executable, "-m", "focused", "crawl", f"--out={self._folder}", f"-sFEEDS={json.dumps(feeds)}"]
        # A file and not a pipe, so that the crawl outlives a console that is killed.
        with TemporaryFile("w+", errors="replace") as log:
            self._process = process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            if self._stopped.is_set():
                process.terminate()
            if process.wait() and not self._stopped.is_set():
                log.seek(0)
                last_line = log.read().strip().rpartition("\n")[2].removeprefix("focused: error: ")
                self.error = f"The run failed. {last_line}"


def _continued_feeds(store: Store) -> dict[str, Any]:
    """The last run's FEEDS. Lines are appended, and a format that can't be appended to gets a numbered file."""
    feeds = {}
    for name, options in store.fact("feeds", {}).items():
        if options is None:
            raise InputError(f"The console can't write the feed {name}. Run the crawl's own command to go on.")
        path, options = Path(name), options | {"mode": "append"}
        options.pop("overwrite", None)
        if options.get("format") == "csv" and path.exists() and path.stat().st_size:
            options["item_export_kwargs"] = {"include_headers_line": False}
        elif options.get("format") in ("json", "xml") and path.exists():
            stem, _, number = path.stem.rpartition(".")
            stem = stem if stem and number.isdigit() else path.stem
            path = next(it for n in count(2) if not (it := path.with_stem(f"{stem}.{n}")).exists())
        feeds[str(path)] = options
    return feeds
