"""What the built-in pipelines know about a page besides its item, and their base class."""

import asyncio
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self, cast

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

from focused.archive import Exchange
from focused.collection.revision import archived_exchange
from focused.documents import Document
from focused.engine.services import Component
from focused.errors import InputError
from focused.frontier.lease import Lease
from focused.frontier.outcome import Analysis, Decision, Original
from focused.items import page_item
from focused.relevance import Judge, Sample, Verdict
from focused.store import Fate, Page, Store


class NotKept(DropItem):
    """How a built-in pipeline drops a page."""

    def __init__(self, fate: Fate, original: Original | None = None) -> None:
        super().__init__(Fate.WORDING[fate], log_level="DEBUG")
        self.fate = fate
        self.original = original


@dataclass(eq=False)
class PageContext:
    id: int
    url: str
    fetched_at: datetime
    document: Document
    """As it was read."""
    exchange: Exchange | None
    seed: bool = False
    is_new: bool = True
    """False on a revisit and at the closing, when the scorer has already learned from the page."""
    answer: bool | None = None
    """The user's own verdict, from `focused review`."""

    # What the built-in pipelines wrote into the item, by which a user's changes are told from theirs.
    verdict: Verdict | None = None
    main_text: Document | None = None
    analysis: Analysis | None = None
    analysed_terms: list[str] | None = None

    @classmethod
    def fetched(cls, lease: Lease, document: Document, exchange: Exchange) -> Self:
        address, previous = lease.address, lease.previous
        answer = previous.answer if previous else None
        return cls(address.id, address.url, exchange.fetched_at, document, exchange, address.seed, not previous, answer)

    def document_in(self, item: Mapping[str, Any]) -> Document:
        """The item's standard fields. One that the item lacks stays as it was read."""

        def text(name: str) -> Any:
            value = item.get(name, getattr(self.document, name))
            return None if value is None else str(value)

        return Document(
            *(self.url, text("kind") or "html", text("title") or "", text("text") or "", text("language") or "und"),
            *(text("published"), text("author"), text("canonical")),
            captured_at=self.document.captured_at,
            links=self.document.links,
            listing=self.document.listing,
            faceted=self.document.faceted,
            **{name: item.get(name, value) for name, value in self.document.details().items()},
        )

    def analyse(self, item: Mapping[str, Any], judge: Judge) -> Analysis:
        """The item's terms, counted. They are counted again only if a pipeline has changed the item."""
        terms = item.get("terms")
        if terms is None or isinstance(terms, str):
            raise InputError(
                'An item has no list of `terms`. CleanupPipeline writes item["terms"], and the dictionary filter, '
                "the replica pipeline and the scorers read it, so a pipeline between them must leave it in the item."
            )
        if self.analysis is None or terms != self.analysed_terms or item.get("text") != self.analysis.text:
            document = self.document_in(item)
            self.analysis = Analysis(document.text, judge.analyse(document, terms), document.title)
            self.analysed_terms = list(terms)
        return self.analysis


def recall(store: Store, id_: int) -> tuple[Page, PageContext, dict[str, Any]]:
    """A stored page that was not kept, with its item as it was dropped."""
    page, content = store.pages.get(id_), store.contents.get(id_)
    assert page and content
    document = page.document(content.text, **content.details)
    sample = content.sample and Sample.from_bytes(content.sample)
    exchange = None if page.edited else archived_exchange(store, page)
    fetched_at = datetime.fromisoformat(page.fetched_at)
    context = PageContext(id_, page.url, fetched_at, document, exchange, page.seed, False, page.answer)
    item = {**page_item(page.url, document, fetched_at, id_), **content.added_fields}
    if sample:
        document.listing, document.faceted = sample.listing, sample.faceted
    if sample and page.fate in Fate.JUDGED:
        context.analysis, context.analysed_terms = Analysis(content.text, sample), list(sample.counts.elements())
        item["terms"] = list(context.analysed_terms)
    return page, context, item


@dataclass(eq=False)
class Passage:
    """One item's way through the pipelines."""

    page: PageContext | None
    is_page: bool = False
    """Whether the item stands for the page. If not, it is a part of it, and the built-in pipelines pass it on."""
    verdict: Decision | None = None
    """For a part, its page's."""
    first_pipeline: int = 0
    decision: asyncio.Future[Decision] = field(default_factory=asyncio.Future)


current_passage: ContextVar[Passage | None] = ContextVar("current_passage", default=None)
"""That of the item in hand, which a pipeline may have replaced with a copy."""


class PagePipeline(Component):
    """Works on the items that stand for pages, and passes on all others."""

    async def process_item(self, item: Any) -> Any:
        passage = current_passage.get()
        if passage and passage.is_page and passage.page:
            await self.process_page(fields_of(item), passage.page)
        return item

    async def process_page(self, item: dict[str, Any], page: PageContext) -> None:
        """Change the item, or raise `NotKept`."""
        raise NotImplementedError


def fields_of(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else cast(dict[str, Any], ItemAdapter(item))
