"""Judges the stored pages again after corrections, in a thread of its own."""

import logging
import threading
import time

from focused.collection import editing, judging
from focused.collection.outputs import write_outputs
from focused.console import _history
from focused.console._catalogue import Catalogue
from focused.console._runs import run_state
from focused.errors import FocusedError
from focused.relevance import Judge
from focused.store import Store

logger = logging.getLogger(__name__)

_FILES_BEHIND = "files_behind"
_QUIET_SECONDS = 0.7
"""Corrections that follow each other more quickly are judged together."""
_POLL_SECONDS = 0.25
_SECONDS_TO_WAIT_FOR_A_WORKER = 600


class Rejudging:
    """Works off the pending corrections, those of a console that was killed too."""

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._store = store
        self._catalogue = catalogue
        self._woken = threading.Event()
        self._working = False
        self.error: str | None = None

    @property
    def busy(self) -> bool:
        return self._working or self._woken.is_set()

    def start(self) -> None:
        self.wake()
        threading.Thread(target=self._keep_working, name="rejudging", daemon=True).start()

    def wake(self) -> None:
        self._woken.set()

    def _keep_working(self) -> None:
        while self._woken.wait():
            self._working = True
            while self._woken.is_set():
                self._woken.clear()
                time.sleep(_QUIET_SECONDS)
            try:
                self._work()
                self.error = None
            except Exception as error:
                logger.error("Could not judge the pages again: %s", error, exc_info=not isinstance(error, FocusedError))
                self.error = f"Could not judge the pages again: {error}"
            self._working = False

    def _work(self) -> None:
        store = self._store
        pending = [correction.number for correction in _history.read(store) if correction.pending]
        if pending:
            judge = editing.available_judge(store)
            if not self._wait_for_workers(judge):
                return
            self._judge_again(judge, pending[-1])
        # A run that is under way writes the files itself when it ends.
        if store.fact(_FILES_BEHIND) and not self._woken.is_set() and run_state(store) == "ended":
            if not pending:
                judging.settle(store, judge := editing.available_judge(store))
            write_outputs(store, judge, judging.stored_options(store))
            store.atomically(lambda: store.set_fact(_FILES_BEHIND, False))
            self._catalogue.forget()

    def _wait_for_workers(self, judge: Judge) -> bool:
        """A closing judges the pages itself, and a running worker analyses them again for new keywords.

        False if a correction came meanwhile. It may have outdated `judge`, and the next round takes all of them.
        """
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WORKER
        while time.monotonic() < deadline:
            state = run_state(self._store)
            if state == "ended" or (state == "running" and self._store.fact("fingerprint") == judge.fingerprint):
                break
            if self._woken.wait(_POLL_SECONDS):
                return False
        return True

    def _judge_again(self, judge: Judge, last_correction: int) -> None:
        store = self._store
        last_page, before = store.counters().pages, store.browsing.kept()
        editing.judge_again(store, judge)
        after = store.browsing.kept()
        others = {page.id for page in store.browsing.pages_after(last_page)} | store.browsing.answers().keys()
        # Before the correction links to them. Reading all pages again takes a while.
        self._catalogue.reread(before ^ after)

        def note() -> None:
            _history.settle(store, last_correction, after - before - others, before - after - others)
            store.set_fact(_FILES_BEHIND, True)

        store.atomically(note)
        self._catalogue.forget()
