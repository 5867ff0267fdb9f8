"""What kind of document some bytes are. The bytes count for more than the header."""

import re
import zlib

from w3lib.encoding import html_to_unicode

from focused.documents._limits import MAX_BODY_BYTES, MAX_HTML_BYTES
from focused.documents._model import DocumentKind, Unreadable

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_BINARY_SIGNATURES = (_ZIP, b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"%!PS", b"{\\rtf", b"\xd0\xcf\x11\xe0")
# The names of a zip file's parts stand in it uncompressed.
_PACKAGE_MARKS: dict[bytes, DocumentKind] = {
    b"META-INF/container.xml": "epub", b"ppt/presentation.xml": "pptx", b"word/document": "docx",
    b"META-INF/manifest.xml": "odt",
}  # fmt: skip
# The first element, after any declarations and comments. Each group is named after the kind that it tells.
_ROOT = re.compile(
    r"(?:[\s\ufeff]+|<\?.*?\?>|<!--.*?-->|<!doctype(?:[^>\[]|\[[^\]]*+\])*+>)*+<(?:[\w.-]+:)?+"
    r"(?:(?P<feed>rss|feed|rdf(?=.*(?:/rss/|<channel)))|(?P<sitemap>urlset|sitemapindex|opensearchdescription)"
    r"|(?P<html>html|head|body|title|meta|link|base|script|style|frameset|iframe|center|font|div|table|p|a|b|br|ul|ol"
    r"|pre|h[123]|main|article|section|img))(?![\w.-])",
    re.I | re.S,
)
_ADDRESS_LIST = r"(?i)(?:\s*+https?://\S++[ \t]*+(?:[\r\n]|\Z))++\s*+"
# The version may come last, as some generators sort their keys.
_JSON_FEED = r'(?s)\s*+\{.*?"version"\s*:\s*"https?:\\?/\\?/(?:www\.)?jsonfeed\.org\\?/version'
# JSON, and the XML of playlists and of Internet Explorer's components.
_DATA = r"""(?i)\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|\s*+(?:<\?xml[^>]*+>\s*+)?<(?:public:|playlist|component)"""
_HTML_TAG = r"(?i)<(?:!doctype html|html|head|body|title|a\s+href|/p|/div|br)[\s>=/]"
_TEXT_TYPES = ("text/plain", "text/markdown", "text/x-markdown", "text/x-rst", "text/uri-list")
_VAGUE_TYPES = ("", "*/*", "unknown/unknown", "application/unknown", "application/pdf")
_SNIFFED_CHARACTERS, _MOST_GZIP_MEMBERS = 16384, 1000


def decode(body: bytes, content_type: str | None = None) -> tuple[str, str]:
    """The text as a browser would read it, and the name of its codec. Bad bytes become U+FFFD."""
    codec, text = html_to_unicode(content_type, body)
    return text, codec


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].partition(",")[0].strip().lower()


def isolated_kind(body: bytes) -> DocumentKind | None:
    """The format, if it is one that is read in a process of its own."""
    if body.startswith(_ZIP):
        return next((kind for mark, kind in _PACKAGE_MARKS.items() if mark in body), None)
    start = body.find(b"%PDF-", 0, 1024)  # Readers allow a little rubbish before the signature.
    return "pdf" if start == 0 or (start > 0 and b"%%EOF" in body[-2048:] and b"endobj" in body) else None


def may_be_isolated(body: bytes) -> bool:
    """Whether `parse` may wait for another process, and so should not be called by a thread that has other work."""
    return body.startswith((_ZIP, _GZIP)) or isolated_kind(body) is not None


def unpacked(body: bytes) -> bytes:
    """The body, out of its gzip wrapping if it has one. A sitemap is often gzipped twice by mistake."""
    for _ in range(2):
        members, room = list[bytes](), MAX_BODY_BYTES
        while body.startswith(_GZIP) and len(members) < _MOST_GZIP_MEMBERS:
            stream = zlib.decompressobj(wbits=31)
            try:
                members.append(stream.decompress(body, room + 1))
            except zlib.error:
                raise Unreadable("broken gzip") from None
            if (room := room - len(members[-1])) < 0:
                raise Unreadable("too large after decompression", _by_root(members[0][:4096].decode(errors="ignore")))
            body = stream.unused_data
        body = b"".join(members) if members else body
    if len(body) > MAX_BODY_BYTES:
        raise Unreadable("too large")
    return body


def sniffed(body: bytes, content_type: str | None) -> tuple[DocumentKind, str, str]:
    """The kind, text and encoding of a body that is not read in isolation."""
    if body.startswith(_BINARY_SIGNATURES):
        raise Unreadable("not a document")
    text, encoding = decode(body, content_type)
    if not text or text.isspace():
        raise Unreadable("empty")
    kind = _by_root(text) or _without_root(text, media_type(content_type))
    if kind != "sitemap" and len(body) > MAX_HTML_BYTES:
        raise Unreadable("too large", kind)
    return kind, text, encoding


def _by_root(text: str) -> DocumentKind | None:
    root = _ROOT.match(text, 0, _SNIFFED_CHARACTERS)
    return root and root.lastgroup  # type: ignore[return-value]


def _without_root(text: str, declared: str) -> DocumentKind:
    if re.fullmatch(_ADDRESS_LIST, text):
        return "sitemap"
    if re.match(_JSON_FEED, text):
        return "feed"
    start, says_html = text[:4096].lstrip(), declared in ("text/html", "application/xhtml+xml")
    has_tags = re.search(_HTML_TAG, start) is not None
    is_vague = declared in _VAGUE_TYPES or declared.endswith(("octet-stream", "gzip", "download"))
    is_binary = not has_tags and len(re.findall(r"[\x00-\x08\x0e-\x19\x1c-\x1f]", start)) * 50 > len(start)
    if declared in ("application/rss+xml", "application/atom+xml", "application/feed+json"):
        raise Unreadable("malformed feed", "feed")
    if declared == "application/pdf" and not has_tags:
        raise Unreadable("broken PDF", "pdf")
    if not is_binary and ((has_tags and says_html) or not re.match(_DATA, start)):
        if says_html or (has_tags and (is_vague or (declared in _TEXT_TYPES and start.startswith("<")))):
            return "html"
        if declared in _TEXT_TYPES or (is_vague and not start.startswith(("<?xml", "<svg"))):
            return "text"
    raise Unreadable("not a document")
