"""Takes pages out of the collection and out of what the judge learns from, in a way that can be undone."""

from collections.abc import Callable
from functools import partial

from focused.clustering import replica_keys
from focused.collection.judging import stored_options
from focused.collection.revision import set_fate
from focused.frontier.languages import is_wanted
from focused.frontier.ledger import Ledger, transact
from focused.frontier.replicas import ReplicaIndex, stored_analysis, take_over
from focused.frontier.scope import on_sites
from focused.store import Fate, Page, Store

_EXCLUDED = (Fate.REMOVED, Fate.OTHER_LANGUAGE)
_EXCLUDABLE = (*Fate.JUDGED, Fate.DROPPED, Fate.REPLICA)


def apply_exclusions(store: Store) -> None:
    """Bring the pages in line with the stored `removed_sites` and `languages`."""
    removed, languages = set(store.fact("removed_sites", [])), store.fact("languages")

    def exclusion(page: Page) -> Fate | None:
        if removed and on_sites(page.url, removed):
            return Fate.REMOVED
        return None if page.answer or is_wanted(page.language, languages) else Fate.OTHER_LANGUAGE

    for batch in store.pages.batches([*_EXCLUDABLE, *_EXCLUDED], size=500):
        if ids := [page.id for page in batch if exclusion(page) != (page.fate if page.fate in _EXCLUDED else None)]:
            transact(store, partial(_apply, ids=ids, exclusion=exclusion))


def _apply(ledger: Ledger, ids: list[int], exclusion: Callable[[Page], Fate | None]) -> None:
    # One at a time, since a page's fate may change those of its copies.
    for page in filter(None, map(ledger.store.pages.get, ids)):
        fate = exclusion(page)
        if fate and page.fate in _EXCLUDABLE:
            page.former_fate = page.fate
            set_fate(ledger, page, fate)
            # Removing a site that copies others must not take their pages along.
            copies = ledger.store.pages.replicas_of(page.id)
            if first := next((copy for copy in copies if copy.fate == Fate.REPLICA and not exclusion(copy)), None):
                take_over(ledger.store, first, copies)
        elif fate and page.fate in _EXCLUDED:
            set_fate(ledger, page, fate)
        elif page.fate in _EXCLUDED:
            _restore(ledger, page)


def _restore(ledger: Ledger, page: Page) -> None:
    """A page that was never judged comes back as off topic, until the next judging. Of copies the first stays."""
    store, fate = ledger.store, Fate(page.former_fate or Fate.OFF_TOPIC)
    page.former_fate = None
    if fate in Fate.JUDGED and (analysis := stored_analysis(page, store.contents.get(page.id))):
        index = ReplicaIndex(store, stored_options(store).replica_threshold)
        found = index.check(page.id, page.url, analysis)
        twin = store.pages.get(found.id) if found else None
        if twin and twin.seq < page.seq and not page.answer:
            fate, page.replica_of = Fate.REPLICA, twin.id
        elif twin and not twin.answer:
            for copy in (*store.pages.replicas_of(twin.id), twin):
                copy.replica_of = page.id
                set_fate(ledger, copy, Fate.REPLICA if copy is twin else copy.fate)
        store.repeats.index_page(page.id, replica_keys(analysis.text))
    set_fate(ledger, page, fate)
