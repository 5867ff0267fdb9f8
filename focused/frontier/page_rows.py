"""From a visit to its page's rows, for a first visit and for a revisit."""

import json
from hashlib import blake2b

from focused.archive import Location, timestamp
from focused.frontier.ledger import Ledger
from focused.frontier.replicas import ReplicaIndex, stored_analysis, take_over
from focused.frontier.visit import Analysis, Visit
from focused.relevance import Review
from focused.store import Content, Fate, Page

_COLUMN_TYPES = {bool: "bool", int: "int64", float: "float64"}


def body_digest(visit: Visit) -> str:
    """Of the body as it was sent."""
    exchange = visit.wire or visit.exchange
    return blake2b(exchange.body if exchange else b"", digest_size=12).hexdigest()


def storable(text: str) -> str:
    """`text` without what a database refuses."""
    return text.replace("\0", "").encode(errors="replace").decode()


def new_version(ledger: Ledger, visit: Visit, old: Page | None) -> tuple[Page, Content]:
    address, exchange, read = visit.lease.address, visit.exchange, visit.document
    assert exchange is not None and visit.fate is not None
    page = Page(address.id, old.seq if old else 0, address.url, address.host, visit.fate, "")
    page.fetched_at = timestamp(exchange.fetched_at)
    if memento := visit.memento:
        page.capture_url, page.captured_at = memento.url, timestamp(memento.captured_at)
    if not old or old.fate != Fate.KEPT == visit.fate:
        page.seq = ledger.counters.pages = ledger.counters.pages + 1
    page.empty_shell = bool(read and read.empty_shell and not visit.rendered)
    page.answer = visit.answer
    if old:
        page.version, page.answer, page.revised = old.version + 1, old.answer, old.revised
        page.revisit_after, page.first_kept = old.revisit_after, old.first_kept
        page.reviewer_answer = old.reviewer_answer
    if visit.review:
        note_review(ledger, page, visit.review)
    content = Content(address.id)
    apply_decision(ledger, visit, page, content)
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
    page.reason, page.topic = _storable_or_none(visit.reason), _storable_or_none(visit.topic)
    page.score, page.revisable, page.has_item = visit.score, visit.revisable, visit.has_item
    page.replica_of = visit.original.id if visit.original else None
    kept = page.fate == Fate.KEPT
    page.waits = kept and visit.doubtful
    if read := visit.document:
        shown = visit.document_in_item()
        page.edited |= (shown.title, shown.text) != (read.title, read.text)
        page.kind, page.title, page.language = storable(shown.kind), storable(shown.title), storable(shown.language)
        page.published, page.author = _storable_or_none(shown.published), _storable_or_none(shown.author)
        page.canonical = _storable_or_none(shown.canonical)
        content.details = shown.details()
        content.text = judged = visit.analysis.text if visit.analysis else shown.text
        if kept and shown.text == judged:
            content.packed_clean_text = b""
        elif kept:
            content.clean_text = shown.text
        content.outline = shown.outline if kept else ""
    if visit.analysis:
        content.sample = visit.analysis.sample.to_bytes()
    content.fields = json.dumps(visit.added_fields).encode() if visit.added_fields else None
    content.items = visit.packed_items
    content.refinements = json.dumps(visit.refinements).encode() if visit.refinements and not kept else None
    if visit.added_fields and kept:
        _note_added_fields(ledger, visit)
    by_the_user = page.edited or visit.packed_items or not page.revisable or page.fate in (Fate.DROPPED, Fate.WAITING)
    ledger.counters.pipeline_edits += bool(by_the_user)


def _storable_or_none(text: str | None) -> str | None:
    return text and storable(text)


def _note_added_fields(ledger: Ledger, visit: Visit) -> None:
    """Keep the names and types of added fields, since a table's columns must be known before its first row."""
    known = ledger.store.fact("added_fields", {})
    types = dict(known)
    for name, value in visit.added_fields.items():
        own = None if value is None else _COLUMN_TYPES.get(type(value), "string")
        seen = {types.get(name), own} - {None}
        types[name] = next(iter(seen), None) if len(seen) < 2 else "string" if seen & {"string", "bool"} else "float64"
    if types != known:
        ledger.store.set_fact("added_fields", types)


def note_visit(page: Page, visit: Visit, location: Location | None, now: float) -> None:
    """Remember what the next conditional request needs. A 304 may leave out a validator that still holds."""
    page.visited = now
    if location:
        page.archive_file, page.archive_offset = location
    if exchange := visit.exchange:
        if exchange.status != 304:
            page.etag, page.last_modified, page.body_digest = None, None, body_digest(visit)
        # That the HTML is unchanged says nothing of what its scripts fetch.
        if visit.rendered:
            page.body_digest = None
            return
        page.etag = _validator(exchange.header("ETag")) or page.etag
        page.last_modified = _validator(exchange.header("Last-Modified")) or page.last_modified


def _validator(value: str | None) -> str | None:
    return value if value and len(value) < 500 and value.isprintable() else None


def withdraw(ledger: Ledger, page: Page, fate: Fate, reason: str | None) -> None:
    """The stored page no longer stands for its address: it leaves the collection, and its next request is in full."""
    if page.fate == Fate.KEPT:
        ledger.count_kept(page.host, -1)
        page.revise(ledger.now)
    page.fate, page.reason = fate, reason
    page.etag = page.last_modified = page.body_digest = None
    ledger.store.pages.save(page)


def promote_a_replica(ledger: Ledger, replicas: ReplicaIndex, original: int, new: Analysis | None = None) -> int | None:
    """If a first copy is gone, or its `new` version is another text, the second copy takes its place. Gives its id."""
    store = ledger.store
    copies = store.pages.replicas_of(original)
    second = stored_analysis(copies[0], store.contents.get(copies[0].id)) if copies else None
    if second is None or (new and replicas.are_copies(new, second)):
        return None
    take_over(store, copies[0], copies)
    return copies[0].id
