"""Judges a crawl's stored pages again, with what the scorer has learned since, and without fetching."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from focused.archive import Exchange, read_at
from focused.collection.judging import fate_of, samples_of, settle, stored_options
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


def revise(store: Store, frontier: Frontier, judge: Judge, options: Options) -> list[int]:
    """Give the scorer's own pages its current verdict, and every answered page the user's.

    A page that has been sent on stays kept, unless the user has corrected something since the last revision.
    Gives the ids of the pages that should now be kept but have never passed the later pipelines. They stay as they
    are until `admit` is called with them.
    """
    settle(store, judge)
    promoted: list[int] = []
    restored: list[int] = []
    corrections = _corrections(store, options)
    is_corrected = store.fact("revised_for") != corrections
    for batch in store.pages.batches(Fate.ANSWERABLE):
        open_to_revision = [page for page in batch if _is_open_to_revision(page, options)]
        changed = []
        for page, sample in samples_of(store, judge, open_to_revision):
            # A recalled sample has no terms to look up, so the filter's first verdict on it is reused.
            filtered = page.fate == Fate.NO_TERMS if sample.weighed else options.dictionary_filter
            fate, verdict = fate_of(judge, sample, page.answer, filtered)
            new = replace(page, fate=fate, topic=verdict.topic, score=verdict.score)
            is_final = page.fate == Fate.KEPT and not (page.waits or is_corrected)
            if is_final and (fate, verdict.topic) != (page.fate, page.topic):
                continue
            if fate == Fate.KEPT != page.fate and store.with_contents([page])[0][1].packed_clean_text is None:
                promoted.append(page.id)
            elif new != page:
                changed.append(new)
                restored += [page.id] if fate == Fate.KEPT != page.fate else []
        if changed:
            transact(store, partial(_save_verdicts, changed=changed))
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


def _save_verdicts(ledger: Ledger, changed: list[Page]) -> None:
    current = ledger.store.pages.get_many(page.id for page in changed)
    for new in changed:
        if _is_current(page := current[new.id], new):
            if Fate.KEPT in (page.fate, new.fate) and (page.fate, page.topic) != (new.fate, new.topic):
                page.revise(ledger.now)
            if change := (new.fate == Fate.KEPT) - (page.fate == Fate.KEPT):
                ledger.count_kept(page.host, change)
            page.fate, page.topic, page.score = new.fate, new.topic, new.score
    ledger.store.pages.save(*current.values())


def _is_current(stored: Page, read: Page) -> bool:
    """A running crawl or a review may have changed the page since it was read."""
    return (stored.version, stored.answer) == (read.version, read.answer) and stored.fate in (
        *Fate.ANSWERABLE,
        Fate.ERROR,
    )


def unfinished_pages(store: Store, before: float) -> list[int]:
    """The ids of the pages that wait for the pipelines, or met an exception there in a run that began earlier."""
    found = []
    for batch in store.pages.batches([Fate.WAITING, Fate.ERROR]):
        for page, content in store.with_contents(batch):
            was_lost = page.visited < before and content.sample and (page.has_item or content.packed_items)
            found += [page.id] if page.fate == Fate.WAITING or was_lost else []
    return found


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
    store = ledger.store
    for visit in visits:
        page, content, read = store.pages.get(visit.id), store.contents.get(visit.id), visit.lease.previous
        if page and content and read and _is_current(page, read) and page.fate != Fate.KEPT:
            apply_decision(ledger, visit, page, content)
            if visit.fate == Fate.KEPT:
                page.revise(ledger.now)
                ledger.count_kept(page.host, 1)
            store.pages.save(page)
            store.contents.save(content)


def admit_without_pipelines(store: Store, judge: Judge, promoted: Sequence[int]) -> None:
    """Keep pages from `revise` where no pipeline runs, as in `focused report`, unless a user's pipelines matter."""
    if promoted and store.counters().pipeline_edits:
        logger.warning(
            "%d more pages can be kept once your pipelines have seen them. Run the crawl's own command again.",
            len(promoted),
        )
        return
    for id_ in promoted:
        page, content = store.page_with_content(id_)
        assert page and content
        visit = stored_visit(store, page, content)
        assert visit.analysis and visit.document
        verdict = fate_of(judge, visit.analysis.sample, page.answer, filtered=False)[1]
        visit.fate, visit.score, visit.topic, visit.has_item = Fate.KEPT, verdict.score, verdict.topic, page.has_item
        visit.document = visit.refined(stored_options(store).content)
        transact(store, partial(admit, visits=[visit]))


def archived_exchange(store: Store, page: Page) -> Exchange | None:
    """The page's response with its body decompressed, if the archive has it."""
    if found := store.locate(page):
        with suppress(Unreadable, InputError, OSError):
            exchange = read_at(*found)
            return replace(exchange, body=exchange.content())
    return None
