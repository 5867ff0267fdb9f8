"""What came of sending one request."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from focused.archive import Exchange, Memento
from focused.frontier.lease import Lease
from focused.store import Kind, Reply

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_NOT_THE_WHOLE_PAGE = (202, 206, 226)
_LAST_COMMON_SERVER_ERROR = 505
"""Higher statuses mostly come from a CDN whose origin is down."""
_NOT_THE_SITES = {407: "the proxy asks for a login (HTTP 407)", 511: "the network asks for a login (HTTP 511)"}


class Result(Enum):
    UNTRIED = auto()
    """Never sent. The address waits again."""
    FETCHED = auto()
    NOT_MODIFIED = auto()
    REDIRECTED = auto()
    MISSING = auto()
    """An answer that asking again won't change, such as 404."""
    TOO_LARGE = auto()
    REFUSED = auto()
    """The guard or a middleware held it back."""
    BUSY = auto()
    """429 or 503."""
    BROKEN = auto()
    """Another server error, or a connection that broke."""
    STALLED = auto()
    UNREACHABLE = auto()
    """No connection was made, so the address itself is not at fault."""
    WALLED = auto()
    """Something else came in place of the page, such as a notice or a sign-in page."""


TRANSIENT = (Result.BUSY, Result.BROKEN, Result.STALLED, Result.UNREACHABLE, Result.WALLED)


@dataclass(frozen=True, slots=True)
class Download:
    result: Result = Result.UNTRIED
    reason: str | None = None
    """For people, if it gave no page."""
    exchange: Exchange | None = None
    """The answer as the downloader middlewares left it: decompressed, and rendered if `rendered`."""
    wire: Exchange | None = None
    """The answer as it arrived, for the archive."""
    seconds: float = 0.0
    rendered: bool = False
    side_exchanges: Sequence[Exchange] = ()
    """What a browser fetched to render the page."""
    memento: Memento | None = None
    """Set if the answer is a web archive's capture."""
    reply: Reply | None = None
    """What is remembered of it to tell walls."""

    @classmethod
    def answered(cls, lease: Lease, exchange: Exchange, retry_statuses: Container[int] = ()) -> Self:
        """Sorts a server's answer by its status."""
        if lease.capture_url:
            return cls._from_web_archive(lease.capture_url, exchange)
        status = exchange.status
        if status in _NOT_THE_SITES:
            return cls(Result.UNREACHABLE, _NOT_THE_SITES[status], None, exchange)
        if status in _NOT_THE_WHOLE_PAGE and exchange.method == "GET" and not lease.address.request:
            return cls(Result.WALLED, f"HTTP {status} in place of the page", exchange, exchange)
        if 200 <= status < 300:
            return cls(Result.FETCHED, None, exchange, exchange)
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
        return cls(result, f"HTTP {status}", exchange, exchange)

    @classmethod
    def _from_web_archive(cls, capture_url: str, exchange: Exchange) -> Self:
        """An error that was archived is final, and says nothing of the archive's own state."""
        status, memento = exchange.status, Memento.of(capture_url, exchange)
        reason: str | None = f"archived HTTP {status}" if memento else f"HTTP {status} from the web archive"
        if status in REDIRECT_STATUSES and exchange.header("Location"):
            result = Result.REDIRECTED
        elif 200 <= status < 300:
            result, reason = (Result.FETCHED, None) if memento else (Result.BUSY, "the web archive sent no capture")
        else:
            result = Result.BUSY if not memento and (status in (407, 408, 429) or status >= 500) else Result.MISSING
        return cls(result, reason, exchange, exchange, memento=memento)

    def is_page(self, lease: Lease) -> bool:
        """Whether it brought something to judge or to read links from."""
        return self.result is Result.FETCHED and lease.address.kind not in (Kind.ROBOTS, Kind.ASSET, Kind.TDM_FILE)
