"""What only a view of a whole site can put right: its boilerplate, and copies kept beside their canonical pages."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from focused.documents import SiteBoilerplate
from focused.frontier.ledger import Ledger, transact
from focused.options import Options
from focused.scratch import scratch_database
from focused.store import Fate, Page, Store, address_id

_SAMPLED_PAGES = 200
_FEW_KEPT = 10
_BATCH = 100
_SHINGLE_WORDS = 3
_LEAST_SHARED = 0.5


def tidy_sites(store: Store, options: Options) -> None:
    """Call before the collection is written out. Calling it again changes nothing."""
    if options.replica_threshold is not None:
        for batch in store.pages.batches([Fate.KEPT]):
            for page in batch:
                if (
                    page.canonical not in (None, page.url)
                    and page.waits
                    and page.answer is None
                    and _canonical_of(store, page)
                ):
                    transact(store, partial(_yield_to_canonical, id_=page.id))
    _mark_boilerplate(store)


def _mark_boilerplate(store: Store) -> None:
    """Marks in each kept page the lines that many pages of its host have. The whole text stays in the store."""
    with scratch_database("CREATE TABLE pages (host, kept, id, PRIMARY KEY (host, kept, id)) WITHOUT ROWID") as by_host:
        for batch in store.pages.batches([Fate.KEPT, Fate.OFF_TOPIC, Fate.NO_TERMS], size=2000):
            rows = ((page.host, page.fate == Fate.KEPT, page.id) for page in batch)
            by_host.executemany("INSERT INTO pages VALUES (?, ?, ?)", rows)

        def ids_of(host: str, kept: bool) -> Iterator[int]:
            """Ids are hashes, so the first are a fair sample, whatever the order of fetching."""
            query = "SELECT id FROM pages WHERE host = ? AND kept = ? ORDER BY id DESC"
            return (id_ for (id_,) in by_host.execute(query, (host, kept)))

        for (host,) in by_host.execute("SELECT DISTINCT host FROM pages WHERE kept"):
            sample = list(islice(ids_of(host, kept=True), _SAMPLED_PAGES))
            # Where few are kept, dropped pages are added.
            sample += islice(ids_of(host, kept=False), max(0, _FEW_KEPT - len(sample)))
            _mark_site(store, SiteBoilerplate(_texts(store, sample)), ids_of(host, kept=True))


def _mark_site(store: Store, site: SiteBoilerplate, ids: Iterator[int]) -> None:
    while contents := store.contents.get_many(islice(ids, _BATCH)).values():
        if changed := [it.id for it in contents if it.outline and site.mark(it.whole_text, it.outline) != it.outline]:
            transact(store, partial(_save_marks, site=site, ids=changed))


def _texts(store: Store, ids: list[int]) -> Iterator[str]:
    for id_ in ids:
        if content := store.contents.get(id_):
            yield content.whole_text


def _save_marks(ledger: Ledger, site: SiteBoilerplate, ids: list[int]) -> None:
    pages, contents = ledger.store.pages.get_many(ids).values(), ledger.store.contents.get_many(ids).values()
    for content in contents:
        content.outline = content.outline and site.mark(content.whole_text, content.outline)
    for page in pages:
        page.revise(ledger.now)
    ledger.store.contents.save(*contents)
    ledger.store.pages.save(*pages)


def _canonical_of(store: Store, copy: Page) -> Page | None:
    """The kept page that `copy` names as canonical, if it says the same. Some sites name their front page on all."""
    id_ = address_id(copy.canonical or copy.url)
    if (address := store.addresses.get(id_)) and address.target:
        id_ = address_id(address.target)
    page = store.pages.get(id_)
    if not page or page.id == copy.id or page.fate != Fate.KEPT:
        return None
    own, other = map(_shingles, _texts(store, [copy.id, page.id]))
    return page if len(own & other) > _LEAST_SHARED * len(own) else None


def _shingles(text: str) -> set[int]:
    words = text.split()
    return set(map(hash, zip(*(islice(words, start, None) for start in range(_SHINGLE_WORDS)), strict=False)))


def _yield_to_canonical(ledger: Ledger, id_: int) -> None:
    store = ledger.store
    copy = store.pages.get(id_)
    if copy and copy.fate == Fate.KEPT and (canonical := _canonical_of(store, copy)):
        copy.fate = Fate.REPLICA
        copy.revise(ledger.now)
        canonical.revise(ledger.now)
        copies = [copy, *store.pages.replicas_of(copy.id)]
        for page in copies:
            page.replica_of = canonical.id
        ledger.count_kept(copy.host, -1)
        store.pages.save(canonical, *copies)
