"""The end of a run: the last verdicts, the pages that waited for them, and the files."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from focused.collection import outputs, revision, tidying
from focused.collection.records import BATCH, batched
from focused.engine.crawl import Crawl
from focused.engine.feeds import Feeds
from focused.engine.processes import Readers
from focused.engine.recorder import WINDOW, Recorder
from focused.engine.services import Component, RunState
from focused.engine.steps import Steps
from focused.engine.thread import CrawlThread
from focused.frontier.lease import FinishReason
from focused.frontier.ledger import Ledger, transact
from focused.frontier.visit import Visit
from focused.items import is_page_item
from focused.options import SETTINGS
from focused.pipelines import stored_items
from focused.pipelines.chain import Chain, Passed
from focused.store import Fate, Page


@dataclass(eq=False)
class Closing(Component):
    _crawl: Crawl
    _recorder: Recorder
    _feeds: Feeds
    _readers: Readers
    _thread: CrawlThread
    _state: RunState
    _chain: Chain

    def __post_init__(self) -> None:
        self._store = self._crawl.store
        self._call = self._thread.call

    async def before_the_pipelines_close(self) -> None:
        crawl, store = self._crawl, self._store
        await self._drain()
        if not self._state.error and await self._call(crawl.leave, self._state.ended or FinishReason.SHUTDOWN):
            for pipeline in self._chain.waiting.values():
                await pipeline.before_the_last_verdicts()
            ids = await self._call(crawl.revise) + await self._call(revision.unfinished_pages, store, crawl.opened_at)
            await self._pass_pipelines(list(dict.fromkeys(ids)))
            while not self._state.error and (ids := await self._call(revision.replace_lost_originals, store)):
                await self._pass_pipelines(ids)
            if self._state.error:
                return
            await self._call(tidying.tidy_sites, store, crawl.options)
            await self._send_waiting_pages()
            await self._call(outputs.write_pages, store)
            self._state.writes_files = True
        if not self._state.error:
            await self._call(self._feeds.end)

    async def after_the_pipelines_close(self) -> None:
        if self._state.writes_files and not self._state.error:
            await self._call(outputs.write_report_file, self._store, self._crawl.judge)
            await self._call(self._store.atomically, partial(self._store.set_fact, "files_are_due", False))

    async def _drain(self) -> None:
        """Stop the scheduler, and commit what has landed."""
        self._state.closing = True
        self._recorder.news.set()
        if self._state.ended is None:
            self._store.stop_waiting()
        if self._state.scheduling:
            await self._state.scheduling
        if self._state.error is None:
            await self._call(self._recorder.save, await self._recorder.take_batch())
        await self._call(self._readers.close)

    async def _pass_pipelines(self, ids: list[int]) -> None:
        at_once = self._crawl.options.concurrency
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
            assert visit.document is not None
            items = stored_items.unpack(page, visit.document, content.items)
            # A recrawl runs without the project's spider and pipelines, so their items wait for its next run.
            if items is None or (self._crawl.options.recrawl and items and not page.has_item):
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
                items = await self._call(stored_items.final_items, self._store, pages)
                await self._chain.report(list(map(Passed, items)))
                await self._commit(partial(mark, pages))

    async def _commit(self, work: Callable[[Ledger], None]) -> None:
        """One transaction, with what the feeds got since the last."""

        def with_journal(journal: dict[str, bytes], ledger: Ledger) -> None:
            work(ledger)
            for name, value in journal.items():
                self._store.set_blob(name, value)

        def run(taken: dict[str, bytes]) -> None:
            with self._feeds.writing(taken) as journal:
                transact(self._store, partial(with_journal, journal))

        await self._call(run, await self._feeds.take())
