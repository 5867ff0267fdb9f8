"""What a curator can do to a crawl. Each is stored before it is acknowledged, and `Rejudging` does the slow rest."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from focused.collection import controls, editing
from focused.collection.judging import stored_topics
from focused.collection.review import Standing, lack_of_effect, record_answers, takes_answer, undo_answers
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
from focused.store import Fate, Page, Store
from focused.topics import split_addresses, to_address, word_list

MOST_AT_ONCE = 10_000
_ADMITTED_AT_ONCE = 5
_MOST_KEYWORDS = 2000
_LONGEST_NAME = 80


class Corrections:
    """Each method names what it acts on, changes nothing when it is repeated, and says what it did."""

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
                pages = [page for page in store.pages.get_many(ids).values() if takes_answer(page, keep)]
                if not pages:
                    raise InputError("Only pages that the scorer judged can be kept or dropped.")
                before, verb = record_answers(ledger, judge, dict.fromkeys(ids, keep)), "Kept" if keep else "Dropped"
                if not before:
                    return f"{verb} already: {_pages_named(pages)}."
                what = f"{verb} {_pages_named([page for page in pages if page.id in before])}."
                if len(pages) < len(ids):
                    what += f" {len(ids) - len(pages):,} more had no verdict to change."
                if ledger.counters.pipeline_edits and any(map(lack_of_effect, store.pages.get_many(before).values())):
                    what += " A page that your pipelines have yet to pass enters when a run next ends, if they do."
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
            was, kept, is_known = _treatment(store, site), store.counters().kept, store.browsing.has_site(site)
            if was == "removed" or (was and not remove):
                return f"{site} is {was} already."
            editing.set_blocks(store, {site}, set(), remove)
            if remove:
                what = f"Removed {site}, with {counted(max(0, kept - store.counters().kept), 'kept page')}."
            else:
                what = f"Blocked {site}." + " The crawl has not met it so far." * (not is_known)
            return self._note(what, ["site", site, was], remove)

    def unblock(self, site: str) -> str:
        site = site_name(site)
        with self._correcting() as store:
            was = _treatment(store, site)
            editing.set_blocks(store, set(), {site})
            if was is None:
                return f"{site} is not blocked."
            return self._note(f"Unblocked {site}.", ["site", site, was], was == "removed")

    def add_seeds(self, text: str) -> str:
        """Only addresses are taken. A file's name would let the browser read this machine's files."""
        seeds = {word: to_address(word) for item in split_addresses(text) for word in item.split()}
        if wrong := next((word for word, address in seeds.items() if address is None), None):
            raise InputError(f"{without_passwords(wrong)[:_LONGEST_NAME]!r} is not an http or https address.")
        if not 0 < len(seeds) <= MOST_AT_ONCE:
            raise InputError(f"Give from 1 to {MOST_AT_ONCE:,} addresses. `focused add` takes longer lists.")
        with self._correcting() as store:
            added = editing.add_seeds(store, [address for address in seeds.values() if address])
            if not added:
                return "The crawl has these seeds already. Any that failed are tried again."
            return self._note(f"Added {counted(added, 'new seed')}.", None, pending=False)

    def set_keywords(self, topic: str, shown: str, text: str) -> str:
        """Makes the edit from `shown` to `text`, so that what was edited elsewhere meanwhile stands too."""
        base, keywords = word_list(shown, "Keywords"), word_list(text, "Keywords")
        if len(keywords) > _MOST_KEYWORDS:
            raise InputError(f"Give at most {_MOST_KEYWORDS:,} keywords.")
        if wordless := next((word for word in keywords if not any(map(str.isalnum, word))), None):
            raise InputError(f"The keyword {wordless[:_LONGEST_NAME]!r} has no letter or digit.")
        with self._correcting() as store:
            old = next((it.keywords for it in stored_topics(store) if it.name == topic), base)
            new = [word for word in keywords if word in old or word not in base]
            new += [word for word in old if word not in base and word not in new]
            if tuple(new) == old:
                return "These are the keywords already."
            controls.set_keywords(store, topic, new)
            changes = [_named("added", new, old), _named("took out", old, new)]
            what = f"Keywords: {'; '.join(filter(None, changes)) or 'saved'}."
            return self._note(what + " Edits made elsewhere stand too." * (old != base), ["keywords", topic, old])

    def undo(self, number: int) -> tuple[str, Collection[int] | None]:
        """Takes back that correction, the latest that stands. Also gives the pages concerned, if it was about pages."""
        with self._correcting() as store:
            found = _history.last_undoable(store)
            if found is None or found[0].number < number:
                raise InputError("There is nothing to undo: that correction no longer stands.")
            correction, (kind, *details) = found
            if correction.number > number:
                raise InputError(f"Undo the later correction first: {correction.what}")
            before = {id_: Standing(*was) for id_, was in details[0]} if kind == "answers" else {}
            if kind == "keywords":
                controls.set_keywords(store, *details)
            elif kind == "budget":
                controls.set_budget(store, *details)
            elif kind == "site":
                _restore_treatment(store, *details)

            def run(ledger: Ledger) -> None:
                if before:
                    undo_answers(ledger, before)
                _history.mark_undone(store, correction, pending=kind != "budget")

            transact(store, run)
            return f"Undid: {correction.what}", list(before) or None

    def stop(self) -> str:
        with self._lock:
            self._runs.stop(self._store)
        return "Stopping. The crawl finishes its requests and writes its files."

    def go_on(self, budget: int) -> str:
        with self._lock:
            before = self._runs.go_on(self._store, budget)
            if (budget := self._store.fact("budget")) == before:
                return f"Going on, with a budget of {counted(budget, 'page')}."
            return self._note(f"Set the budget to {counted(budget, 'page')}.", ["budget", before], pending=False)


def _pages_named(pages: Sequence[Page]) -> str:
    return f"“{(pages[0].title or pages[0].url)[:_LONGEST_NAME]}”" if len(pages) == 1 else counted(len(pages), "page")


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
