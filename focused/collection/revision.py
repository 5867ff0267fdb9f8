"""Judges a crawl's stored pages again, with what the scorer has learned since, and without fetching."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from focused import documents
from focused.archive import Exchange, read_at
from focused.collection.judging import fate_of, samples_of, settle, stored_options
from focused.documents import Unreadable
from focused.errors import InputError
from focused.frontier.frontier import Frontier
from focused.frontier.ledger import Ledger, transact
from focused.frontier.outcome import Analysis, Decision
from focused.frontier.page_rows import apply_decision
from focused.options import Options
from focused.relevance import Judge, Sample
from focused.store import Fate, Page, Store

logger = logging.getLogger(__name__)

SCORE_DIGITS = 4


def revise(store: Store, frontier: Frontier, judge: Judge, options: Options) -> list[int]:
    """Give the scorer's own pages its current verdict, and every answered page the user's.

    Gives the ids of the pages that should now be kept but have never passed the later pipelines. They stay as they
    are until `admit` is called with them.
    """
    settle(store, judge)
    promoted: list[int] = []
    restored: list[int] = []
    for batch in store.pages.batches(Fate.ANSWERABLE):
        open_to_revision = [page for page in batch if _is_open_to_revision(page, options)]
        changed = []
        for page, sample in samples_of(store, judge, open_to_revision):
            # A recalled sample has no terms to look up, so the filter's first verdict on it is reused.
            filtered = page.fate == Fate.NO_TERMS if sample.weighed else options.dictionary_filter
            fate, verdict = fate_of(judge, sample, page.answer, filtered)
            new = replace(page, fate=fate, topic=verdict.topic, score=round(verdict.score, SCORE_DIGITS))
            if fate == Fate.KEPT != page.fate and store.with_contents([page])[0][1].packed_clean_text is None:
                promoted.append(page.id)
            elif new != page:
                changed.append(new)
                restored += [page.id] if fate == Fate.KEPT != page.fate else []
        if changed:
            transact(store, partial(_save_verdicts, changed=changed))
    frontier.reopen_paths([*promoted, *restored])
    return promoted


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


def lost_pages(store: Store, before: float) -> list[int]:
    """The ids of the pages whose own item met an exception in a pipeline, in a run that began earlier."""
    lost = (page for batch in store.pages.batches([Fate.ERROR]) for page in batch)
    earlier = [page for page in lost if page.has_item and page.visited < before]
    return [page.id for page, content in store.with_contents(earlier) if content.sample]


def admit(store: Store, decisions: Sequence[tuple[Page, Decision]]) -> None:
    """Record what the later pipelines made of pages that `revise` or `lost_pages` gave."""

    def run(ledger: Ledger) -> None:
        for read, decision in decisions:
            page, content = store.pages.get(read.id), store.contents.get(read.id)
            if page and content and _is_current(page, read) and page.fate != Fate.KEPT:
                apply_decision(ledger, replace(decision, edited=decision.edited or page.edited), page, content)
                if decision.fate == Fate.KEPT:
                    page.revise(ledger.now)
                    ledger.count_kept(page.host, 1)
                store.pages.save(page)
                store.contents.save(content)

    transact(store, run)


def admit_without_pipelines(store: Store, judge: Judge, promoted: Sequence[int]) -> None:
    """Keep pages from `revise` where no pipeline runs, as in `focused report`, unless a user's pipelines matter."""
    if promoted and store.counters().pipeline_edits:
        logger.warning(
            "%d more pages can be kept once your pipelines have seen them. Run the crawl's own command again.",
            len(promoted),
        )
        return
    for id_ in promoted:
        page, content = store.pages.get(id_), store.contents.get(id_)
        assert page and content and content.sample
        sample = Sample.from_bytes(content.sample)
        verdict = fate_of(judge, sample, page.answer, filtered=False)[1]
        document = page.document(content.text, **content.details)
        if exchange := archived_exchange(store, page):
            selector = documents.selector_for(page.url, stored_options(store).content)
            document = documents.refine(document, exchange.body, exchange.header("Content-Type"), selector)
        score = round(verdict.score, SCORE_DIGITS)
        analysis = Analysis(content.text, sample)
        admit(store, [(page, Decision(Fate.KEPT, None, document, score=score, topic=verdict.topic, analysis=analysis))])


def archived_exchange(store: Store, page: Page) -> Exchange | None:
    """The page's response with its body decompressed, if the archive has it."""
    if found := store.locate(page):
        with suppress(Unreadable, InputError, OSError):
            exchange = read_at(*found)
            return replace(exchange, body=exchange.content())
    return None
