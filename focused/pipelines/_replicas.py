"""Keeps copies out."""

import asyncio
from typing import Any

from focused.engine.services import Runtime
from focused.frontier.outcome import Decision, Original
from focused.pipelines.context import NotKept, PageContext, PagePipeline, current_passage
from focused.store import Fate


class ReplicaPipeline(PagePipeline):
    """Drops a page whose `text` and `terms` are nearly those of an earlier one, by FOCUSED_REPLICA_THRESHOLD.

    If the earlier one is still in the pipelines, the page waits for it, and takes its place if that is lost there.
    """

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._undecided: dict[int, asyncio.Future[Decision]] = {}

    async def process_page(self, item: dict[str, Any], page: PageContext) -> None:
        if page.answer:
            return
        if (passage := current_passage.get()) and passage.is_page and passage.page is page:
            self._undecided[page.id] = passage.decision
            passage.decision.add_done_callback(lambda done: self._decided(page.id, done.result()))
        awaited = None
        while (original := await self._runtime.call(self._original_of, item, page)) and original != awaited:
            if decision := self._undecided.get(original.id):
                await asyncio.shield(decision)
            awaited = original
        if original:
            raise NotKept(Fate.REPLICA, original)

    def _original_of(self, item: dict[str, Any], page: PageContext) -> Original | None:
        crawl = self._runtime.crawl
        return crawl.replicas.check(page.id, page.url, page.analyse(item, crawl.judge), page.document.canonical)

    def _decided(self, id_: int, decision: Decision) -> None:
        self._undecided.pop(id_, None)
        if decision.fate not in Fate.JUDGED:
            self._runtime.crawl.replicas.forget(id_)
