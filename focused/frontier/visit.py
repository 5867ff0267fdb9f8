"""The one record of a lease: what was fetched, what was read, and the item that the pipelines decide on."""

from collections.abc import Container, Mapping, MutableMapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from focused.archive import Exchange, Location, Memento
from focused.documents import DETAILS, Document, refine, selector_for
from focused.frontier.lease import Follow, Lease
from focused.links import ScoredLink
from focused.relevance import Review, Sample, Verdict
from focused.store import Fate, Kind, Reply

LONGEST_REASON = 300
_TEXT_FIELDS = {"kind": "html", "title": "", "text": "", "language": "und"}
_OPTIONAL_FIELDS = ("published", "author", "canonical")
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_NOT_THE_WHOLE_PAGE = (202, 206, 226)
_LAST_COMMON_SERVER_ERROR = 505  # Higher statuses mostly come from a CDN whose origin is down.
_NOT_THE_SITES = {407: "the proxy asks for a login (HTTP 407)", 511: "the network asks for a login (HTTP 511)"}


class Result(Enum):
    UNTRIED = auto()  # Never sent. The address waits again.
    FETCHED = auto()
    NOT_MODIFIED = auto()
    REDIRECTED = auto()
    MISSING = auto()  # An answer that asking again won't change, such as 404.
    TOO_LARGE = auto()
    REFUSED = auto()  # The guard or a middleware held it back.
    BUSY = auto()  # 429 or 503.
    BROKEN = auto()  # Another server error, or a connection that broke.
    STALLED = auto()
    UNREACHABLE = auto()  # No connection was made, so the address itself is not at fault.
    WALLED = auto()  # Something else came in place of the page, such as a notice or a sign-in page.


TRANSIENT = (Result.BUSY, Result.BROKEN, Result.STALLED, Result.UNREACHABLE, Result.WALLED)


class Analysis(NamedTuple):
    """The text that a page was judged by, and its terms."""

    text: str
    sample: Sample
    title: str = ""


class Original(NamedTuple):
    """The first copy of a replica."""

    id: int
    url: str


@dataclass(eq=False, slots=True)
class Visit:
    """Each stage of the crawl fills in its own fields, in this order. The commit changes none."""

    lease: Lease

    # Fetched.
    result: Result = Result.UNTRIED
    reason: str | None = None  # For people, if it gave no page or the page was lost or dropped.
    exchange: Exchange | None = None
    """The answer as the downloader middlewares left it: decompressed, and rendered if `rendered`."""
    wire: Exchange | None = None  # The answer as it arrived, for the archive.
    cut_short: bool = False  # The answer began, and then failed. Its status is not known.
    seconds: float = 0.0
    rendered: bool = False
    side_exchanges: Sequence[Exchange] = ()  # What a browser fetched to render the page.
    memento: Memento | None = None  # Set if the answer is a web archive's capture.
    reply: Reply | None = None  # What is remembered of it to tell walls.

    # Read.
    document: Document | None = None
    unchanged: bool = False  # On a revisit, it says what it said before.
    links: Sequence[ScoredLink] = ()
    nofollow: Set[str] = frozenset()  # Addresses that the page links to, but asks crawlers not to follow.
    follows: Sequence[Follow] = ()  # The requests that the spider made of the response.

    # Judged.
    item: MutableMapping[str, Any] = field(default_factory=dict)
    has_item: bool = True
    """False if `item` is only a stand-in, as when a project's spider makes items of the page's parts."""
    analysis: Analysis | None = None
    analysed_terms: list[str] | None = None
    original: Original | None = None
    verdict: Verdict | None = None  # The built-in scorer's.
    awaited_answer: bool | None = None  # The user's verdict in the crawl that this one repeats.
    review: Review | None = None  # What a language model replied in this visit.
    doubtful: bool = False  # Later pages may change its fate. If it is kept, it is sent on only at the closing.

    # Decided.
    fate: Fate | None = None  # None if it brought no page, or no new version of one.
    score: float = 0.0
    topic: str | None = None
    revisable: bool = True  # False if the verdict is final, as when a user's pipeline gave it.
    before_pipelines: bool = False  # It is doubtful, and has yet to pass the project's own pipelines.
    added_fields: Mapping[str, Any] = field(default_factory=dict)
    """What the project's items add to the page's record, as JSON values."""
    packed_items: str = ""  # The project's items, if the stored page alone can't give them again.
    refinements: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `refined`, for a page that may be kept later, when no archive has its response."""

    # Archived.
    record: Location | None = None  # The page's own, if a new one was written.
    other_records: list[tuple[int, Location]] = field(default_factory=list)
    """By address id, those that an export of the page must take along."""

    @property
    def id(self) -> int:
        return self.lease.address.id

    @property
    def url(self) -> str:
        return self.lease.address.url

    @property
    def is_page(self) -> bool:
        """Whether it brought something to judge or to read links from."""
        return self.result is Result.FETCHED and self.lease.address.kind not in (Kind.ROBOTS, Kind.ASSET, Kind.TDM_FILE)

    @property
    def needs_verdict(self) -> bool:
        return self.document is not None and self.fate is None and not self.unchanged

    @property
    def is_new(self) -> bool:
        """False on a revisit and at the closing, when the scorer has already learned from the page."""
        return self.lease.previous is None

    @property
    def answer(self) -> bool | None:
        """The user's own verdict."""
        return self.lease.previous.answer if self.lease.previous else self.awaited_answer

    def document_in_item(self) -> Document:
        """The document with the item's standard fields. One that the item lacks stays as it was read."""
        assert self.document is not None
        item, changes = self.item, dict[str, Any]()
        for name in (*_TEXT_FIELDS, *_OPTIONAL_FIELDS, *DETAILS):
            if name in item and (value := item[name]) is not getattr(self.document, name):
                changes[name] = value if name in DETAILS else _TEXT_FIELDS.get(name) if value is None else str(value)
        if changes.get("text", self.document.text) != self.document.text:
            changes["outline"] = ""
        return replace(self.document, **changes) if changes else self.document

    def refined(self, selectors: Mapping[str, str]) -> Document:
        """The document of a kept page: with its byline, and the text that FOCUSED_CONTENT chooses."""
        assert self.document is not None
        if (exchange := self.exchange) is None:
            return replace(self.document, **self.refinements)
        return refine(self.document, exchange.body, exchange.header("Content-Type"), selector_for(self.url, selectors))

    def lose_to(self, error: BaseException) -> None:
        self.fate, self.reason = Fate.ERROR, f"{type(error).__name__}: {error}"[:LONGEST_REASON]
        self.item, self.analysis = {}, None

    def without_page(self) -> Self:
        """What stays of an answer that turns out to be no page, such as a wall."""
        return replace(self, document=None, unchanged=False, links=(), fate=None)

    @classmethod
    def answered(cls, lease: Lease, exchange: Exchange, retry_statuses: Container[int] = ()) -> Self:
        """Sorts a server's answer by its status."""
        if lease.capture_url:
            return cls._from_web_archive(lease, lease.capture_url, exchange)
        status = exchange.status
        if status in _NOT_THE_SITES:
            return cls(lease, Result.UNREACHABLE, _NOT_THE_SITES[status], None, exchange)
        if status in _NOT_THE_WHOLE_PAGE and exchange.method == "GET" and not lease.address.request:
            return cls(lease, Result.WALLED, f"HTTP {status} in place of the page", exchange, exchange)
        if 200 <= status < 300:
            return cls(lease, Result.FETCHED, None, exchange, exchange)
        if status == 304 and lease.previous:
            result = Result.NOT_MODIFIED
        elif status in REDIRECT_STATUSES and exchange.header("Location"):
            result = Result.REDIRECTED
        elif status in (429, 503):
            result = Result.BUSY
        elif (
            status in retry_statuses
            or status > _LAST_COMMON_SERVER_ERROR
            or (status >= 500 and lease.address.kind == Kind.ROBOTS)
        ):
            result = Result.BROKEN
        else:
            result = Result.MISSING
        return cls(lease, result, f"HTTP {status}", exchange, exchange)

    @classmethod
    def _from_web_archive(cls, lease: Lease, capture_url: str, exchange: Exchange) -> Self:
        """An error that was archived is final, and says nothing of the archive's own state."""
        status, memento = exchange.status, Memento.of(capture_url, exchange)
        reason: str | None = f"archived HTTP {status}" if memento else f"HTTP {status} from the web archive"
        if status in REDIRECT_STATUSES and exchange.header("Location"):
            result = Result.REDIRECTED
        elif 200 <= status < 300:
            result, reason = (Result.FETCHED, None) if memento else (Result.BUSY, "the web archive sent no capture")
        else:
            result = Result.BUSY if not memento and (status in (407, 408, 429) or status >= 500) else Result.MISSING
        return cls(lease, result, reason, exchange, exchange, memento=memento)
