"""The crawl as the console's views read it. static/offline.js finds and orders pages by the same rules."""

import gc
import re
import secrets
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote

from focused.collection.explanation import explaining_judge
from focused.collection.overview import UNDATED, StoredClusters, Tally, has_score, overview, page_row
from focused.console import _history
from focused.console._runs import run_state
from focused.errors import FocusedError, InputError
from focused.relevance import Judge
from focused.store import Fate, Page, PageRow, Store
from focused.text import fold

_REST_PER_SECOND_OF_WORK = 60
"""While a crawl runs, the overview is made anew so seldom that it takes under 2% of a core."""
_LISTS_HELD = 40
_PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’‚ʼ´", "'") | dict.fromkeys("“”„«»「」", '"') | {"\u00ad": ""})
_MOST_TERMS = 30
_SCORED = frozenset(map(str, (Fate.KEPT, Fate.OFF_TOPIC, Fate.DROPPED)))
_NOT_DROPPED = (Fate.KEPT, Fate.INDEX)


class Catalogue:
    """Holds a short row of every page in memory, so that a view or a search needs no scan of the store.

    A view holds `lock` while it reads this or `store`. Reading all pages again and making the overview is slow for a
    large crawl, so a thread does that through the connection `background`, and views get the last results meanwhile.
    """

    def __init__(self, store: Store, background: Store) -> None:
        self.store, self._background, self.lock = store, background, threading.RLock()
        self.overview: dict[str, Any] = {}
        self.sites: list[tuple[str, int, int]] = []
        self.version = 0
        """It changes when the overview does."""
        self._pages: dict[int, PageRow] = {}
        self._corrected: set[int] = set()
        self._lists: dict[str, list[PageRow]] = {}
        self._judge: tuple[object, Judge | None] = None, None
        self._renewal, self._overview_due = threading.Thread(), 0.0
        self._pages_mark, self._overview_mark = self._marks()
        self._renew(reload=True)

    @property
    def busy(self) -> bool:
        return self._renewal.is_alive() or self._pages_mark is None

    def forget(self) -> None:
        """Any verdict may have changed."""
        with self.lock:
            self._pages_mark = None

    def reread(self, ids: Collection[int]) -> list[list[Any]]:
        """These pages have changed. Gives their rows."""
        with self.lock:
            self._append_new()
            pages = self.store.browsing.pages_of(ids)
            self._pages.update((page.id, page) for page in pages)
            self._corrected.update(ids)
            return list(map(self.row, pages))

    def row(self, page: PageRow) -> list[Any]:
        return page_row(page, self._clusters)

    def renew_if_due(self) -> None:
        """Waits a moment for the result, which is enough for a small crawl."""
        with self.lock:
            marks = self._marks()
            reload = marks[0] != self._pages_mark
            is_due = reload or (marks[1] != self._overview_mark and time.monotonic() >= self._overview_due)
            if is_due and not self._renewal.is_alive():
                self._renewal = threading.Thread(target=self._try_to_renew, args=(reload,), daemon=True)
                self._renewal.start()
                self._pages_mark, self._overview_mark = marks
        if self._renewal.is_alive():
            self._renewal.join(0.3)

    def _marks(self) -> tuple[object, object]:
        """Two values: one changes when old pages' rows may have, and the other when the overview may have."""
        store, counters, written = self.store, self.store.counters(), 0.0
        with suppress(OSError):  # Whatever judges the pages again, a closing or a command, ends by writing the report.
            written = (store.folder / "report.html").stat().st_mtime
        # A failed request changes no counter, so a running crawl always has news.
        news = run_state(store) == "running" and time.monotonic()
        return (written, counters.built, store.fact("removed_sites")), (counters, store.fact("ending"), news)

    def _try_to_renew(self, reload: bool) -> None:
        try:
            self._renew(reload)
        except FocusedError:  # The store is away, which the requests report. The next one tries again.
            self.forget()

    def _renew(self, reload: bool) -> None:
        if reload:
            self._reload(self._background)
        started, work = time.monotonic(), time.thread_time()
        with self.lock:
            self._append_new()
            pages = list(self._pages.values())
        tally = Tally(self._clusters)
        tally.add(pages)
        shown = overview(self._background, tally), tally.kept_of_fetched("host")
        with self.lock:
            self.version += reload or shown != (self.overview, self.sites)
            self.overview, self.sites = shown
            self._overview_due = started + _REST_PER_SECOND_OF_WORK * (time.thread_time() - work)

    def _reload(self, store: Store) -> None:
        with self.lock:
            self._corrected.clear()
        last_seq, clusters = store.counters().pages, StoredClusters(store)
        pages = {page.id: page for page in store.browsing.pages()}
        for page in pages.values():  # Now, and not in the first search.
            _searchable(page.title, page.url)
        with self.lock:
            self._pages, self._last_seq, self._clusters = pages, last_seq, clusters
            self.reread(list(self._corrected))
        # Otherwise each full collection would walk through all the rows, in the middle of some request.
        gc.freeze()

    def _append_new(self) -> None:
        if (last_seq := self.store.counters().pages) > self._last_seq:
            self._pages.update((page.id, page) for page in self.store.browsing.pages_after(self._last_seq))
            self._last_seq = last_seq

    def listed(self, query: Mapping[str, str], start: int, count: int) -> dict[str, Any]:
        """Some rows of the list, and a name for all its pages. The caller is done with the list that it `replaces`."""
        self._append_new()
        pages, name = _filtered(list(self._pages.values()), query), secrets.token_hex(8)
        if cluster := query.get("cluster"):
            within = self._clusters.within(cluster)
            pages = [page for page in pages if self._clusters.leaf_of(page) in within]
        if change := query.get("change"):
            moved = _history.moved_by(self.store, change)
            pages = [page for page in pages if page.id in moved]
        self._lists.pop(query.get("replaces", ""), None)
        self._lists = dict(list(self._lists.items())[-_LISTS_HELD:]) | {name: pages}
        shown = _ordered(pages, query.get("order", ""))[start : start + count]
        return {"total": len(pages), "pages": list(map(self.row, shown)), "name": name}

    def ids_listed(self, name: str) -> set[int]:
        """The pages that a list had when it was shown, whatever has passed its filters since."""
        if (pages := self._lists.get(name)) is None:
            raise InputError("This list is out of date. Reload the page.")
        return {page.id for page in pages}

    def judge(self) -> Judge | None:
        """As `explain` has it. It is fitted again after a correction, and when the crawl has doubled."""
        mark = self._pages_mark, _history.read(self.store)[-1:], self.store.counters().pages.bit_length()
        if mark != self._judge[0]:
            try:
                self._judge = mark, explaining_judge(self.store)
            except InputError:  # The scorer was an object in another program.
                self._judge = mark, None
        return self._judge[1]


def _folded(text: str) -> str:
    return fold(text if text.isascii() else text.translate(_PLAIN_QUOTES))


@cache
def _searchable(title: str, url: str) -> str:
    return " ".join(_folded(f"{title} {url} {unquote(url) if '%' in url else ''}").replace('"', " ").split())


def _filtered(pages: list[PageRow], query: Mapping[str, str]) -> list[PageRow]:
    """By the filters that need only a page's own row. A search's `words` may hold quoted phrases."""
    if fate := query.get("fate"):
        pages = [it for it in pages if it.fate == fate or (fate == "not kept" and it.fate not in _NOT_DROPPED)]
    if period := query.get("period"):
        pages = [page for page in pages if (page.published or UNDATED).startswith(period)]
    for name, field in (("topic", "topic"), ("site", "host"), ("language", "language")):
        if value := query.get(name):
            pages = [page for page in pages if getattr(page, field) == value]
    found = re.findall(r'"([^"]*)"?|([^\s"]+)', _folded(query.get("words", "")))
    if len(terms := {" ".join((phrase or word).split()).strip("' ") for phrase, word in found}) > _MOST_TERMS:
        raise InputError(f"The search is too long. Give at most {_MOST_TERMS} words.")
    for term in terms:
        pages = [page for page in pages if term in _searchable(page.title, page.url)]
    return pages


def _doubt(page: PageRow) -> float:
    is_open = page.answer is None and page.fate in _SCORED and has_score(page)
    return abs(page.score - Page.RELEVANT_FROM) if is_open else 1.0


def _merit(page: PageRow) -> float:
    return 2 + page.score if page.fate == Fate.KEPT else page.score if has_score(page) else -1.0


def _ordered(pages: list[PageRow], order: str) -> list[PageRow]:
    """`pages` are in the order of fetching, which also breaks ties."""
    if order in ("fetched", "latest"):
        return pages if order == "fetched" else pages[::-1]
    keys: dict[str, Callable[[PageRow], Any]] = {"unsure": _doubt, "newest": lambda it: it.published or ""}
    return sorted(pages, key=keys.get(order, _merit), reverse=order != "unsure")
