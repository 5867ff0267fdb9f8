"""A kept page as users get it."""

import json
import re
from typing import Any

from focused.collection.provenance import ProvenanceReader
from focused.collection.rights import RightsReader
from focused.documents import DETAILS, Document
from focused.store import Content, Page, Store

# Valid inside a JSON string, but terminals obey them, programs split lines at them, or YAML refuses them.
_BETTER_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def to_json(value: object) -> str:
    """One line of JSON that is safe to print."""
    return _BETTER_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


class Background:
    """Looks up what a page's own row doesn't say. It caches, so make one for each pass over the pages."""

    def __init__(self, store: Store) -> None:
        self.provenance = ProvenanceReader(store).of
        self.rights = RightsReader(store).of


def page_record(store: Store, page: Page, content: Content, background: Background | None = None) -> dict[str, Any]:
    background = background or Background(store)
    record = {
        "id": page.public_id,
        "url": page.url,
        "title": page.title,
        "text": content.clean_text,
        "topic": page.topic,
        "score": round(page.score, 4),
        "language": page.language,
        "fetched_at": page.fetched_at,
        "captured_at": page.captured_at,
        "capture_url": page.capture_url,
        "published": page.published,
        "author": page.author,
        "canonical": page.canonical,
        "kind": page.kind,
        **Document(page.url).details(),
        **content.details,
        "replicas": [replica.url for replica in store.pages.replicas_of(page.id)],
        **background.provenance(page)._asdict(),
        "reviewed": page.answer is not None,
        "reviewer_answer": page.reviewer_answer,
        **background.rights(page)._asdict(),
    }
    # Before the details were standard fields, a user's pipeline may have added fields with their names.
    return record | {name: it for name, it in content.added_fields.items() if name not in record or name in DETAILS}
