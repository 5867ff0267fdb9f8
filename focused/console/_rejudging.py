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
from focused.store import Store

logger = logging.getLogger(__name__)

_QUIET_SECONDS = 0.7
"""Corrections that follow each other more quickly are judged together."""
_SECONDS_TO_WAIT_FOR_A_WORKER = 600


class Rejudging(threading.Thread):
    """Works off the pending corrections when it is `woken`, and at its start those of a console that was killed."""

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        super().__init__(daemon=True)
        self._store, self._catalogue = store, catalogue
        self.woken, self._working = threading.Event(), False
        self.woken.set()
        self.error: str | None = None

    @property
    def busy(self) -> bool:
        return self._working or self.woken.is_set()

    def run(self) -> None:
        while self.woken.wait():
            self._working = True
            while self.woken.is_set():
                self.woken.clear()
                time.sleep(_QUIET_SECONDS)
            try:
                self._work(self._store)
                self.error = None
            except Exception as error:
                self.error = f"Could not judge the pages again: {error}"
                logger.error("%s", self.error, exc_info=not isinstance(error, FocusedError))
            self._working = False

    def _work(self, store: Store) -> None:
        if pending := [it["number"] for it in _history.read(store) if it["pending"]]:
            judge, deadline = editing.available_judge(store), time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WORKER
            # A closing judges the pages itself, and a running worker analyses them again for new keywords.
            while (state := run_state(store)) != "ended" and time.monotonic() < deadline:
                if state == "running" and store.fact("fingerprint") == judge.fingerprint:
                    break
                if self.woken.wait(0.25):
                    return  # A further correction may have outdated the judge. The next round takes all of them.
            last_page, before = store.counters().pages, store.browsing.kept()
            editing.judge_again(store, judge)
            after = store.browsing.kept()
            others = {page.id for page in store.browsing.pages_after(last_page)} | store.browsing.answers().keys()
            # The history is about to link to these pages, and the catalogue's full reload would come too late.
            self._catalogue.reread(before ^ after)
            entered, left = after - before - others, before - after - others
            store.atomically(lambda: _history.settle(store, pending[-1], entered, left))
            self._catalogue.forget()
        # A run that is under way writes the files itself when it ends.
        if store.fact(_history.FILES_BEHIND) and not self.woken.is_set() and run_state(store) == "ended":
            if not pending:
                judge = editing.available_judge(store)
                judging.settle(store, judge)
            write_outputs(store, judge, judging.stored_options(store))
            store.atomically(lambda: store.set_fact(_history.FILES_BEHIND, False))
            self._catalogue.forget()
