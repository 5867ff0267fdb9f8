"""What a curator can do to a crawl. Each is stored before it is acknowledged, and `Rejudging` does the slow rest."""

from collections.abc import Collection, Sequence
from typing import Any

from focused.collection import editing
from focused.collection.judging import stored_topics
from focused.collection.review import Standing, lack_of_effect, record_answers, takes_answer, undo_answers
from focused.collection.revision import admit_without_pipelines
from focused.collection.summary import counted
from focused.console import _history
from focused.console._catalogue import Catalogue
from focused.console._runs import Runs
from focused.errors import InputError
from focused.escaping import without_passwords
from focused.frontier.ledger import Ledger, transact
from focused.frontier.scope import site_name
from focused.relevance import Judge
from focused.store import Fate, Page, Store
from focused.topics import split_addresses, to_address, word_list

Reply = dict[str, Any]
"""A `message` that says what was done, and perhaps the rows of the `pages` concerned."""
MOST_AT_ONCE = 10_000
_ADMITTED_AT_ONCE = 5
_LARGEST_BUDGET = 10**9
_LONGEST_NAME = 80


class Corrections:
    """Each method names what it acts on, and changes nothing when it is repeated. One runs at a time."""

    def __init__(self, store: Store, catalogue: Catalogue, runs: Runs) -> None:
        self._store, self._catalogue, self._runs = store, catalogue, runs
        self._judge: Judge | None = None

    def _note(self, what: str, undo: list[object] | None, pending: bool = True) -> Reply:
        self._store.atomically(lambda: _history.add(self._store, what, undo, pending))
        self._catalogue.forget()
        return {"message": what}

    def answer(self, ids: Collection[int], keep: bool) -> Reply:
        if len(ids) > MOST_AT_ONCE:
            raise InputError(f"At most {MOST_AT_ONCE:,} pages can be answered at once. Narrow the list.")
        store = self._store
        # It only picks a kept page's topic, which the next judging confirms.
        judge = self._judge = self._judge or editing.available_judge(store)

        def run(ledger: Ledger) -> str:
            pages = [page for page in store.pages.get_many(ids).values() if takes_answer(page, keep)]
            if not pages:
                raise InputError("Only pages that the scorer judged can be kept or dropped.")
            before = record_answers(ledger, judge, dict.fromkeys(ids, keep))
            verb = "Kept" if keep else "Dropped"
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
        return {"message": what, "pages": self._catalogue.reread(ids)}

    def block(self, site: str, remove: bool) -> Reply:
        store, site = self._store, site_name(site)
        was, kept, is_known = _treatment(store, site), store.counters().kept, store.browsing.has_site(site)
        if was == "removed" or (was and not remove):
            return {"message": f"{site} is {was} already."}
        editing.set_blocks(store, {site}, set(), remove)
        if remove:
            what = f"Removed {site}, with {counted(max(0, kept - store.counters().kept), 'kept page')}."
        else:
            what = f"Blocked {site}." + ("" if is_known else " The crawl has not met it so far.")
        return self._note(what, ["site", site, was], pending=remove)

    def unblock(self, site: str) -> Reply:
        store, site = self._store, site_name(site)
        was = _treatment(store, site)
        editing.set_blocks(store, set(), {site})
        if was is None:
            return {"message": f"{site} is not blocked."}
        return self._note(f"Unblocked {site}.", ["site", site, was], pending=was == "removed")

    def add_seeds(self, text: str) -> Reply:
        """Only addresses are taken. A file's name would let the browser read this machine's files."""
        seeds = {word: to_address(word) for item in split_addresses(text) for word in item.split()}
        if wrong := next((word for word, address in seeds.items() if address is None), None):
            raise InputError(f"{without_passwords(wrong)[:_LONGEST_NAME]!r} is not an http or https address.")
        if not 0 < len(seeds) <= MOST_AT_ONCE:
            raise InputError(f"Give from 1 to {MOST_AT_ONCE:,} addresses. `focused add` takes longer lists.")
        if not (added := editing.add_seeds(self._store, list(filter(None, seeds.values())))):
            return {"message": "The crawl has these seeds already. Any that failed are tried again."}
        return self._note(f"Added {counted(added, 'new seed')}.", None, pending=False)

    def set_keywords(self, topic: str, shown: str, text: str) -> Reply:
        """Makes the edit from `shown` to `text`, so that what was edited elsewhere meanwhile stands too."""
        base, keywords = word_list(shown, "Keywords"), word_list(text, "Keywords")
        if wordless := next((word for word in keywords if not any(map(str.isalnum, word))), None):
            raise InputError(f"The keyword {wordless[:_LONGEST_NAME]!r} has no letter or digit.")
        old = next((it.keywords for it in stored_topics(self._store) if it.name == topic), base)
        taken_out = {*base} - ({*old} & {*keywords})
        new = [word for word in dict.fromkeys([*keywords, *old]) if word not in taken_out]
        if tuple(new) == old:
            return {"message": "These are the keywords already."}
        editing.set_keywords(self._store, topic, new)
        changes = [_named("added", new, {*old}), _named("took out", old, {*new})]
        what = f"Keywords: {'; '.join(filter(None, changes)) or 'saved'}."
        return self._note(what if old == base else f"{what} Edits made elsewhere stand too.", ["keywords", topic, old])

    def undo(self, number: int) -> Reply:
        store = self._store
        what, (kind, *details) = _history.how_to_undo(store, number)
        before = {id_: Standing(*was) for id_, was in details[0]} if kind == "answers" else {}
        if kind == "keywords":
            editing.set_keywords(store, *details)
        elif kind == "budget":
            editing.set_budget(store, *details)
        elif kind == "site":
            site, was = details
            if _treatment(store, site) not in (None, was):
                editing.set_blocks(store, set(), {site})
            if was:
                editing.set_blocks(store, {site}, set(), was == "removed")

        def run(ledger: Ledger) -> None:
            if before:
                undo_answers(ledger, before)
            _history.add(store, f"Undid: {what}", None, pending=kind != "budget", undoes=number)

        transact(store, run)
        if not before:
            self._catalogue.forget()
        return {"message": f"Undid: {what}", "pages": self._catalogue.reread(before) or None}

    def stop(self) -> Reply:
        self._runs.stop(self._store)
        return {"message": "Stopping. The crawl finishes its requests and writes its files."}

    def go_on(self, budget: int) -> Reply:
        if not 1 <= budget <= _LARGEST_BUDGET:
            raise InputError(f"Give a budget from 1 to {_LARGEST_BUDGET:,} pages.")
        before = self._runs.go_on(self._store, budget)
        if (budget := self._store.fact("budget")) == before:
            return {"message": f"Going on, with a budget of {counted(budget, 'page')}."}
        return self._note(f"Set the budget to {counted(budget, 'page')}.", ["budget", before], pending=False)


def _pages_named(pages: Sequence[Page]) -> str:
    return f"“{(pages[0].title or pages[0].url)[:_LONGEST_NAME]}”" if len(pages) == 1 else counted(len(pages), "page")


def _named(verb: str, words: Sequence[str], without: set[str]) -> str:
    listed = ", ".join(word for word in words if word not in without)
    return listed and f"{verb} {listed[: 2 * _LONGEST_NAME]}"


def _treatment(store: Store, site: str) -> str | None:
    return next((name for name in ("removed", "blocked") if site in store.fact(f"{name}_sites", [])), None)
