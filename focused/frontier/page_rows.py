"""From a visit to its page's rows, for a first visit and for a revisit."""

import json
from hashlib import blake2b
from typing import TypeVar, cast

from focused.archive import Exchange, Location, original_headers, timestamp
from focused.documents import header_rights
from focused.frontier.ledger import Ledger
from focused.frontier.robots import header_directives, product_token
from focused.frontier.visit import Visit
from focused.relevance import Review
from focused.store import Content, Fate, Page

_COLUMN_TYPES = {bool: "bool", int: "int64", float: "float64"}
Text = TypeVar("Text", bound=str | None)


def body_digest(visit: Visit) -> str:
    """Of the body as it was sent."""
    exchange = visit.wire or visit.exchange
    return blake2b(exchange.body if exchange else b"", digest_size=12).hexdigest()


def storable(text: Text) -> Text:
    """`text` without what a database refuses."""
    return cast(Text, text and str(text).replace("\0", "").encode(errors="replace").decode())


def new_version(ledger: Ledger, visit: Visit, old: Page | None) -> tuple[Page, Content]:
    address, exchange, read = visit.lease.address, visit.exchange, visit.document
    assert exchange is not None and visit.fate is not None
    page = Page(address.id, 0, address.url, address.host, visit.fate, timestamp(exchange.fetched_at))
    page.empty_shell, page.answer = bool(read and read.empty_shell and not visit.rendered), visit.answer
    if memento := visit.memento:
        page.capture_url, page.captured_at = memento.url, timestamp(memento.captured_at)
    if old:
        page.seq, page.version, page.answer, page.revised = old.seq, old.version + 1, old.answer, old.revised
        page.revisit_after, page.first_kept = old.revisit_after, old.first_kept
        page.reviewer_answer = old.reviewer_answer
    if not old or old.fate != Fate.KEPT == visit.fate:
        page.seq = ledger.counters.pages = ledger.counters.pages + 1
    if visit.review:
        note_review(ledger, page, visit.review)
    apply_decision(ledger, visit, page, content := Content(address.id))
    if Fate.KEPT in (page.fate, old and old.fate):
        page.revise(ledger.now)
    return page, content


def note_review(ledger: Ledger, page: Page, review: Review) -> None:
    page.reviewer_answer = {True: "yes", False: "no", None: "unclear"}[review.answer]
    ledger.counters.reviewer_questions += 1
    ledger.counters.reviewer_tokens += review.tokens


def apply_decision(ledger: Ledger, visit: Visit, page: Page, content: Content) -> None:
    """Copy the verdict and the item's fields into the rows."""
    assert visit.fate is not None
    page.fate = Fate.WAITING if visit.before_pipelines and visit.fate == Fate.KEPT else visit.fate
    page.reason, page.topic, kept = storable(visit.reason), storable(visit.topic), page.fate == Fate.KEPT
    page.score, page.revisable, page.has_item = visit.score, visit.revisable, visit.has_item
    page.replica_of, page.waits = visit.original.id if visit.original else None, kept and visit.doubtful
    if read := visit.document:
        shown = visit.document_in_item()
        page.edited |= (shown.title, shown.text) != (read.title, read.text)
        for name in ("kind", "title", "language", "published", "author", "canonical"):
            setattr(page, name, storable(getattr(shown, name)))
        content.text = judged = visit.analysis.text if visit.analysis else shown.text
        if kept and shown.text == judged:
            content.packed_clean_text = b""
        elif kept:
            content.clean_text = shown.text
        content.details, content.outline = shown.details(), shown.outline if kept else ""
    if visit.analysis:
        content.sample = visit.analysis.sample.to_bytes()
    content.fields = json.dumps(visit.added_fields).encode() if visit.added_fields else None
    content.items = visit.packed_items
    content.refinements = json.dumps(visit.refinements).encode() if visit.refinements and not kept else None
    if visit.added_fields and kept:
        _note_added_fields(ledger, visit)
    by_the_user = page.edited or visit.packed_items or not page.revisable or page.fate in (Fate.DROPPED, Fate.WAITING)
    ledger.counters.pipeline_edits += bool(by_the_user)


def _note_added_fields(ledger: Ledger, visit: Visit) -> None:
    """Keep the names and types of added fields, since a table's columns must be known before its first row."""
    types, before = ledger.added_fields, dict(ledger.added_fields)
    for name, value in visit.added_fields.items():
        own = None if value is None else _COLUMN_TYPES.get(type(value), "string")
        seen = {types.get(name), own} - {None}
        types[name] = next(iter(seen), None) if len(seen) < 2 else "string" if seen & {"string", "bool"} else "float64"
    if types != before:
        ledger.store.set_fact("added_fields", types)


def note_visit(page: Page, visit: Visit, location: Location | None, user_agent: str, now: float) -> None:
    """Remember the page's record, its rights, and what the next conditional request needs."""
    assert visit.exchange is not None
    page.visited, rights, sent = now, (page.markup_rights, page.header_rights), visit.wire or visit.exchange
    if location:
        page.archive_file, page.archive_offset = location
    if sent.status != 304:  # A 304 need not repeat the headers that still hold.
        page.etag, page.last_modified, page.header_rights = None, None, ""
        page.body_digest = body_digest(visit)
    if visit.rendered:  # That the HTML is unchanged says nothing of what its scripts fetch.
        page.body_digest = None
    else:
        page.etag = _validator(visit.exchange.header("ETag")) or page.etag
        page.last_modified = _validator(visit.exchange.header("Last-Modified")) or page.last_modified
    if visit.document:
        page.markup_rights = stored_markup_rights(visit.document.rights, user_agent)
    page.header_rights = stored_header_rights(page.url, sent, user_agent) or page.header_rights
    # A kept page whose rights change has changed, even if its text is the same.
    pairs = zip(rights, (page.markup_rights, page.header_rights), strict=True)
    if page.fate == Fate.KEPT and any(old not in (None, new) for old, new in pairs):
        page.revise(now)


def _validator(value: str | None) -> str | None:
    return value if value and len(value) < 500 and value.isprintable() else None


def stored_markup_rights(declared: tuple[str, ...], user_agent: str) -> str:
    """Without the directives for other crawlers."""
    ours = ("robots:", f"{product_token(user_agent)}:")
    found = (it.partition(":")[2] if it.startswith(ours) else it for it in declared if "=" in it or it.startswith(ours))
    return " ".join(dict.fromkeys(found))


def stored_header_rights(url: str, exchange: Exchange, user_agent: str) -> str:
    headers = original_headers(exchange.headers)
    tags = (value for name, value in headers if name.lower() == "x-robots-tag")
    return " ".join(header_rights(url, headers, header_directives(tags, product_token(user_agent))))


def withdraw(ledger: Ledger, page: Page, fate: Fate, reason: str | None) -> None:
    """The stored page no longer stands for its address: it leaves the collection, and its next request is in full."""
    if page.fate == Fate.KEPT:
        ledger.count_kept(page.host, -1)
        page.revise(ledger.now)
    page.fate, page.reason = fate, reason
    page.etag = page.last_modified = page.body_digest = None
    ledger.store.pages.save(page)
