"""Finds the first copy of a page's text among the pages that the crawl has."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from focused.clustering import is_replica, replica_keys
from focused.frontier.ledger import Ledger
from focused.frontier.outcome import Analysis, Original
from focused.relevance import Sample
from focused.store import Content, Fate, Page, Store, address_id


class _Pending(NamedTuple):
    url: str
    analysis: Analysis
    keys: frozenset[int]
    canonical: str | None
    compared: set[int]
    """The stored pages that it is no copy of."""


class ReplicaIndex:
    """The store's MinHash index, together with the pages that were checked and are not committed yet."""

    def __init__(self, store: Store, threshold: float | None) -> None:
        """Without a `threshold`, no page is a replica."""
        self._store = store
        self._threshold = threshold
        self._pending: dict[int, _Pending] = {}
        self._foreseen: dict[int, tuple[str, frozenset[int]]] = {}
        self._similar: dict[frozenset[int], list[tuple[Page, Content]]] = {}
        """What the store has for the keys of foreseen pages, since the last commit."""
        self._overtaken: dict[int, Original | None] = {}

    def foresee(self, id_: int, text: str) -> None:
        """The page may soon be checked. A shared store is then asked about all such pages in one round trip."""
        if self._store.shared and self._threshold is not None:
            self._foreseen[id_] = text, frozenset(replica_keys(text, {"any term": 1}))

    def check(self, id_: int, url: str, analysis: Analysis, canonical: str | None = None) -> Original | None:
        """The page's first copy. If there is none, the page is the first copy for those that follow.

        A page is no replica of a copy that names it as canonical, as an AMP page does. The closing drops that copy.
        """
        if self._threshold is None:
            return None
        text, keys = self._foreseen.pop(id_, (None, frozenset()))
        if text != analysis.text or not analysis.sample.counts:
            keys = frozenset(replica_keys(analysis.text, analysis.sample.counts))
        page = _Pending(url, analysis, keys, canonical, set())
        if keys not in self._similar:
            self._look_up({keys, *(it for _, it in list(self._foreseen.values()) if it not in self._similar)})
        if original := self._first_copy(id_, page, self._similar.pop(keys)):
            return original
        for other_id, other in list(self._pending.items()):
            if other_id == id_ or page.keys.isdisjoint(other.keys) or self._takes_over(id_, page, other.canonical):
                continue
            if self.are_copies(analysis, other.analysis):
                return Original(other_id, other.url)
        self._pending[id_] = page
        return None

    def expect_saving(self, ledger: Ledger, ids: Iterable[int]) -> None:
        """Another worker may have committed a copy of one of these pages since it was checked."""

        def take(id_: int, page: _Pending, similar: list[int]) -> None:
            new = self._rows_of([other for other in similar if other not in page.compared])
            self._overtaken[id_] = self._first_copy(id_, page._replace(compared=set()), list(new.values()))

        for id_ in ids:
            if page := self._pending.get(id_):
                ledger.read_ahead(partial(take, id_, page), self._store.repeats.recently_similar_pages, page.keys)

    def save(self, id_: int) -> Original | None:
        """Within a transaction, index a checked page. Gives the copy that another worker committed first, if any."""
        page, original = self._pending.get(id_), self._overtaken.pop(id_, None)
        if page and not original:
            self._store.repeats.index_page(id_, page.keys)
        return original

    def forget(self, id_: int) -> None:
        """From any thread: the page can't be a first copy, or is no longer pending."""
        for pages in (self._pending, self._foreseen, self._overtaken):
            pages.pop(id_, None)

    def end_batch(self, ids: Iterable[int]) -> None:
        self._similar = {}
        for id_ in ids:
            self.forget(id_)

    def are_copies(self, one: Analysis, other: Analysis) -> bool:
        # A tag page may show a whole post, and must not take the post's place.
        if self._threshold is None or one.sample.listing != other.sample.listing:
            return False
        return is_replica(one.text, one.sample.counts, other.text, other.sample.counts, self._threshold)

    def _takes_over(self, id_: int, page: _Pending, named: str | None) -> bool:
        """Whether the page is the one that another has `named` as canonical, directly or through a redirect."""
        if not named or (page.canonical and address_id(page.canonical) != id_):
            return False
        address = self._store.addresses.get(address_id(named))
        return id_ in (address_id(named), address and address.target and address_id(address.target))

    def _look_up(self, key_sets: Iterable[frozenset[int]]) -> None:
        repeats, key_sets = self._store.repeats, list(key_sets)
        with self._store.batching():
            for keys in key_sets:
                self._store.expect(repeats.similar_pages, keys)
            similar = {keys: repeats.similar_pages(keys) for keys in key_sets}
            rows = self._rows_of([id_ for ids in similar.values() for id_ in ids])
        self._similar |= {keys: [rows[id_] for id_ in ids if id_ in rows] for keys, ids in similar.items()}

    def _rows_of(self, ids: list[int]) -> dict[int, tuple[Page, Content]]:
        self._store.expect(self._store.contents.get_many, ids)
        pages, contents = self._store.pages.get_many(ids), self._store.contents.get_many(ids)
        return {id_: (pages[id_], contents[id_]) for id_ in ids if id_ in pages and id_ in contents}

    def _first_copy(self, id_: int, page: _Pending, similar: list[tuple[Page, Content]]) -> Original | None:
        for other, content in similar:
            page.compared.add(other.id)
            if other.id == id_ or other.fate not in Fate.JUDGED or not content.sample:
                continue
            if self._takes_over(id_, page, other.canonical):
                continue
            if self.are_copies(page.analysis, Analysis(content.text, Sample.from_bytes(content.sample))):
                return Original(other.id, other.url)
        return None
