"""What a curator can do to a crawl. Each is stored before it is acknowledged, and `Rejudging` does the slow rest."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from focused.collection import controls, editing
from focused.collection.review import Standing, record_answers, undo_answers
from focused.collection.revision import admit_without_pipelines
from focused.collection.summary import counted
from focused.console import _history
from focused.console._rejudging import Rejudging
from focused.console._runs import Runs
from focused.errors import InputError
from focused.escaping import without_passwords
from focused.frontier.ledger import Ledger, transact
from focused.frontier.scope import site_name
from focused.relevance import Judge
from focused.store import Fate, Store
from focused.topics import to_address, word_list

MOST_AT_ONCE = 10_000
_ADMITTED_AT_ONCE = 5
_MOST_KEYWORDS = 2000
_LONGEST_NAME = 80


class Corrections:
    """Each method gives a sentence that says what it did."""

    def __init__(self, store: Store, runs: Runs, rejudging: Rejudging) -> None:
        self._store = store
        self._runs = runs
        self._rejudging = rejudging
        self._lock = threading.Lock()
        self._judge: Judge | None = None

    @contextmanager
    def _correcting(self) -> Iterator[Store]:
        with self._lock:
            yield self._store
        self._rejudging.wake()

    def _note(self, what: str, undo: list[object] | None, pending: bool = True) -> str:
        self._store.atomically(lambda: _history.add(self._store, what, undo, pending))
        return what

    def answer(self, ids: Collection[int], keep: bool) -> str:
        if len(ids) > MOST_AT_ONCE:
            raise InputError(f"At most {MOST_AT_ONCE:,} pages can be answered at once. Narrow the list.")
        with self._correcting() as store:
            # It only picks a kept page's topic, which the next judging confirms.
            judge = self._judge = self._judge or editing.available_judge(store)

            def run(ledger: Ledger) -> str:
                before = record_answers(ledger, judge, dict.fromkeys(ids, keep))
                if not before:
                    raise InputError("Only pages that the scorer judged can be kept or dropped.")
                page = store.pages.get(next(iter(before))) if len(before) == 1 else None
                pages = f"“{(page.title or page.url)[:_LONGEST_NAME]}”" if page else counted(len(before), "page")
                what = f"{'Kept' if keep else 'Dropped'} {pages}."
                if len(before) < len(ids):
                    what += f" {len(ids) - len(before):,} more had no verdict to change."
                if keep and ledger.counters.pipeline_edits and any(it.fate != Fate.KEPT for it in before.values()):
                    what += " A page that your pipelines have yet to pass enters when a run next ends."
                _history.add(store, what, ["answers", list(before.items())])
                return what

            what = transact(store, run)
            if keep and len(ids) <= _ADMITTED_AT_ONCE:
                pages = store.pages.get_many(ids).values()
                admit_without_pipelines(store, judge, [it.id for it in pages if it.answer and it.fate != Fate.KEPT])
            return what

    def block(self, site: str, remove: bool) -> str:
        site = site_name(site)
        with self._correcting() as store:
            was, kept = _treatment(store, site), store.counters().kept
            editing.set_blocks(store, {site}, set(), remove)
            lost = counted(max(0, kept - store.counters().kept), "kept page")
            return self._note(
                f"Removed {site}, with {lost}." if remove else f"Blocked {site}.", ["site", site, was], remove
            )

    def unblock(self, site: str) -> str:
        site = site_name(site)
        with self._correcting() as store:
            was = _treatment(store, site)
            editing.set_blocks(store, set(), {site})
            return self._note(f"Unblocked {site}.", ["site", site, was], was == "removed")

    def add_seeds(self, text: str) -> str:
        """Only addresses are taken. A file's name would let the browser read this machine's files."""
        seeds = {word: to_address(word) for word in text.split()}
        if wrong := next((word for word, address in seeds.items() if address is None), None):
            raise InputError(f"{without_passwords(wrong)[:_LONGEST_NAME]!r} is not an http or https address.")
        if not 0 < len(seeds) <= MOST_AT_ONCE:
            raise InputError(f"Give from 1 to {MOST_AT_ONCE:,} addresses. `focused add` takes longer lists.")
        with self._correcting() as store:
            added = editing.add_seeds(store, [address for address in seeds.values() if address])
            return self._note(f"Added {counted(added, 'new seed')}.", None, pending=False)

    def set_keywords(self, topic: str, text: str) -> str:
        keywords = word_list(text, "Keywords")
        if len(keywords) > _MOST_KEYWORDS:
            raise InputError(f"Give at most {_MOST_KEYWORDS:,} keywords.")
        if wordless := next((word for word in keywords if not any(map(str.isalnum, word))), None):
            raise InputError(f"The keyword {wordless[:_LONGEST_NAME]!r} has no letter or digit.")
        with self._correcting() as store:
            old = controls.set_keywords(store, topic, keywords)
            changes = [_named("added", keywords, old), _named("took out", old, keywords)]
            return self._note(f"Keywords: {'; '.join(filter(None, changes)) or 'saved'}.", ["keywords", topic, old])

    def undo(self) -> tuple[str, Collection[int] | None]:
        """Takes back the latest correction that stands. Also gives the pages concerned, if it was about pages."""
        with self._correcting() as store:
            if (found := _history.last_undoable(store)) is None:
                raise InputError("There is nothing to undo.")
            correction, (kind, *details) = found
            before = {id_: Standing(*was) for id_, was in details[0]} if kind == "answers" else {}
            if kind == "keywords":
                controls.set_keywords(store, *details)
            elif kind == "site":
                _restore_treatment(store, *details)

            def run(ledger: Ledger) -> None:
                if before:
                    undo_answers(ledger, before)
                _history.mark_undone(store, correction)

            transact(store, run)
            return f"Undid: {correction.what}", list(before) or None

    def stop(self) -> str:
        with self._lock:
            self._runs.stop(self._store)
        return "Stopping. The crawl finishes its requests and writes its files."

    def go_on(self, more: int) -> str:
        with self._lock:
            return f"Going on, with a budget of {counted(self._runs.go_on(self._store, more), 'page')}."


def _named(verb: str, words: Sequence[str], without: Sequence[str]) -> str:
    listed = ", ".join(word for word in words if word not in without)
    return listed and f"{verb} {listed[: 2 * _LONGEST_NAME]}"


def _treatment(store: Store, site: str) -> str | None:
    return next((name for name in ("removed", "blocked") if site in store.fact(f"{name}_sites", [])), None)


def _restore_treatment(store: Store, site: str, was: str | None) -> None:
    if _treatment(store, site) not in (None, was):
        editing.set_blocks(store, set(), {site})
    if was:
        editing.set_blocks(store, {site}, set(), was == "removed")
