"""Judges a crawl's stored pages again, with what the scorer has learned since, and without fetching."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from focused.archive import Exchange, read_at
from focused.collection.judging import fate_of, samples_of, settle, stored_options
from focused.collection.records import BATCH, batched, read_contents
from focused.documents import Unreadable
from focused.errors import InputError
from focused.frontier.frontier import Frontier
from focused.frontier.lease import Lease
from focused.frontier.ledger import Ledger, transact
from focused.frontier.page_rows import apply_decision
from focused.frontier.replicas import stored_analysis, take_over
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.relevance import Judge
from focused.store import Address, Content, Fate, Page, Store, stable_id
from focused.topics import topic_to_dict

logger = logging.getLogger(__name__)

_ADMITTED_AT_ONCE = 50


def revise(store: Store, frontier: Frontier, judge: Judge, options: Options) -> list[int]:
    """Give the scorer's own pages its current verdict, and every answered page the user's.

    A page that has been sent on stays kept, unless the user has corrected something since the last revision.
    Gives the ids of the pages that should now be kept but have never passed the later pipelines. They stay as they
    are until `admit` is called with them.
    """
    settle(store, judge)
    promoted: list[int] = []
    restored: list[int] = []
    is_corrected = store.fact("revised_for") != _corrections(store, options)
    for batch in store.pages.batches(Fate.ANSWERABLE, BATCH):
        changed = {}
        for page, sample in samples_of(store, judge, [it for it in batch if _is_open_to_revision(it, options)]):
            # A recalled sample has no terms to look up, so the filter's first verdict on it is reused.
            filtered = page.fate == Fate.NO_TERMS if sample.weighed else options.dictionary_filter
            fate, (topic, score, *_) = fate_of(judge, sample, page.answer, filtered)
            is_final = page.fate == Fate.KEPT and not (page.waits or is_corrected)
            turns = (fate, topic) != (page.fate, page.topic)
            if (turns and not is_final) or (not turns and score != page.score):
                changed[page.id] = page, fate, topic, score
        entering = [id_ for id_, (page, fate, *_) in changed.items() if fate == Fate.KEPT and page.fate != Fate.KEPT]
        for content in read_contents(store, entering):
            if content.packed_clean_text is None:  # It has never passed the later pipelines.
                del changed[content.id]
                promoted.append(content.id)
            else:
                restored.append(content.id)
        if changed:
            transact(store, partial(_save_verdicts, verdicts=changed))
    frontier.reopen_paths([*promoted, *restored])
    if is_corrected:
        note_corrections(store, options)
    return promoted


def _corrections(store: Store, options: Options) -> int:
    """A hash of all that the user has said about what to keep."""
    topics = [topic_to_dict(topic) | {"seeds": None} for topic in options.topics]
    judging = [options.scorer, options.stemmer, options.semantic, options.keep_lists, store.blob("model") or b""]
    return stable_id(repr([topics, judging, sorted(store.browsing.answers().items()), store.fact("removed_sites")]))


def note_corrections(store: Store, options: Options) -> None:
    """The verdicts follow all that the user has said so far."""
    store.atomically(partial(store.set_fact, "revised_for", _corrections(store, options)))


def _is_open_to_revision(page: Page, options: Options) -> bool:
    if page.fate == Fate.DROPPED:
        return page.answer is not None
    # The judge settles on a sample of the pages, which may be too small to show a site's boilerplate again.
    return page.answer is not None or (page.revisable and options.built_in_scorer and page.fate != Fate.BOILERPLATE)


def pages_to_change(ledger: Ledger, ids: Iterable[int]) -> dict[int, Page]:
    """Read together with their hosts, whose counts `set_fate` changes."""
    pages = ledger.store.pages.get_many(ids)
    ledger.hosts.ask(page.host for page in pages.values())
    return pages


def set_fate(ledger: Ledger, page: Page, fate: Fate) -> None:
    """Save the page, and count it if it enters the collection or leaves it."""
    if change := (fate == Fate.KEPT) - (page.fate == Fate.KEPT):
        ledger.count_kept(page.host, change)
        page.revise(ledger.now)
    page.fate = fate
    ledger.store.pages.save(page)


def _save_verdicts(ledger: Ledger, verdicts: Mapping[int, tuple[Page, Fate, str, float]]) -> None:
    for page in pages_to_change(ledger, verdicts).values():
        read, fate, topic, score = verdicts[page.id]
        if _is_current(page, read):
            if page.fate == Fate.KEPT and page.topic != topic:
                page.revise(ledger.now)
            page.topic, page.score = topic, score
            set_fate(ledger, page, fate)


def _is_current(stored: Page, read: Page) -> bool:
    """A running crawl or a review may have changed the page since it was read."""
    is_open = stored.fate in Fate.ANSWERABLE or stored.fate == Fate.ERROR
    return is_open and (stored.version, stored.answer) == (read.version, read.answer)


def unfinished_pages(store: Store, before: float) -> list[int]:
    """The ids of the pages that wait for the pipelines, or met an exception there in a run that began earlier."""
    return [
        page.id
        for page, content in store.read_pages([Fate.WAITING, Fate.ERROR])
        if page.fate == Fate.WAITING
        or (page.visited < before and content.sample and (page.has_item or content.packed_items))
    ]


def waiting_pages(store: Store) -> list[int]:
    """The ids of the kept pages that have not been sent on."""
    return [page.id for batch in store.pages.batches([Fate.KEPT]) for page in batch if page.waits]


def replace_lost_originals(store: Store) -> list[int]:
    """Where a first copy was lost in the pipelines after its replicas came, the next takes its place. Gives those."""

    def run(original: int) -> int:
        copies = store.pages.replicas_of(original)
        take_over(store, copies[0], copies)
        return copies[0].id

    lost: set[int] = set()
    for batch in store.pages.batches([Fate.REPLICA], size=1000):
        originals = store.pages.get_many({page.replica_of for page in batch if page.replica_of}).values()
        lost |= {page.id for page in originals if page.fate in (Fate.DROPPED, Fate.ERROR)}
    return [store.atomically(partial(run, original)) for original in sorted(lost)]


def stored_visit(store: Store, page: Page, content: Content) -> Visit:
    """A stored page as it was when its item left the pipelines. It is not sent on before its rows are saved."""
    lease = Lease(0, Address(page.id, page.url, page.host, seed=page.seed), previous=page)
    visit = Visit(lease, Result.FETCHED, exchange=None if page.edited else archived_exchange(store, page))
    visit.document, visit.doubtful = page.document(content.text, **content.details), True
    visit.added_fields = content.added_fields
    visit.refinements = json.loads(content.refinements) if content.refinements and not page.edited else {}
    visit.document.fields = {} if content.packed_items else content.added_fields
    if analysis := stored_analysis(page, content):
        visit.document.listing, visit.document.faceted = analysis.sample.listing, analysis.sample.faceted
        visit.analysis = analysis if page.fate in Fate.JUDGED else None
    return visit


def admit(ledger: Ledger, visits: Sequence[Visit]) -> None:
    """Record what the later pipelines made of stored pages."""
    store, ids = ledger.store, [visit.id for visit in visits]
    pages, contents = pages_to_change(ledger, ids), store.contents.get_many(ids)
    for visit in visits:
        page, read = pages[visit.id], visit.lease.previous
        if read and _is_current(page, read) and page.fate != Fate.KEPT:
            apply_decision(ledger, visit, page, contents[page.id])
            if visit.fate == Fate.KEPT:
                page.revise(ledger.now)
                ledger.count_kept(page.host, 1)
            store.pages.save(page)
            store.contents.save(contents[page.id])


def admit_without_pipelines(store: Store, judge: Judge, promoted: Sequence[int]) -> None:
    """Keep pages from `revise` where no pipeline runs, as in `focused report`, unless a user's pipelines matter."""
    if promoted and store.counters().pipeline_edits:
        logger.warning(
            "%d more pages can be kept once your pipelines have seen them. Run the crawl's own command again.",
            len(promoted),
        )
        return
    for ids in batched(promoted, _ADMITTED_AT_ONCE):
        wanted = stored_options(store).content
        visits = []
        for page, content in store.with_contents(list(store.pages.get_many(ids).values())):
            visit = stored_visit(store, page, content)
            assert visit.analysis
            visit.fate, visit.has_item = Fate.KEPT, page.has_item
            visit.topic, visit.score, *_ = fate_of(judge, visit.analysis.sample, page.answer, filtered=False)[1]
            visit.document = visit.refined(wanted)
            visits.append(visit)
        transact(store, partial(admit, visits=visits))


def archived_exchange(store: Store, page: Page) -> Exchange | None:
    """The page's response with its body decompressed, if the archive has it."""
    if found := store.locate(page):
        with suppress(Unreadable, InputError, OSError):
            exchange = read_at(*found)
            return replace(exchange, body=exchange.content())
    return None
