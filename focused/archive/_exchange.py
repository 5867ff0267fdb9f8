"""One request and its response, and their HTTP messages as the bytes of a record's block."""

import io
import re
import string
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import quote

from focused.documents import Unreadable

Headers = list[tuple[str, str]]

GZIP_MAGIC = b"\x1f\x8b"
MAX_CODINGS = 4
END_OF_HEAD = re.compile(rb"\n\r?\n")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_CODINGS = ("gzip", "x-gzip", "deflate", "br", "zstd")
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_IN_A_URI = string.punctuation.replace("<", "").replace(">", "")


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

    def content(self, limit: int = 50 * 1024 * 1024) -> bytes:
        """The body without its content encodings. Raises `Unreadable` if it is broken or longer than `limit`."""
        named = ",".join(value for name, value in self.headers if name.lower() == "content-encoding")
        # Servers put charsets, "none" and "identity" here too. Browsers ignore what they don't know.
        codings, body = [it for it in map(str.strip, named.lower().split(",")) if it in _CODINGS], self.body
        if len(codings) > MAX_CODINGS:
            raise Unreadable("too many content encodings")
        for coding in reversed(codings):
            # Some archivers store the decompressed body but keep the header that says gzip.
            if 0 < len(body) <= limit and (body.startswith(GZIP_MAGIC) or not coding.endswith("gzip")):
                body = _decompress(body, coding, limit)
        if len(body) > limit:
            raise Unreadable("too large")
        return body


def _decompress(body: bytes, coding: str, limit: int) -> bytes:
    """Stops soon after `limit` bytes, so that a small body can't fill the memory."""
    import urllib3

    response = urllib3.HTTPResponse(io.BytesIO(body), {"Content-Encoding": coding}, preload_content=False)
    try:
        return response.read(limit + 1)
    except urllib3.exceptions.DecodeError:
        raise Unreadable("broken compression") from None


def timestamp(time: datetime) -> str:
    """ISO 8601, in UTC and to the second."""
    return f"{time.astimezone(UTC) if time.tzinfo else time:%Y-%m-%dT%H:%M:%SZ}"


def without(headers: Headers, names: Container[str]) -> Headers:
    """The names are in lower case."""
    return [header for header in headers if header[0].lower() not in names]


@lru_cache(maxsize=8)
def target_uri(url: str) -> str:
    """`url` as a record may name it: ASCII on one line, without credentials or fragment."""
    return quote(re.sub(r"^([^:/]+://)[^/?#]*@", r"\1", url.partition("#")[0]), _IN_A_URI, errors="replace")


def response_block(exchange: Exchange) -> bytes:
    # These responses have no body, so their Content-Length is left as it was sent.
    bodiless = exchange.method == "HEAD" or exchange.status in (204, 304)
    headers = _framed(exchange.headers, None if bodiless else len(exchange.body))
    # Archive tools parse only HTTP/1, so HTTP/2 is stored as HTTP/1.1.
    protocol = "HTTP/1.0" if exchange.protocol == "HTTP/1.0" else "HTTP/1.1"
    return _message(f"{protocol} {exchange.status} {_PHRASES.get(exchange.status, 'Unknown')}", headers, exchange.body)


def request_block(exchange: Exchange) -> bytes:
    path, mark, query = target_uri(exchange.url).partition("?")
    host, _, path = path.split("://", 1)[-1].partition("/")
    headers = _framed(exchange.request_headers, len(exchange.request_body) or None)
    if not any(name.lower() == "host" for name, _ in headers):
        headers.insert(0, ("Host", host))
    method = "".join(_TOKEN.findall(exchange.method))
    return _message(f"{method} /{path}{mark}{query} HTTP/1.1", headers, exchange.request_body)


def _framed(headers: Headers, length: int | None) -> Headers:
    """The headers without Transfer-Encoding, and with this Content-Length if one is given."""
    if length is None:
        return without(headers, ("transfer-encoding",))
    return [*without(headers, ("transfer-encoding", "content-length")), ("Content-Length", str(length))]


def _message(first_line: str, headers: Headers, body: bytes) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers if _TOKEN.fullmatch(name))]
    head = "\r\n".join([line if line.isprintable() else re.sub(r"[\r\n\0]+", " ", line) for line in lines])
    return b"".join([head.encode("latin-1", "backslashreplace"), b"\r\n\r\n", body])


def parse_response(block: bytes) -> tuple[str, int, Headers, bytes]:
    """Protocol, status, headers and de-chunked body."""
    protocol, status, headers = "HTTP/0.9", 0, Headers()
    # The answer may follow interim ones, such as 103 Early Hints.
    while status < 200 and block[:5].upper() == b"HTTP/":
        first_line, headers, block = parse_message(block)
        match = re.match(r"(HTTP/[\d.]+)\s+(\d{3})", first_line.upper())
        protocol, status = (match[1], int(match[2])) if match else ("HTTP/1.0", 502)
    return protocol, status or 200, headers, block


def parse_message(block: bytes) -> tuple[str, Headers, bytes]:
    """First line, headers and de-chunked body. warcio would guess each line's encoding, and lose the bytes sent."""
    head, body = [*END_OF_HEAD.split(block, 1), b""][:2]
    first_line, *lines = re.sub(r"\r?\n[ \t]+", " ", head.decode("latin-1")).split("\n")
    split = (line.partition(":") for line in lines)
    headers = [(name.strip(), value.strip(" \t\r")) for name, colon, value in split if colon]
    if any(name.lower() == "transfer-encoding" and "chunked" in value.lower() for name, value in headers):
        from warcio.bufferedreaders import ChunkedDataReader  # Slow to import, and seldom needed.

        body = ChunkedDataReader(io.BytesIO(body)).read()
        headers = _framed(headers, len(body))
    return first_line, headers, body
