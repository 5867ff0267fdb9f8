"""What kind of document some bytes are. The bytes count for more than the header."""

import re
import zlib

from focused.documents._feeds import is_json_feed
from focused.documents._limits import MAX_BODY_BYTES
from focused.documents._model import DocumentKind, Unreadable

_BINARY_SIGNATURES = (
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF87a",
    b"GIF89a",
    b"PK\x03\x04",
    b"%!PS",
    b"{\\rtf",
    b"\xd0\xcf\x11\xe0",
)
_ZIP = b"PK\x03\x04"
_PACKAGE_MARKS: tuple[tuple[bytes, DocumentKind], ...] = (
    (b"META-INF/container.xml", "epub"),
    (b"ppt/presentation.xml", "pptx"),
    (b"word/document", "docx"),
    (b"META-INF/manifest.xml", "odt"),
)
# JSON, and the XML of playlists and of Internet Explorer's components.
_DATA = re.compile(
    r"""\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|\s*+(?:<\?xml[^>]*+>\s*+)?<(?:public:|playlist|component)""", re.I
)
_BINARY_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PROLOG_PART = r"\s+|<\?.*?\?>|<!--.*?-->|<!doctype(?:[^>\[]|\[[^\]]*+\])*+>"
_ROOT = re.compile(rf"(?:{_PROLOG_PART}|\ufeff)*+<(?:[\w.-]+:)?([\w.-]+)", re.I | re.S)
_XML_ROOTS: dict[str, DocumentKind] = {
    "rss": "feed", "feed": "feed", "rdf": "feed", "urlset": "sitemap", "sitemapindex": "sitemap",
    "opensearchdescription": "sitemap",
}  # fmt: skip
_HTML_ROOTS = frozenset(
    {"html", "head", "body", "title", "meta", "link", "base", "script", "style", "frameset", "iframe", "center", "font"}
    | {"div", "table", "p", "a", "b", "br", "ul", "ol", "pre", "h1", "h2", "h3", "main", "article", "section", "img"}
)
_HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body|title|a\s+href|/p|/div|br)[\s>=/]", re.I)
_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_TEXT_TYPES = frozenset({"text/plain", "text/markdown", "text/x-markdown", "text/x-rst", "text/uri-list"})
_VAGUE_TYPES = frozenset({"", "*/*", "unknown/unknown", "application/unknown", "application/pdf"})
_SNIFFED_CHARACTERS = 16384
_MAX_GZIP_MEMBERS = 1000


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].partition(",")[0].strip().lower()


def is_pdf(body: bytes) -> bool:
    """Readers allow a little rubbish before the signature."""
    start = body.find(b"%PDF-", 0, 1024)
    return start == 0 or (start > 0 and b"%%EOF" in body[-2048:] and b"endobj" in body)


def isolated_kind(body: bytes) -> DocumentKind | None:
    """The format, if it is one that is read in a process of its own."""
    if body.startswith(_ZIP):
        # The names of a zip file's parts stand in it uncompressed.
        return next((kind for mark, kind in _PACKAGE_MARKS if mark in body), None)
    return "pdf" if is_pdf(body) else None


def may_be_isolated(body: bytes) -> bool:
    """Whether `parse` may wait for another process, and so should not be called by a thread that has other work."""
    return body.startswith((_ZIP, b"\x1f\x8b")) or is_pdf(body)


def unpacked(body: bytes) -> bytes:
    """The body, out of its gzip wrapping if it has one. A sitemap is often gzipped twice by mistake."""
    for _ in range(2):
        if body.startswith(b"\x1f\x8b"):
            body = _gunzip(body)
    return body


def _gunzip(packed: bytes) -> bytes:
    members: list[bytes] = []
    room = MAX_BODY_BYTES
    while packed.startswith(b"\x1f\x8b") and len(members) < _MAX_GZIP_MEMBERS:
        stream = zlib.decompressobj(wbits=31)
        try:
            members.append(stream.decompress(packed, room + 1))
        except zlib.error:
            raise Unreadable("broken gzip") from None
        if (room := room - len(members[-1])) < 0:
            raise Unreadable("too large after decompression", _kind_by_root(members[0][:4096].decode(errors="ignore")))
        packed = stream.unused_data
    return b"".join(members)


def _kind_by_root(text: str) -> DocumentKind | None:
    root = _ROOT.match(text, 0, _SNIFFED_CHARACTERS)
    if not root:
        return None
    name = root[1].lower()
    if name == "rdf" and "/rss/" not in (start := text[:_SNIFFED_CHARACTERS]) and "<channel" not in start:
        return None
    return "html" if name in _HTML_ROOTS else _XML_ROOTS.get(name)


def refuse_binary(body: bytes) -> None:
    if body.startswith(_BINARY_SIGNATURES):
        raise Unreadable("not a document")


def kind_of(text: str, content_type: str | None) -> DocumentKind:
    """The kind of a decoded body. A list of addresses still counts as text here."""
    if kind := _kind_by_root(text):
        return kind
    if is_json_feed(text):
        return "feed"
    declared = media_type(content_type)
    start = text[:4096]
    has_tags = _HTML_TAG.search(start) is not None
    if not has_tags and len(_BINARY_CHARACTER.findall(start)) * 50 > len(start):
        raise Unreadable("broken PDF", "pdf") if declared == "application/pdf" else Unreadable("not a document")
    if _DATA.match(start) and not (has_tags and declared in _HTML_TYPES) and "feed" not in declared:
        raise Unreadable("not a document")
    if declared in _HTML_TYPES:
        return "html"
    if declared in _TEXT_TYPES:
        return "html" if has_tags and start.lstrip().startswith("<") else "text"
    if declared in ("application/rss+xml", "application/atom+xml", "application/feed+json"):
        raise Unreadable("malformed feed", "feed")
    if declared in _VAGUE_TYPES or declared.endswith(("octet-stream", "gzip", "download")):
        if has_tags:
            return "html"
        if declared == "application/pdf":
            raise Unreadable("broken PDF", "pdf")
        if not start.lstrip().startswith(("<?xml", "<svg")):
            return "text"
    raise Unreadable("not a document")
