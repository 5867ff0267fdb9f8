"""The store's rows. A row's fields are its table's columns, and the constants are part of the stored format."""

import json
from dataclasses import dataclass
from enum import StrEnum, nonmember
from functools import lru_cache
from hashlib import blake2b
from struct import pack, unpack
from typing import Any, ClassVar, Final, cast

from focused.documents import Document, DocumentKind, address_key, registrable_domain, without_boilerplate
from focused.zstd import zstd


def stable_id(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=8).digest(), signed=True)


def address_id(url: str) -> int:
    """The id of a normalised address, and of its page. Every spelling of the address has the same one."""
    return stable_id(address_key(url))


EVERY_PART: Final = range(4096)
"""Hosts are divided into parts, and a worker of a shared crawl looks after a range of them: its share."""


@lru_cache(50_000)
def part_of(host: str) -> int:
    """A domain's hosts are in one part, since they have one ceiling."""
    return stable_id(registrable_domain(host)) % len(EVERY_PART)


def robots_id(origin: str) -> int:
    return stable_id(f"robots {origin}")


def public_id(id_: int) -> str:
    return f"{id_ % 2**64:016x}"


class State:
    WAITING: Final = 0
    LEASED: Final = 1
    DONE: Final = 2
    HELD: Final = 3  # Until its site's robots.txt is known.
    SHELVED: Final = 4  # Given up or out of scope. A better path or other settings revive it.
    POSTPONED: Final = 5  # It failed in a way that may pass, so the next run tries again.
    PARKED: Final = 6  # Left by the crawl, and no business of a recrawl.


class Kind:
    PAGE: Final = "page"
    FEED: Final = "feed"
    SITEMAP: Final = "sitemap"
    ROBOTS: Final = "robots"
    ASSET: Final = "asset"
    TDM_FILE: Final = "tdmrep"


class Rest:
    AWAKE: Final = 0
    PAUSED: Final = 1  # The crawl waits for it.
    FAILING: Final = 2  # Tried again if the crawl lasts that long, and by the next run.
    AWAY: Final = 3  # It asked for a longer pause than a crawl waits.
    SHARE_SPENT: Final = 4
    """Its domain has had its share of the budget, and waits while other domains give pages on the topic."""


class Note(StrEnum):
    """The values of `Address.note` that the crawl acts on. Any other note is only shown to people."""

    REDIRECT = "redirect"
    FORBIDDEN = "forbidden by robots.txt"
    PRIVATE = "private address"
    BLOCKED = "site blocked"
    DOMAIN_DENIED = "domain denied"
    DOMAIN_NOT_ALLOWED = "domain not allowed"
    PATTERN_DENIED = "address pattern denied"
    PATTERN_NOT_ALLOWED = "no allowed address pattern"
    TOO_DEEP = "too deep"
    TUNNEL_ENDED = "too many irrelevant pages in a row"
    DECLINED = "the strategy declined it"
    NO_SUCH_HOST = "host name not found"
    OTHER_LANGUAGE = "in another language"


class Fate(StrEnum):
    """What became of a fetched page."""

    KEPT = "kept"
    OFF_TOPIC = "off_topic"
    NO_TERMS = "no_terms"
    LISTING = "listing"
    STUFFED = "stuffed"
    BOILERPLATE = "boilerplate"
    REJECTED = "rejected"
    REPLICA = "replica"
    GONE = "gone"
    NOINDEX = "noindex"
    OTHER_LANGUAGE = "other_language"
    REMOVED = "removed"
    ERROR_PAGE = "error_page"
    UNREADABLE = "unreadable"
    DROPPED = "dropped"
    ERROR = "error"
    INDEX = "index"
    WALL = "wall"
    WAITING = "waiting"

    JUDGED = nonmember((KEPT, WAITING, OFF_TOPIC, NO_TERMS, LISTING, STUFFED, BOILERPLATE, REJECTED))
    """The fates that judging the page again can change."""
    ANSWERABLE = nonmember((KEPT, WAITING, OFF_TOPIC, NO_TERMS, LISTING, STUFFED, BOILERPLATE, REJECTED, DROPPED))
    """The fates that a person's answer can change."""
    GUESSED = nonmember((WALL, ERROR_PAGE, REPLICA))
    """The fates of pages that were taken for none of their own. A person's "keep" has them judged."""

    WORDING = nonmember(
        {
            KEPT: "kept",
            WAITING: "waiting for your pipelines",
            OFF_TOPIC: "off topic",
            NO_TERMS: "without the topic's terms",
            LISTING: "list page",
            STUFFED: "stuffed with keywords",
            BOILERPLATE: "on topic only in boilerplate",
            REJECTED: "rejected in review",
            REPLICA: "replica",
            GONE: "gone",
            NOINDEX: "marked noindex",
            OTHER_LANGUAGE: "in another language",
            REMOVED: "removed with the site",
            ERROR_PAGE: "error page",
            UNREADABLE: "unreadable",
            DROPPED: "dropped by a pipeline",
            ERROR: "lost to an exception",
            INDEX: "feed or sitemap",
            WALL: "behind a wall",
        }
    )


@dataclass(slots=True)
class Address:
    """As with `Host`, SQLite gives its truth values as 0 and 1."""

    id: int
    url: str
    host: str  # The queue that it waits in: its own site's, or that of a web archive.
    kind: str = Kind.PAGE
    state: int = State.WAITING
    priority: float = 0.0
    seq: int = 0  # The order of discovery.
    depth: int = 0
    misses: int = 0  # Irrelevant pages in a row at the end of the best path here.
    chain: int = 0  # Steps between addresses of one shape at the end of the best path here, as in a calendar.
    parent: int | None = None
    seed: bool = False
    evidence: bytes | None = None
    attempts: int = 0
    redirects: int = 0
    note: str | None = None  # Why it was not fetched, or what came of it if not a page.
    target: str | None = None  # Where it redirects. For a robots.txt, the origin that it speaks for.
    request: bytes | None = None  # A spider's own request, serialised.
    revisit: bool = False
    lookup: str | None = None  # How far its lookup in web archives has come, as JSON.
    spider_priority: int = 0  # The `Request.priority` that a spider gave its own request.
    probe: bool = False  # It is asked again ahead of its turn, to see whether a wall on its site stands.

    @property
    def redirects_to(self) -> str | None:
        return self.target if self.note == Note.REDIRECT else None


@dataclass(slots=True)
class Host:
    name: str
    best: float | None = None  # The highest priority that waits. The store works it out.
    ready_at: float = 0.0
    rest: int = Rest.AWAKE
    busy: int = 0
    leased_at: float = 0.0
    latency: float = 0.0
    crawl_delay: float = 0.0
    failures: int = 0
    denials: int = 0  # Answers in a row that said "not for you".
    error: str | None = None
    seed: bool = False
    pages: int = 0
    kept: int = 0
    indexes: int = 0
    answers: int = 0  # As a web archive, the lookups that it has answered.
    gone_at: float = 0.0  # When its name was last given up as not found, in a crawl that rescues dead links.
    domain: str | None = None  # Its registrable domain, from its first request on.
    search: str | None = None
    """The template of its own search's addresses, or the address of an OpenSearch description."""


@dataclass(slots=True)
class Domain:
    name: str
    ready_at: float = 0.0
    hosts: int = 0
    requests: int = 0
    pages: int = 0
    seed: bool = False


class Doubt:
    """How far it is known whether a reply is its address's own."""

    NONE: Final = 0
    NEXT_RUN: Final = 1  # It was taken for the address's own, but could be a wall. The next run may ask again.
    SUSPECTED: Final = 2
    TESTED: Final = 3  # The site has given a real page since, and the address is being asked again.
    CONFIRMED: Final = 4  # It has lasted while the site gave real pages.


@dataclass(slots=True)
class Reply:
    id: int
    signature: int  # A hash of the page's host and text, of the redirect's target, or of the status.
    host: str
    length: int = 0  # Of the page's title and text. 0 if the reply was no page.
    wall: str | None = None  # What wall it is taken for.
    doubt: int = Doubt.NONE


@dataclass(slots=True)
class Worker:
    name: str
    place: str = ""  # Its machine and process, for people.
    seen: float = 0.0
    expires: float = 0.0
    quota: int = 0  # Pages of the budget that it has drawn and not leased yet.
    bar: float = 0.0  # The priority that its prompt hosts offer.
    pages: int = 0
    rate: float = 0.0  # Pages a second, lately.
    first_part: int = 0
    end_part: int = len(EVERY_PART)
    tally: str = "{}"  # What it has added to the counters, as JSON.

    @property
    def share(self) -> range:
        return range(self.first_part, self.end_part)


@dataclass
class Counters:
    """A crawl's running totals."""

    addresses: int = 0  # The last `seq` given to an address. Two workers may give the same.
    pages: int = 0  # The last `seq` given to a page.
    leases: int = 0  # How many were given.
    lessons: int = 0  # Only format 1 counted them.
    draws: int = 0  # How often a worker has taken a block of the budget.
    spent: int = 0  # Pages counted against the budget.
    kept: int = 0
    assets: int = 0
    indexes: int = 0  # Feeds and sitemaps.
    edits: int = 0  # Changes to the stored lists of sites. Workers read the lists again when it grows.
    pipeline_edits: int = 0  # Pages that a user's pipeline changed, scored or dropped.
    reviewer_questions: int = 0
    reviewer_tokens: int = 0
    built: int = 0  # How often the final files were written.
    built_at_lease: int = 0  # The value of `leases` when they were last written.

    recrawl_spent: int = 0
    recrawl_due: int = 0
    recrawl_changed: int = 0
    recrawl_unchanged: int = 0
    recrawl_gone: int = 0
    recrawl_dropped: int = 0
    recrawl_after_page: int = 0  # The value of `pages` when the recrawl began.

    def budget_used(self, recrawl: bool) -> int:
        return self.recrawl_spent if recrawl else self.spent

    def use_budget(self, recrawl: bool) -> None:
        self.recrawl_spent += recrawl
        self.spent += not recrawl

    def start_recrawl(self) -> None:
        self.recrawl_spent = self.recrawl_due = self.recrawl_changed = 0
        self.recrawl_unchanged = self.recrawl_gone = self.recrawl_dropped = 0
        self.recrawl_after_page = self.pages


@dataclass(slots=True)
class Robots:
    origin: str
    rules: str
    expires: float


@dataclass(slots=True)
class Page:
    RELEVANT_FROM: ClassVar[float] = 0.5  # The score from which a page counts as on topic in steering the crawl.

    id: int
    seq: int  # The order of fetching.
    url: str
    host: str
    fate: Fate
    fetched_at: str
    kind: str = "html"
    title: str = ""
    language: str = "und"
    published: str | None = None
    author: str | None = None
    canonical: str | None = None
    topic: str | None = None
    score: float = 0.0
    reason: str | None = None
    seed: bool = False
    answer: bool | None = None  # The user's own verdict, which nothing overrules.
    replica_of: int | None = None
    empty_shell: bool = False
    archive_file: str | None = None
    archive_offset: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    body_digest: str | None = None
    version: int = 1
    revised: float | None = None
    """When it last entered the collection, changed in it or left it. None if it was never in it."""
    first_kept: float | None = None
    visited: float = 0.0
    revisit_after: float = 0.0
    """Seconds from `visited` until a watching recrawl comes back; 0 before the first revisit."""
    captured_at: str | None = None  # When a web archive captured it. None for a live page.
    capture_url: str | None = None
    revisable: bool = True
    """False if a user's pipeline gave the verdict, which the built-in scorer must then leave alone."""
    edited: bool = False  # A user's code changed the title or the text, so neither can be had again from the archive.
    markup_rights: str | None = None
    """The licence and opt-outs in the page itself, separated by spaces. None if an earlier release stored it."""
    header_rights: str | None = None  # Those in its response's headers.
    former_fate: str | None = None
    """The fate that it gets back when its site is unblocked, or its language is wanted again."""
    has_item: bool = True
    """False if no item stood for the page, so that the closing has none to send to a project's pipelines."""
    waits: bool = False
    """It was kept, and has not reached the feeds yet. Once it has, only a user's correction takes it back."""
    reviewer_answer: str | None = None
    """A language model's "yes", "no" or "unclear". It is evidence, and `answer` overrules it."""

    @property
    def reviewer_says(self) -> bool | None:
        return {"yes": True, "no": False}.get(self.reviewer_answer or "")

    def __post_init__(self) -> None:
        self.fate, self.seed, self.empty_shell = Fate(self.fate), bool(self.seed), bool(self.empty_shell)
        self.revisable, self.edited, self.has_item = bool(self.revisable), bool(self.edited), bool(self.has_item)
        self.answer, self.waits = None if self.answer is None else bool(self.answer), bool(self.waits)

    def document(self, text: str, **details: Any) -> Document:
        """The page with one of its stored texts, and without its links."""
        kind = cast(DocumentKind, self.kind)
        fields = (self.title, text, self.language, self.published, self.author, self.canonical)
        listing = self.fate == Fate.LISTING
        return Document(self.url, kind, *fields, listing=listing, captured_at=self.captured_at, **details)

    def revise(self, now: float) -> None:
        """Note that the page entered the collection, changed in it or left it."""
        self.revised, self.first_kept = now, self.first_kept or now

    @property
    def public_id(self) -> str:
        return public_id(self.id)


@dataclass(slots=True)
class Content:
    """A page's bulky parts, apart from `Page` so that scanning verdicts stays quick."""

    id: int
    packed_text: bytes = b""
    packed_clean_text: bytes | None = None
    """None until the page has passed the last pipeline. Empty if its text was then still `text`."""
    sample: bytes | None = None
    packed_links: bytes = b""
    fields: bytes | None = None
    outline: str = ""  # A letter for each line of `whole_text`, in lower case where the line is its site's boilerplate.
    packed_details: bytes | None = None
    packed_items: bytes | None = None
    refinements: bytes | None = None  # `Visit.refinements` as JSON, until the page is kept.

    @property
    def items(self) -> str:
        """A project's own items, as `pipelines/stored_items.py` writes them."""
        return _unpack(self.packed_items or b"")

    @items.setter
    def items(self, items: str) -> None:
        self.packed_items = _pack(items) if items else None

    @property
    def details(self) -> dict[str, Any]:
        """As `Document.details` gives them. A page that an earlier release stored has none."""
        # JSON has no NaN, which a user's pipeline may have written.
        return json.loads(_unpack(self.packed_details), parse_constant=lambda _: None) if self.packed_details else {}

    @details.setter
    def details(self, details: dict[str, Any]) -> None:
        self.packed_details = _pack(json.dumps(details, skipkeys=True, default=_as_json))

    @property
    def added_fields(self) -> dict[str, Any]:
        """What a user's spider or pipelines added to the page's item."""
        return json.loads(self.fields) if self.fields else {}

    @property
    def text(self) -> str:
        """The text that the page is judged by."""
        return _unpack(self.packed_text)

    @text.setter
    def text(self, text: str) -> None:
        self.packed_text = _pack(text)

    @property
    def whole_text(self) -> str:
        """The text as it left the last pipeline."""
        return _unpack(self.packed_clean_text or self.packed_text)

    @property
    def clean_text(self) -> str:
        """The text that users get: `whole_text` without the site's boilerplate."""
        return without_boilerplate(self.whole_text, self.outline)

    @clean_text.setter
    def clean_text(self, text: str) -> None:
        self.packed_clean_text, self.outline = _pack(text), ""

    @property
    def links(self) -> tuple[int, ...]:
        return unpack(f"<{len(self.packed_links) // 8}q", self.packed_links)

    @links.setter
    def links(self, ids: tuple[int, ...]) -> None:
        self.packed_links = pack(f"<{len(ids)}q", *ids)


def _as_json(value: Any) -> Any:
    """For what a user's pipeline put in a field, such as a set or a NumPy array."""
    return list(value) if isinstance(value, set) else value.tolist() if hasattr(value, "tolist") else str(value)


_COMPRESSOR = zstd.ZstdCompressor(level=1)  # It has a lock, and making one costs as much as packing a page.


def _pack(text: str) -> bytes:
    return _COMPRESSOR.compress(text.encode(errors="replace"), zstd.ZstdCompressor.FLUSH_FRAME)


def _unpack(packed: bytes) -> str:
    return zstd.decompress(packed).decode() if packed else ""
