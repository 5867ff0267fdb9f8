"""What only a view of a whole site can put right: its boilerplate, and copies kept beside their canonical pages."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from focused.collection.addresses import destinations
from focused.collection.records import BATCH, batched, read_contents
from focused.collection.revision import pages_to_change, set_fate
from focused.documents import SiteBoilerplate
from focused.frontier.ledger import Ledger, transact
from focused.frontier.replicas import ReplicaIndex, originals_named, stored_analysis
from focused.options import Options
from focused.store import Content, Fate, Page, Store, address_id

_SAMPLED_PAGES = 200
_FEW_KEPT = 10
_LEAST_SHARED = 0.5


def tidy_sites(store: Store, options: Options) -> None:
    """Call before the collection is written out. Calling it again changes nothing."""
    if options.replica_threshold is not None:
        index = ReplicaIndex(store, options.replica_threshold)
        for batch in store.pages.batches([Fate.KEPT], BATCH):
            if pairs := list(_copies_of_canonical_pages(store, batch, index)):
                transact(store, partial(_yield_to_canonical_pages, pairs=pairs))
    for marks in batched(_new_outlines(store)):
        transact(store, partial(_save_outlines, marks=marks))


def _new_outlines(store: Store) -> Iterator[tuple[Content, str]]:
    """Outlines that mark the lines which many pages of a host have. The whole text stays in the store."""
    kept, dropped = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for batch in store.pages.batches([Fate.KEPT, Fate.OFF_TOPIC, Fate.NO_TERMS], size=2000):
        for page in batch:
            (kept if page.fate == Fate.KEPT else dropped)[page.host].append(page.id)
    # Ids are hashes, so the highest are a fair sample, whatever the order of fetching. Dropped pages fill a small one.
    samples = {
        host: sorted(ids)[-_SAMPLED_PAGES:] + sorted(dropped[host], reverse=True)[: max(0, _FEW_KEPT - len(ids))]
        for host, ids in kept.items()
    }
    contents = read_contents(store, (id_ for host, ids in kept.items() for id_ in samples[host] + ids))
    for host, ids in kept.items():
        site = SiteBoilerplate(content.whole_text for content in islice(contents, len(samples[host])))
        for content in islice(contents, len(ids)):
            if content.outline and (outline := site.mark(content.whole_text, content.outline)) != content.outline:
                yield content, outline


def _save_outlines(ledger: Ledger, marks: list[tuple[Content, str]]) -> None:
    store, ids = ledger.store, [content.id for content, _ in marks]
    pages, contents = store.pages.get_many(ids), store.contents.get_many(ids)
    for read, outline in marks:
        if (content := contents[read.id]) == read:  # Or a running crawl has stored another version since.
            content.outline = outline
            pages[read.id].revise(ledger.now)
    store.contents.save(*contents.values())
    store.pages.save(*pages.values())


def _copies_of_canonical_pages(store: Store, pages: list[Page], index: ReplicaIndex) -> Iterator[tuple[int, int]]:
    """Pairs of a page and its kept canonical page. The texts must agree, since some sites name their front page."""
    unsent = (page for page in pages if page.waits and page.answer is None)
    named = [(page, id_) for page in unsent for id_ in originals_named(store, page.id, page.url, page.canonical)]
    ends = destinations(store, (id_ for _, id_ in named))
    kept = {it.id: it for it in store.pages.get_many(end.id for end in ends.values()).values() if it.fate == Fate.KEPT}
    found = [(copy, kept.get(ends[id_].id), id_) for copy, id_ in named if id_ in ends]
    pairs = [(copy, first, id_) for copy, first, id_ in found if first and first.id != copy.id]
    contents = read_contents(store, (id_ for copy, first, _ in pairs for id_ in (copy.id, first.id)))
    for copy, first, named_id in pairs:
        own, other = next(contents), next(contents)
        if copy.canonical and address_id(copy.canonical) == named_id:
            triples = _word_triples(own)
            agree = len(triples & _word_triples(other)) > _LEAST_SHARED * len(triples)
        else:  # A mere link says less than a canonical one.
            one, another = stored_analysis(copy, own), stored_analysis(first, other)
            agree = bool(one and another and index.are_copies(one, another, copy.host))
        if agree:
            yield copy.id, first.id


def _word_triples(content: Content) -> set[int]:
    words = content.whole_text.split()
    return set(map(hash, zip(words, words[1:], words[2:], strict=False)))


def _yield_to_canonical_pages(ledger: Ledger, pairs: list[tuple[int, int]]) -> None:
    pages = pages_to_change(ledger, (id_ for pair in pairs for id_ in pair))
    replicas = ledger.store.pages.replicas_of_each([copy for copy, _ in pairs])
    for copy, canonical in ((pages[first], pages[second]) for first, second in pairs):
        if copy.fate == canonical.fate == Fate.KEPT:
            moved = [copy, *replicas.pop(copy.id, ())]
            replicas.setdefault(canonical.id, []).extend(moved)
            for page in moved:
                page.replica_of = canonical.id
            canonical.revise(ledger.now)
            set_fate(ledger, copy, Fate.REPLICA)
            ledger.store.pages.save(canonical, *moved)
