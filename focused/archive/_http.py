"""HTTP messages as the bytes of a record's block, and back."""

import io
import re
import string
from http import HTTPStatus
from urllib.parse import quote

from warcio.bufferedreaders import ChunkedDataReader

from focused.archive._exchange import Exchange, Headers, without

_REASONS = {status.value: status.phrase for status in HTTPStatus}
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAKS = re.compile(r"[\r\n\0]+")
_STATUS_LINE = re.compile(r"(HTTP/[\d.]+)\s+(\d{3})", re.IGNORECASE)
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_USERINFO = re.compile(r"^([^:/]+://)[^/?#]*@")
_IN_A_URI = string.punctuation.replace("<", "").replace(">", "")


def target_uri(url: str) -> str:
    """`url` as a record may name it: ASCII on one line, without credentials or fragment."""
    url = url.partition("#")[0]
    return quote(_USERINFO.sub(r"\1", url) if "@" in url else url, _IN_A_URI, errors="replace")


def response_head(exchange: Exchange) -> bytes:
    # These responses have no body, so their Content-Length is left as it was sent.
    bodiless = exchange.method == "HEAD" or exchange.status in (204, 304)
    headers = _framed(exchange.headers, None if bodiless else len(exchange.body))
    # Archive tools parse only HTTP/1, so HTTP/2 is stored as HTTP/1.1.
    protocol = "HTTP/1.0" if exchange.protocol == "HTTP/1.0" else "HTTP/1.1"
    return _head(f"{protocol} {exchange.status} {_REASONS.get(exchange.status, 'Unknown')}", headers)


def request_head(exchange: Exchange) -> bytes:
    path, mark, query = target_uri(exchange.url).partition("?")
    host, _, path = path.split("://", 1)[-1].partition("/")
    headers = _framed(exchange.request_headers, len(exchange.request_body) or None)
    if not any(name.lower() == "host" for name, _ in headers):
        headers.insert(0, ("Host", host))
    method = "".join(_TOKEN.findall(exchange.method))
    return _head(f"{method} /{path}{mark}{query} HTTP/1.1", headers)


def _framed(headers: Headers, length: int | None) -> Headers:
    """The headers without Transfer-Encoding, and with this Content-Length if one is given."""
    if length is None:
        return without(headers, ("transfer-encoding",))
    return [*without(headers, ("transfer-encoding", "content-length")), ("Content-Length", str(length))]


def _head(first_line: str, headers: Headers) -> bytes:
    lines = [first_line.encode("ascii")]
    for name, value in headers:
        if _TOKEN.fullmatch(name):
            line = f"{name}: {_LINE_BREAKS.sub(' ', value)}"
            try:
                lines.append(line.encode("latin-1"))
            except UnicodeEncodeError:
                lines.append(line.encode("utf-8", "replace"))
    return b"\r\n".join(lines) + b"\r\n\r\n"


def parse_response(block: bytes) -> tuple[str, int, Headers, bytes]:
    """Protocol, status, headers and de-chunked body."""
    if block[:5].upper() != b"HTTP/":
        return "HTTP/0.9", 200, [], block
    while True:
        first_line, headers, body = _parse(block)
        match = _STATUS_LINE.match(first_line)
        protocol, status = (match[1].upper(), int(match[2])) if match else ("HTTP/1.0", 502)
        if status >= 200 or not body.startswith(b"HTTP/"):
            return protocol, status, headers, body
        block = body  # An interim answer, such as 103 Early Hints.


def parse_request(block: bytes) -> tuple[str, Headers, bytes]:
    """Method, headers and de-chunked body."""
    first_line, headers, body = _parse(block)
    method = first_line.partition(" ")[0].upper()
    return method if method.isalpha() else "GET", headers, body


def has_whole_head(block: bytes) -> bool:
    return bool(_END_OF_HEAD.search(block))


def _parse(block: bytes) -> tuple[str, Headers, bytes]:
    # warcio's parser guesses each line's encoding, which loses the bytes that were sent.
    end = _END_OF_HEAD.search(block)
    head, body = (block[: end.start()], block[end.end() :]) if end else (block, b"")
    first_line, *lines = re.sub(r"\r?\n[ \t]+", " ", head.decode("latin-1")).split("\n")
    split = (line.partition(":") for line in lines)
    headers = [(name.strip(), value.strip(" \t\r")) for name, colon, value in split if colon]
    if any(name.lower() == "transfer-encoding" and "chunked" in value.lower() for name, value in headers):
        body = ChunkedDataReader(io.BytesIO(body)).read()
        headers = _framed(headers, len(body))
    return first_line, headers, body
