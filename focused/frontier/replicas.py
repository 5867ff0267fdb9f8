"""Finds the first copy of a page's text among the pages that the crawl has."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from focused.clustering import PageText, is_replica, replica_keys
from focused.frontier.scope import site_of
from focused.frontier.visit import Analysis, Original
from focused.relevance import Sample
from focused.store import Asked, Content, Fate, Page, Store, address_id

_CANDIDATES = 3

Keys = tuple[int, ...]


class _Candidate(NamedTuple):
    id: int
    url: str
    analysis: Analysis
    canonical: str | None


def stored_analysis(page: Page, content: Content | None) -> Analysis | None:
    return Analysis(content.text, Sample.from_bytes(content.sample), page.title) if content and content.sample else None


class ReplicaIndex:
    """The store's MinHash index, together with the pages that were checked and are not committed yet."""

    def __init__(self, store: Store, threshold: float | None) -> None:
        """Without a `threshold`, no page is a replica."""
        self._store = store
        self._threshold = threshold
        self._pending: dict[int, tuple[_Candidate, Keys]] = {}
        self._foreseen: dict[int, tuple[str, Keys]] = {}
        self._similar: dict[Keys, list[tuple[Page, Content]]] = {}
        """What the store has for the keys of foreseen pages, since the last commit."""
        self._seen: dict[int, set[int]] = {}
        """The stored pages that a pending one is no copy of."""
        self._overtaken: dict[int, Original | None] = {}

    def foresee(self, id_: int, text: str) -> None:
        """The page may soon be checked. The store is then asked about all such pages at once."""
        if self._threshold is not None:
            self._foreseen[id_] = text, tuple(replica_keys(text))

    def check(self, id_: int, url: str, analysis: Analysis, canonical: str | None = None) -> Original | None:
        """The page's first copy. If there is none, the page is the first copy for those that follow."""
        if self._threshold is None:
            return None
        text, keys = self._foreseen.pop(id_, (None, ()))
        if text != analysis.text:
            keys = tuple(replica_keys(analysis.text))
        page = _Candidate(id_, url, analysis, canonical)
        if keys not in self._similar:
            wanted = {keys, *(it for _, it in list(self._foreseen.values()) if it not in self._similar)}
            self._similar |= self._candidates(wanted, self._store.repeats.ask_pages_by_key(list(chain(*wanted)))())
        stored, shares = self._similar.pop(keys), set(keys).intersection
        pending = [(len(common), other) for other, its in list(self._pending.values()) if (common := shares(its))]
        nearest = [other for _, other in sorted(pending, key=lambda it: -it[0])[:_CANDIDATES]]
        if not (original := self._first_copy(page, chain(_judged(stored), nearest))):
            self._pending[id_], self._seen[id_] = (page, keys), {other.id for other, _ in stored}
        return original

    def ask_for_later_copies(self, ids: Iterable[int]) -> Asked[None]:
        """Another worker may have committed a copy of one of these pages since it was checked."""
        pages = [page for id_ in ids if (page := self._pending.get(id_))] if self._store.shared else []
        asked = self._store.repeats.ask_pages_by_key([key for _, keys in pages for key in keys])

        def receive() -> None:
            owners = asked()
            new = {
                page.id: tuple(it for it in keys if owners.get(it) not in self._seen.get(page.id, ()))
                for page, keys in pages
            }
            similar = self._candidates(set(new.values()), owners)
            self._overtaken = {page.id: self._first_copy(page, _judged(similar[new[page.id]])) for page, _ in pages}

        return receive

    def save(self, id_: int) -> Original | None:
        """Within a transaction, index a checked page. Gives the copy that another worker committed first, if any."""
        pending, original = self._pending.get(id_), self._overtaken.pop(id_, None)
        if pending and not original:
            self._store.repeats.index_page(id_, pending[1])
        return original

    def forget(self, id_: int) -> None:
        """From any thread: the page can't be a first copy, or is no longer pending."""
        for pages in (self._pending, self._foreseen, self._seen, self._overtaken):
            pages.pop(id_, None)

    def end_batch(self, ids: Iterable[int]) -> None:
        self._similar = {}
        for id_ in ids:
            self.forget(id_)

    def are_copies(self, one: Analysis, other: Analysis, site: str = "") -> bool:
        """`site` is given if both are pages of one."""
        # A tag page may show a whole post, and must not take the post's place.
        if self._threshold is None or one.sample.listing != other.sample.listing:
            return False
        first, second = (PageText(it.text, it.sample.counts, it.title, site) for it in (one, other))
        return is_replica(first, second, self._threshold)

    def _candidates(self, wanted: set[Keys], owners: dict[int, int]) -> dict[Keys, list[tuple[Page, Content]]]:
        """For each set of keys, the page with that very text, and those that share most of the others."""
        best = {}
        for keys in wanted:
            shared = Counter(owners[key] for key in keys[:1] * len(keys) + keys if key in owners)
            best[keys] = [id_ for id_, _ in shared.most_common(_CANDIDATES)]
        ids = set(chain(*best.values()))
        asked_pages, contents = self._store.pages.ask_many(ids), self._store.contents.get_many(ids)
        pages = asked_pages()
        return {keys: [(pages[id_], contents[id_]) for id_ in best[keys] if id_ in contents] for keys in wanted}

    def _first_copy(self, page: _Candidate, others: Iterable[_Candidate]) -> Original | None:
        for other in others:
            if other.id == page.id or self._takes_over(page, other.canonical):
                continue
            # A page that names the other as canonical says itself that it is a version of it, as one for printing is.
            site = site_of(page.url) if site_of(page.url) == site_of(other.url) and page.canonical != other.url else ""
            if self.are_copies(page.analysis, other.analysis, site):
                return Original(other.id, other.url)
        return None

    def _takes_over(self, page: _Candidate, named: str | None) -> bool:
        """A page is no replica of a copy that has `named` it as canonical. The closing drops that copy."""
        if not named or (page.canonical and address_id(page.canonical) != page.id):
            return False
        address = self._store.addresses.get(address_id(named))
        return page.id in (address_id(named), address and address.target and address_id(address.target))


def _judged(rows: list[tuple[Page, Content]]) -> Iterable[_Candidate]:
    for page, content in rows:
        if page.fate in Fate.JUDGED and (analysis := stored_analysis(page, content)):
            yield _Candidate(page.id, page.url, analysis, page.canonical)


def take_over(store: Store, first: Page, copies: list[Page]) -> None:
    """Make `first` the first of these copies of a lost page. The next judging gives its verdict."""
    for copy in copies:
        copy.replica_of = first.id
    first.replica_of, first.fate = None, Fate.OFF_TOPIC if first.fate == Fate.REPLICA else first.fate
    store.pages.save(*copies)
    if content := store.contents.get(first.id):
        store.repeats.index_page(first.id, replica_keys(content.text))
