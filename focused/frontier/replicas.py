"""Finds the first copy of a page's text among the pages that the crawl has."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from focused.clustering import PageText, is_replica, replica_keys
from focused.documents import is_list_address
from focused.frontier.scope import site_of
from focused.frontier.visit import Analysis, Original
from focused.relevance import Sample
from focused.store import Asked, Content, Fate, Page, Store, address_id

_CANDIDATES = 3

Keys = tuple[int, ...]


@dataclass(slots=True)
class _Copy:
    id: int
    url: str
    analysis: Analysis
    canonical: str | None
    keys: Keys = ()
    compared: set[int] = field(default_factory=set)  # The stored pages that it is no copy of.
    overtaken_by: Original | None = None


def stored_analysis(page: Page, content: Content | None) -> Analysis | None:
    return Analysis(content.text, Sample.from_bytes(content.sample), page.title) if content and content.sample else None


class ReplicaIndex:
    """The store's MinHash index, together with the pages that were checked and are not committed yet."""

    def __init__(self, store: Store, threshold: float | None) -> None:
        """Without a `threshold`, no page is a replica."""
        self._store, self._threshold = store, threshold
        self._pending: dict[int, _Copy] = {}
        self._foreseen: dict[int, tuple[str, Keys]] = {}
        self._similar: dict[Keys, list[_Copy]] = {}  # What the store has for foreseen pages, since the last commit.

    def foresee(self, id_: int, text: str) -> None:
        """The page may soon be checked. The store is then asked about all such pages at once."""
        if self._threshold is not None:
            self._foreseen[id_] = text, tuple(replica_keys(text))

    def check(self, id_: int, url: str, analysis: Analysis, canonical: str | None = None) -> Original | None:
        """The page's first copy. If there is none, the page is the first copy for those that follow."""
        if self._threshold is None:
            return None
        text, keys = self._foreseen.pop(id_, (None, ()))
        keys = keys if text == analysis.text else tuple(replica_keys(analysis.text))
        page = _Copy(id_, url, analysis, canonical, keys)
        if keys not in self._similar:
            wanted = {keys, *(it for _, it in list(self._foreseen.values()) if it not in self._similar)}
            self._similar |= self._candidates(wanted, self._store.repeats.ask_pages_by_key(list(chain(*wanted)))())
        stored, shared = self._similar.pop(keys), set(keys).intersection
        pending = [other for other in list(self._pending.values()) if shared(other.keys)]
        pending.sort(key=lambda other: -len(shared(other.keys)))
        if not (original := self._first_copy(page, stored + pending[:_CANDIDATES])):
            page.compared = {other.id for other in stored}
            self._pending[id_] = page
        return original

    def ask_for_later_copies(self, ids: Iterable[int]) -> Asked[None]:
        """Another worker may have committed a copy of one of these pages since it was checked."""
        pages = [page for id_ in ids if (page := self._pending.get(id_))] if self._store.shared else []
        asked = self._store.repeats.ask_pages_by_key([key for page in pages for key in page.keys])

        def receive() -> None:
            owners = asked()
            new = [tuple(key for key in page.keys if owners.get(key) not in page.compared) for page in pages]
            similar = self._candidates(set(new), owners)
            for page, keys in zip(pages, new, strict=True):
                page.overtaken_by = self._first_copy(page, similar[keys])

        return receive

    def save(self, id_: int) -> Original | None:
        """Within a transaction, index a checked page. Gives the copy that another worker committed first, if any."""
        if (page := self._pending.get(id_)) and not page.overtaken_by:
            self._store.repeats.index_page(id_, page.keys)
        return page.overtaken_by if page else None

    def forget(self, id_: int) -> None:
        """From any thread: the page can't be a first copy, or is no longer pending."""
        self._pending.pop(id_, None)
        self._foreseen.pop(id_, None)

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

    def _candidates(self, wanted: set[Keys], owners: Mapping[int, int]) -> dict[Keys, list[_Copy]]:
        """For each set of keys, the page with that very text, and those that share most of the others."""
        best: dict[Keys, list[int]] = {keys: [] for keys in wanted}
        for keys in wanted if owners else ():
            shared = Counter(owners[key] for key in keys[:1] * len(keys) + keys if key in owners)
            best[keys] = [id_ for id_, _ in shared.most_common(_CANDIDATES)]
        ids = set(chain(*best.values()))
        pages, contents = self._store.pages.ask_many(ids), self._store.contents.get_many(ids)
        copies = {
            page.id: _Copy(page.id, page.url, analysis, page.canonical)
            for page in pages().values()
            if page.fate in Fate.JUDGED and (analysis := stored_analysis(page, contents.get(page.id)))
        }
        return {keys: [copies[id_] for id_ in best[keys] if id_ in copies] for keys in wanted}

    def _first_copy(self, page: _Copy, others: Iterable[_Copy]) -> Original | None:
        for other in others:
            # A page that names the other as canonical says itself that it is a version of it, as one for printing is.
            site = site_of(page.url) if site_of(page.url) == site_of(other.url) and page.canonical != other.url else ""
            is_rival = other.id != page.id and not self._takes_over(page, other)
            if is_rival and self.are_copies(page.analysis, other.analysis, site):
                return Original(other.id, other.url)
        return None

    def _takes_over(self, page: _Copy, other: _Copy) -> bool:
        """A page is no replica of a copy that points to it as the original. The closing drops that copy."""
        if page.canonical and address_id(page.canonical) != page.id:
            return False
        named = originals_named(self._store, other.id, other.url, other.canonical)
        targets = (it.target for it in self._store.addresses.get_many(named).values()) if named else ()
        return page.id in named or page.id in map(address_id, filter(None, targets))


def originals_named(store: Store, id_: int, url: str, canonical: str | None) -> list[int]:
    """The ids of what a page may be a copy of: its canonical page, or the posts that a tag page or archive links to."""
    if canonical and address_id(canonical) != id_:
        return [address_id(canonical)]
    links = store.addresses.get_many(store.links_of([id_]).get(id_, ())).values() if is_list_address(url) else ()
    return [it.id for it in links if it.host == site_of(url) and not is_list_address(it.url)]


def take_over(store: Store, first: Page, copies: list[Page]) -> None:
    """Make `first` the first of these copies of a lost page. The next judging gives its verdict."""
    for copy in copies:
        copy.replica_of = first.id
    first.replica_of, first.fate = None, Fate.OFF_TOPIC if first.fate == Fate.REPLICA else first.fate
    store.pages.save(*copies)
    if content := store.contents.get(first.id):
        store.repeats.index_page(first.id, replica_keys(content.text))
