"""The end of a run: the last verdicts, the pages that waited for them, and the files."""

import asyncio
import logging
import re
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage, StdoutFeedStorage

from focused.collection import outputs, revision, sites
from focused.collection.records import BATCH, batched
from focused.engine import scrapy_internals
from focused.engine.recorder import WINDOW
from focused.engine.services import Runtime
from focused.engine.steps import Steps
from focused.frontier.lease import FinishReason
from focused.frontier.ledger import Ledger, transact
from focused.frontier.visit import Visit
from focused.items import is_page_item
from focused.options import SETTINGS
from focused.pipelines import stored_items
from focused.pipelines.chain import Chain, Passed, give_verdict
from focused.store import Fate, Page, Store

logger = logging.getLogger(__name__)

_NEW_EACH_TIME = re.compile(r"%\((time|batch_)")
_OF_ONE_DOCUMENT = ("json", "xml")


class Closing:
    def __init__(self, runtime: Runtime, chain: Chain) -> None:
        self._runtime = runtime
        self._chain = chain
        self._state = runtime.state
        self._crawl, self._store, self._call = runtime.crawl, runtime.crawl.store, runtime.call
        # A recrawl runs without the project's spider and pipelines, so their items wait for its next run.
        self._lacks_the_project = bool(runtime.options.recrawl)

    async def before_the_pipelines_close(self) -> None:
        runtime, crawl, store = self._runtime, self._crawl, self._store
        await runtime.drain()
        if not self._state.error and await self._call(crawl.leave, self._state.ended or FinishReason.SHUTDOWN):
            for pipeline in self._chain.waiting.values():
                await pipeline.before_the_last_verdicts()
            ids = await self._call(crawl.revise) + await self._call(revision.unfinished_pages, store, crawl.opened_at)
            await self._pass_pipelines(list(dict.fromkeys(ids)))
            while not self._state.error and (ids := await self._call(revision.replace_lost_originals, store)):
                await self._pass_pipelines(ids)
            if self._state.error:
                return
            await self._call(sites.tidy_sites, store, crawl.options)
            await self._send_waiting_pages()
            await self._call(outputs.write_pages, store)
            self._state.writes_files = True
        if not self._state.error:
            await self._call(runtime.feeds.end)

    async def after_the_pipelines_close(self) -> None:
        if self._state.writes_files and not self._state.error:
            await self._call(outputs.write_report_file, self._store, self._crawl.judge)
            await self._call(self._store.atomically, partial(self._store.set_fact, "files_are_due", False))

    async def _pass_pipelines(self, ids: list[int]) -> None:
        at_once = self._runtime.options.concurrency
        at_once = WINDOW if at_once == SETTINGS["CONCURRENT_REQUESTS"].default else at_once
        # A kill loses a batch's work, but on a server each batch costs some round trips.
        for batch in batched(ids, max(at_once, BATCH // 2) if self._store.shared else at_once):
            pages = await self._call(self._recall, batch)
            for some in batched(pages, at_once):
                results = await asyncio.gather(*(self._pass_page(*page) for page in some))
                await self._chain.report([passed for of_a_page in results for passed in of_a_page])
                if self._state.error:
                    return
            await self._commit(partial(self._admit, [visit for visit, _ in pages]))

    def _recall(self, ids: list[int]) -> list[tuple[Visit, list[Any]]]:
        """Each page with its items, as the built-in pipelines left them."""
        found, pages = [], self._store.pages.get_many(ids)
        for page, content in self._store.with_contents([pages[id_] for id_ in ids]):
            visit = revision.stored_visit(self._store, page, content)
            items = _unpacked(page, visit.document, content.items)
            if items is None or (self._lacks_the_project and items and not page.has_item):
                continue
            own = [item for item in items if is_page_item(item)]
            visit.item = own[0] if own else stored_items.standard_item(page, visit.document_in_item())
            if not content.packed_items:
                visit.item.update(content.added_fields)
            if visit.analysis:
                self._crawl.steps.clean(visit)
                if not visit.analysis.sample.counts.keys() >= set(visit.item["terms"]):
                    # A pipeline of the user's wrote them, and only their counts are stored.
                    visit.item["terms"] = list(visit.analysis.sample.counts.elements())
                visit.analysed_terms = list(visit.item["terms"])
            found.append((visit, items))
        return found

    async def _pass_page(self, visit: Visit, items: list[Any]) -> list[Passed]:
        """The page goes on from the built-in pipeline that dropped or held it, or else starts again."""
        assert visit.lease.previous is not None
        fate = visit.lease.previous.fate
        steps = (Steps.filter, Steps.score) if fate == Fate.NO_TERMS else (Steps.score,)
        return await self._chain.pass_page(visit, items, self._chain.place_of(*steps) if fate in Fate.JUDGED else 0)

    def _admit(self, visits: list[Visit], ledger: Ledger) -> None:
        for visit in visits:
            if visit.fate == Fate.KEPT:
                self._crawl.steps.complete(visit)
        revision.admit(ledger, visits)

    async def _send_waiting_pages(self) -> None:
        def mark(pages: list[Page], ledger: Ledger) -> None:
            current = ledger.store.pages.get_many(page.id for page in pages).values()
            for page in current:
                page.waits = False
            ledger.store.pages.save(*current)

        batches = self._store.pages.batches([Fate.KEPT], BATCH)
        while batch := await self._call(next, batches, None):
            if pages := [page for page in batch if page.waits]:
                await self._chain.report(list(map(Passed, await self._call(_final_items, self._store, pages))))
                await self._commit(partial(mark, pages))

    async def _commit(self, work: Callable[[Ledger], None]) -> None:
        """One transaction, with what the feeds got since the last."""

        def with_journal(journal: dict[str, bytes], ledger: Ledger) -> None:
            work(ledger)
            for name, value in journal.items():
                self._store.set_blob(name, value)

        def run(taken: dict[str, bytes]) -> None:
            with self._runtime.feeds.writing(taken) as journal:
                transact(self._store, partial(with_journal, journal))

        await self._call(run, await self._runtime.feeds.take())


def _unpacked(page: Page, document: Any, packed: str) -> list[Any] | None:
    try:
        return stored_items.unpack(page, document, packed)
    except (ImportError, NameError, KeyError, TypeError, ValueError) as error:
        logger.error("The stored items of %s can't be made again: %r", page.url, error)
        return None


def _final_items(store: Store, pages: list[Page]) -> list[Any]:
    found = []
    for page, content in store.with_contents(pages):
        if page.fate == Fate.KEPT or content.packed_items:
            document = page.document(content.clean_text, fields=content.added_fields, **content.details)
            items = _unpacked(page, document, content.items) or []
            for item in items:
                # The closing may have changed the verdict. A score that a part has of its own stays.
                if page.fate == Fate.KEPT and (is_page_item(item) or (page.waits and page.revisable)):
                    give_verdict(item, page.score, page.topic)
            found += items
    return found


def _set_aside(path: Path) -> None:
    """A second document appended to the first would make both unreadable."""
    aside = next(name for number in count(1) if not (name := path.with_name(f"{path.name}.{number}")).exists())
    path.rename(aside)
    logger.warning("%s can't be appended to. It is written anew, and the earlier file is now %s.", path, aside.name)


async def fill_feeds(runtime: Runtime, slots: list[FeedSlot]) -> None:
    """At the start of a run, give each feed what it lacks of the items that earlier runs sent on."""
    store, empty = runtime.crawl.store, []
    for slot in slots:
        storage = slot.storage
        path = Path(storage.path) if isinstance(storage, FileFeedStorage) else None
        has_items = bool(path and path.is_file() and path.stat().st_size)
        appends = isinstance(storage, FileFeedStorage) and storage.write_mode == "ab" and has_items
        if path and appends and slot.format in _OF_ONE_DOCUMENT and not (runtime.options.recrawl or store.shared):
            _set_aside(path)
            empty.append(slot)
        elif path and appends:
            await runtime.call(runtime.feeds.mend, str(path))
        elif isinstance(storage, StdoutFeedStorage) or _NEW_EACH_TIME.search(slot.uri_template):
            continue
        # A worker that joins others has its own share only.
        elif not runtime.options.recrawl and (has_items or not store.shared):
            empty.append(slot)
    batches = store.pages.batches([Fate.KEPT, Fate.UNREADABLE, Fate.INDEX])
    while empty and (batch := await runtime.call(next, batches, None)):
        items = await runtime.call(_final_items, store, [page for page in batch if not page.waits])
        await scrapy_internals.export_to(runtime.crawler, empty, items)
        await runtime.call(runtime.recorder.save, await runtime.recorder.take_batch())
