"""The crawl as the console's views read it."""

import gc
import secrets
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from focused.collection.addresses import seed_rows
from focused.collection.clusters import StoredClusters
from focused.collection.explanation import explaining_judge
from focused.collection.overview import Tally, overview, page_row
from focused.console import _history, _listing
from focused.console._runs import run_state
from focused.errors import FocusedError, InputError
from focused.relevance import Judge
from focused.store import PageRow, Store

_REST_PER_SECOND_OF_WORK = 60
"""While a crawl runs, the overview is made anew so seldom that it takes under 2% of a core."""
_SECONDS_TO_WAIT_FOR_A_RENEWAL = 0.3
_LISTS_HELD = 40


class Catalogue:
    """Holds a short row of every page in memory, so that a view or a search needs no scan of the store.

    Requests append new pages. Reading all again and making the overview is slow for a large crawl, so a thread does
    that through the connection `background`, and requests get the last results meanwhile.
    """

    def __init__(self, store: Store, background: Store) -> None:
        self.folder = store.folder
        self._store = store
        self._background = background
        self._lock = threading.RLock()
        self._pages: dict[int, PageRow] = {}
        self._last_seq = 0
        self._changed_meanwhile: set[int] = set()
        self._searchable: dict[int, str] = {}
        self._lists: dict[str, list[PageRow]] = {}
        self._seeds: tuple[int, list[list[Any]]] = 0, []
        self._overview: dict[str, Any] = {}
        self.sites: list[tuple[str, int, int]] = []
        self._judge: tuple[object, Judge | None] = None, None
        self._renewal = threading.Thread()
        self._version = 0
        self._overview_due = 0.0
        # The marks of the store as it was when all pages were read, and when the overview was made.
        self._pages_mark: object = self._mark_of_pages()
        self._overview_mark: object = self._mark_of_overview()
        self._renew(reload=True)
        self._searchable = {id_: _listing.searchable(page) for id_, page in self._pages.items()}

    @contextmanager
    def store(self) -> Iterator[Store]:
        with self._lock:
            yield self._store

    @property
    def busy(self) -> bool:
        return self._renewal.is_alive() or self._pages_mark is None

    def forget(self) -> None:
        """Any verdict may have changed."""
        with self._lock:
            self._pages_mark = None

    def reread(self, ids: Collection[int]) -> list[list[Any]]:
        """These pages have changed. Gives their rows."""
        with self._lock:
            self._append_new()
            pages = self._store.browsing.pages_of(ids)
            self._pages.update((page.id, page) for page in pages)
            self._changed_meanwhile.update(ids)
            return list(map(self.row, pages))

    def overview(self) -> tuple[int, dict[str, Any]]:
        """With a number that changes when it does."""
        with self._lock:
            return self._version, self._overview

    def renew_if_due(self) -> None:
        """Waits a moment, which is enough for a small crawl."""
        with self._lock:
            if not self._renewal.is_alive():
                pages_mark, overview_mark = self._mark_of_pages(), self._mark_of_overview()
                reload = pages_mark != self._pages_mark
                if reload or (overview_mark != self._overview_mark and time.monotonic() >= self._overview_due):
                    self._renewal = threading.Thread(target=self._try_to_renew, args=(reload,), daemon=True)
                    self._renewal.start()
                    self._pages_mark, self._overview_mark = pages_mark, overview_mark
        if self._renewal.is_alive():
            self._renewal.join(_SECONDS_TO_WAIT_FOR_A_RENEWAL)

    def _mark_of_pages(self) -> object:
        written, counters = 0.0, self._store.counters()
        # Whatever judges the pages again, a closing or a command, ends by writing the report.
        with suppress(OSError):
            written = (self._store.folder / "report.html").stat().st_mtime
        return written, counters.built, self._store.fact("removed_sites")

    def _mark_of_overview(self) -> object:
        # A failed request changes no counter, so a running crawl always has news.
        ending = self._store.fact("ending")
        return self._store.counters(), ending, run_state(self._store) == "running" and time.monotonic()

    def _try_to_renew(self, reload: bool) -> None:
        try:
            self._renew(reload)
        except FocusedError:  # The store is away, which the requests report. The next one tries again.
            self.forget()

    def _renew(self, reload: bool) -> None:
        store = self._background
        if reload:
            self._reload(store)
        started, work = time.monotonic(), time.thread_time()
        with self._lock:
            self._append_new()
            pages = list(self._pages.values())
        tally = Tally(self._clusters)
        tally.add(pages)
        shown, sites = overview(store, tally), tally.kept_of_fetched("host")
        with self._lock:
            self._version += reload or (shown, sites) != (self._overview, self.sites)
            self._overview, self.sites = shown, sites
            self._overview_due = started + _REST_PER_SECOND_OF_WORK * (time.thread_time() - work)

    def _reload(self, store: Store) -> None:
        with self._lock:
            self._changed_meanwhile.clear()
        last_seq, clusters = store.counters().pages, StoredClusters(store, dict[str, int]())
        pages = {page.id: page for page in store.browsing.pages()}
        with self._lock:
            for id_ in [id_ for id_, page in self._pages.items() if pages.get(id_, page).title != page.title]:
                self._searchable.pop(id_, None)
            self._pages, self._last_seq, self._clusters = pages, last_seq, clusters
            self.reread(list(self._changed_meanwhile))
        # Otherwise each full collection would walk through all the rows, in the middle of some request.
        gc.freeze()

    def _append_new(self) -> None:
        if (last_seq := self._store.counters().pages) > self._last_seq:
            self._pages.update((page.id, page) for page in self._store.browsing.pages_after(self._last_seq))
            self._last_seq = last_seq

    def _matching(self, query: Mapping[str, str]) -> list[PageRow]:
        """The pages that pass the filters of the view `pages`, in the order of fetching."""
        with self._lock:
            self._append_new()
            pages = _listing.filtered(list(self._pages.values()), query)
            if cluster := query.get("cluster"):
                within = self._clusters.within(cluster)
                pages = [page for page in pages if self._clusters.leaf_of(page) in within]
            if change := query.get("change"):
                moved = _history.moved_by(self._store, change)
                pages = [page for page in pages if page.id in moved]
            if terms := _listing.search_terms(query.get("words", "")):
                texts = self._searchable
                if len(texts) < len(self._pages):
                    texts.update((id_, _listing.searchable(self._pages[id_])) for id_ in self._pages.keys() - texts)
                for term in terms:
                    pages = [page for page in pages if term in texts[page.id]]
            return pages

    def listed(self, query: Mapping[str, str], start: int, count: int) -> dict[str, Any]:
        """Some rows of the list, and a name for all its pages. The caller is done with the list that it `replaces`."""
        pages, name = self._matching(query), secrets.token_hex(8)
        with self._lock:
            self._lists.pop(query.get("replaces", ""), None)
            self._lists = dict(list(self._lists.items())[-_LISTS_HELD:]) | {name: pages}
        shown = _listing.first(pages, query.get("order", ""), start + count)[start:]
        return {"total": len(pages), "pages": list(map(self.row, shown)), "name": name}

    def ids_listed(self, name: str) -> list[int]:
        """The pages that a list had when it was shown, whatever has passed its filters since."""
        if (pages := self._lists.get(name)) is None:
            raise InputError("This list is out of date. Reload the page.")
        return [page.id for page in pages]

    def seeds(self) -> list[list[Any]]:
        """They are read again no more often than the overview is made, unless some were added."""
        with self._lock:
            if self._pages_mark is None or self._seeds[0] != self._version:
                self._seeds = self._version, list(seed_rows(self._store))
            return self._seeds[1]

    def judge(self) -> Judge | None:
        """As `explain` has it. It is fitted again after a correction, and when the crawl has doubled."""
        with self._lock:
            history = [(it.number, it.pending) for it in _history.read(self._store)[-1:]]
            mark = self._pages_mark, history, self._store.counters().pages.bit_length()
            if mark != self._judge[0]:
                try:
                    self._judge = mark, explaining_judge(self._store)
                except InputError:  # The scorer was an object in another program.
                    self._judge = mark, None
            return self._judge[1]

    def row(self, page: PageRow) -> list[Any]:
        return page_row(page, self._clusters)
