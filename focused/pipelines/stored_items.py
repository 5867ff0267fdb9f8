"""A project's own items in the store, where they wait with their page."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, cast

from itemadapter import ItemAdapter, is_item

from focused.documents import Document
from focused.engine.encoding import decoded, encoded, plain_json
from focused.frontier.visit import Visit
from focused.items import PageItem, is_page_item, page_item
from focused.store import Fate, Page, Store, public_id

logger = logging.getLogger(__name__)

_STANDARD = PageItem.__annotations__.keys() - {"terms"}


def fields_of(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else cast(dict[str, Any], ItemAdapter(item))


def give_verdict(item: Any, score: float, topic: str | None) -> None:
    """Set the item's score and topic, if it is a dict or declares those fields."""
    for name, value in (("score", score), ("topic", topic)) if is_item(item) else ():
        with suppress(KeyError, AttributeError):
            fields_of(item)[name] = value


def pack(visit: Visit, own: Any, parts: Sequence[Any]) -> str | None:
    """Empty if the stored page gives the item again. None if an item holds what can't be stored as it is."""
    if is_page_item(own):
        own = {name: value for name, value in own.items() if name != "terms"}
        added = {name: own[name] for name in own.keys() - _STANDARD}
        is_standard = own.keys() >= _STANDARD and added == (visit.document.fields if visit.document else {})
        if not parts and is_standard and (own["id"], own["url"]) == (public_id(visit.id), visit.url):
            return ""
        own["text"] = None
    if own is None and not parts:
        return ""
    with suppress(Exception):
        packed = json.dumps(encoded([own, *parts]))
        return packed if json.loads(packed, object_hook=decoded) == [own, *parts] else None
    return None


def pack_roughly(visit: Visit, own: Any, parts: Sequence[Any]) -> str:
    """For items that have been sent on, JSON values serve where the items themselves can't be stored."""
    packed = pack(visit, own, parts)
    return json.dumps(plain_json([own, *parts])) if packed is None else packed


def standard_item(page: Page, document: Document) -> Any:
    return page_item(page.url, document, datetime.fromisoformat(page.fetched_at), page.id)


def unpack(page: Page, document: Document, packed: str) -> list[Any] | None:
    """The page's own item, if it has one, and its parts. None if the project no longer has their classes."""
    try:
        own, *parts = json.loads(packed, object_hook=decoded) if packed else [None]
    except (ImportError, NameError, KeyError, TypeError, ValueError) as error:
        logger.error("The stored items of %s can't be made again: %r", page.url, error)
        return None
    if own and is_page_item(own):
        own["text"] = document.text
    elif page.has_item and not packed:
        own = standard_item(page, document)
    return parts if own is None else [own, *parts]


def final_items(store: Store, pages: list[Page]) -> list[Any]:
    """The pages' items as they left the pipelines."""
    found = []
    for page, content in store.with_contents(pages):
        if page.fate == Fate.KEPT or content.packed_items:
            document = page.document(content.clean_text, fields=content.added_fields, **content.details)
            items = unpack(page, document, content.items) or []
            for item in items:
                # The closing may have changed the verdict. A score that a part has of its own stays.
                if page.fate == Fate.KEPT and (is_page_item(item) or (page.waits and page.revisable)):
                    give_verdict(item, page.score, page.topic)
            found += items
    return found


def added_fields(own: Any, parts: Sequence[Any]) -> dict[str, Any]:
    """What the items add to the page's record: a single item's fields, or a list of several parts as `items`."""
    parts = [part for part in parts if is_item(part)]
    if own is None and len(parts) == 1:
        own, parts = parts[0], []
    fields = {name: it for name, it in ItemAdapter(own or {}).items() if name not in PageItem.__annotations__}
    fields |= {"items": parts} if parts else {}
    return plain_json(fields) if fields else {}
