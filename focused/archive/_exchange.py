"""One request and its response, and their place in an archive."""

from collections.abc import Container
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from focused.archive._codings import decode

Headers = list[tuple[str, str]]

MAX_CONTENT = 50 * 1024 * 1024  # The largest document that is read: a sitemap or a PDF.


def timestamp(time: datetime) -> str:
    """ISO 8601, in UTC and to the second."""
    return f"{time.astimezone(UTC) if time.tzinfo else time:%Y-%m-%dT%H:%M:%SZ}"


def without(headers: Headers, names: Container[str]) -> Headers:
    """The names are in lower case."""
    return [header for header in headers if header[0].lower() not in names]


class Location(NamedTuple):
    file: str
    """A name within the archive's folder."""
    offset: int


Place = tuple[Path, Location]
"""A location with its folder."""


@dataclass(slots=True)
class Exchange:
    url: str
    status: int
    headers: Headers
    """Each character stands for one byte, as in Latin-1."""
    body: bytes
    """De-chunked, and still content-encoded as it was sent."""
    fetched_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    method: str = "GET"
    request_headers: Headers = field(default_factory=list)
    request_body: bytes = b""
    ip_address: str | None = None
    protocol: str = "HTTP/1.1"
    truncated: str | None = None
    """Why the body is incomplete, as WARC-Truncated says it: "length", "time", "disconnect" or "unspecified"."""
    capture_of: str | None = None
    """If the answer is a web archive's capture, the original address."""

    def header(self, name: str) -> str | None:
        """The first response header of that name, in any letter case."""
        name = name.lower()
        return next((value for found, value in self.headers if found.lower() == name), None)

    def content(self, limit: int = MAX_CONTENT) -> bytes:
        """The body without its content encodings. Raises `Unreadable` if it is broken or longer than `limit`."""
        codings = ",".join(value for name, value in self.headers if name.lower() == "content-encoding")
        return decode(self.body, codings, limit)
