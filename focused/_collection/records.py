"""A kept page as users get it."""

from typing import Any

from focused.store import Content, Page, Store


def page_record(store: Store, page: Page, content: Content) -> dict[str, Any]:
    return {
        "id": page.public_id,
        "url": page.url,
        "title": page.title,
        "text": content.clean_text,
        "topic": page.topic,
        "score": round(page.score, 4),
        "language": page.language,
        "fetched_at": page.fetched_at,
        "published": page.published,
        "author": page.author,
        "canonical": page.canonical,
        "kind": page.kind,
        "replicas": [replica.url for replica in store.pages.replicas_of(page.id)],
    }
