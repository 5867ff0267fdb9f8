"""From bytes to a document."""

from focused.documents._encodings import decode
from focused.documents._feeds import read_feed
from focused.documents._html import read_html
from focused.documents._isolation import Cancelled, isolated
from focused.documents._limits import MAX_BODY_BYTES, MAX_HTML_BYTES
from focused.documents._model import Document, DocumentKind, Unreadable
from focused.documents._office import read_office
from focused.documents._page import HtmlPage, open_page
from focused.documents._plain_text import read_plain_text
from focused.documents._sitemaps import is_address_list, read_address_list, read_sitemap
from focused.documents._sniffing import is_pdf, isolated_kind, kind_of, refuse_binary, unpacked
from focused.documents._wayback import original_address


def parse(url: str, body: bytes, content_type: str | None = None, cancelled: Cancelled | None = None) -> Document:
    """Reads a document of any format.

    `url` is the address after redirects. Raises Unreadable when the bytes give no document. For PDF, office documents
    and EPUB it waits for another process, and raises ReadingCancelled as soon as `cancelled()` is true.
    """
    body = unpacked(body)
    if len(body) > MAX_BODY_BYTES:
        raise Unreadable("too large")
    if packed := isolated_kind(body):
        return isolated(packed, _read_packed, original_address(url) or url, body, packed, cancelled=cancelled)
    kind, text, encoding = _decoded(body, content_type)
    if kind == "html":
        return read_html(open_page(url, text, encoding))
    url = original_address(url) or url
    if kind == "feed":
        return read_feed(url, text)
    if kind == "sitemap":
        return read_address_list(url, text) if is_address_list(text) else read_sitemap(url, text)
    return read_plain_text(url, text)


def parse_or_reason(
    url: str, body: bytes, content_type: str | None, cancelled: Cancelled | None = None
) -> Document | Unreadable:
    try:
        return parse(url, body, content_type, cancelled)
    except Unreadable as error:
        return error


def _read_packed(url: str, body: bytes, kind: DocumentKind) -> Document:
    if kind != "pdf":
        return read_office(url, body, kind)
    from focused.documents._pdf import read_pdf

    return read_pdf(url, body)


def html_page(url: str, body: bytes, content_type: str | None) -> HtmlPage | None:
    """None unless the body is HTML and within the limits."""
    try:
        body = unpacked(body)
        if len(body) > MAX_HTML_BYTES or is_pdf(body):
            return None
        kind, text, encoding = _decoded(body, content_type)
        return open_page(url, text, encoding) if kind == "html" else None
    except Unreadable:
        return None


def _decoded(body: bytes, content_type: str | None) -> tuple[DocumentKind, str, str]:
    refuse_binary(body)
    text, encoding = decode(body, content_type)
    if not text or text.isspace():
        raise Unreadable("empty")
    kind = "sitemap" if is_address_list(text) else kind_of(text, content_type)
    if kind != "sitemap" and len(body) > MAX_HTML_BYTES:
        raise Unreadable("too large", kind)
    return kind, text, encoding
