"""Decompresses an HTTP body according to its Content-Encoding, up to a size limit."""

import io

from focused.documents import Unreadable

GZIP_MAGIC = b"\x1f\x8b"
_CODINGS = ("gzip", "x-gzip", "deflate", "br", "zstd")
MAX_CODINGS = 4


def decode(body: bytes, content_encoding: str, limit: int) -> bytes:
    # Servers put charsets, "none" and "identity" here too. Browsers ignore what they don't know.
    names = [name for part in content_encoding.lower().split(",") if (name := part.strip()) in _CODINGS]
    if len(names) > MAX_CODINGS:
        raise Unreadable("too many content encodings")
    for name in reversed(names):
        # Some archivers store the decompressed body but keep the header that says gzip.
        if 0 < len(body) <= limit and (body.startswith(GZIP_MAGIC) or not name.endswith("gzip")):
            body = _decompress(body, name, limit)
    if len(body) > limit:
        raise Unreadable("too large")
    return body


def _decompress(body: bytes, coding: str, limit: int) -> bytes:
    """Stops soon after `limit` bytes, so that a small body can't fill the memory."""
    import urllib3

    response = urllib3.HTTPResponse(io.BytesIO(body), {"Content-Encoding": coding}, preload_content=False)
    content = bytearray()
    try:
        while len(content) <= limit and (piece := response.read(16 * 1024, decode_content=True)):
            content += piece
    except urllib3.exceptions.DecodeError:
        raise Unreadable("broken compression") from None
    return bytes(content)
