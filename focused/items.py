"""The item that stands for a page."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast

if TYPE_CHECKING:
    from focused.documents import Document


class PageItem(TypedDict):
    """A plain dict. What pipelines change in it or add to it is stored, except `id`, `url` and `fetched_at`."""

    id: str
    url: str
    title: str
    text: str
    topic: str | None
    score: float | None
    """From 0 to 1, once a pipeline has judged the page."""
    language: str
    fetched_at: str
    published: str | None
    author: str | None
    canonical: str | None
    kind: str
    description: str | None
    tags: list[str]
    structured: list[dict[str, Any]]
    page_type: str | None
    list_chance: float
    terms: NotRequired[list[str]]
    """From `CleanupPipeline` to the last pipeline: the stems of the title and the text, without stop words."""


def page_item(url: str, document: "Document", fetched_at: datetime, id_: int | None = None) -> PageItem:
    # Scrapy imports every spider for any command, and only a crawl should pay for these.
    from focused.archive import timestamp
    from focused.store import address_id, public_id

    item = PageItem(
        id=public_id(address_id(url) if id_ is None else id_),
        url=url,
        title=document.title,
        text=document.text,
        topic=None,
        score=None,
        language=document.language,
        fetched_at=timestamp(fetched_at),
        published=document.published,
        author=document.author,
        canonical=document.canonical,
        kind=document.kind,
        description=document.description,
        tags=document.tags,
        structured=document.structured,
        page_type=document.page_type,
        list_chance=document.list_chance,
    )
    return cast(PageItem, {**item, **document.fields})


def is_page_item(item: Any) -> bool:
    """Whether an item is a `PageItem`. Any other is a part of its page, such as one of its products."""
    return isinstance(item, dict) and item.keys() >= {"id", "url", "text", "fetched_at", "kind"}
