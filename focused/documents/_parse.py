"""From bytes to a document, and to what only the pages that are kept need: their byline and their Markdown."""

from contextlib import suppress
from dataclasses import replace

from focused.documents._bylines import shown_author, shown_date
from focused.documents._feeds import read_feed, read_sitemap
from focused.documents._html import layout_of, read_html, selected_text
from focused.documents._isolation import Cancelled, isolated
from focused.documents._markdown import blocks_of, paragraphs, render
from focused.documents._model import Document, DocumentKind, Unreadable
from focused.documents._office import office_html, read_office
from focused.documents._page import HtmlPage, html_page, original_address
from focused.documents._plain_text import read_plain_text
from focused.documents._sniffing import isolated_kind, sniffed, unpacked


def parse(url: str, body: bytes, content_type: str | None = None, cancelled: Cancelled | None = None) -> Document:
    """Reads a document of any format.

    `url` is the address after redirects. Raises Unreadable when the bytes give no document. For PDF, office documents
    and EPUB it waits for another process, and raises ReadingCancelled as soon as `cancelled()` is true.
    """
    if packed := isolated_kind(body := unpacked(body)):
        return isolated(packed, _read_packed, original_address(url) or url, body, packed, cancelled=cancelled)
    kind, text, encoding = sniffed(body, content_type)
    if kind == "html":
        return read_html(HtmlPage(url, text, encoding))
    read = read_feed if kind == "feed" else read_sitemap if kind == "sitemap" else read_plain_text
    return read(original_address(url) or url, text)


def parse_or_reason(
    url: str, body: bytes, content_type: str | None, cancelled: Cancelled | None = None
) -> Document | Unreadable:
    try:
        return parse(url, body, content_type, cancelled)
    except Unreadable as error:
        return error


def _read_packed(url: str, body: bytes, kind: DocumentKind) -> Document:
    from focused.documents._pdf import read_pdf  # Only reader processes load PDFium.

    return read_pdf(url, body) if kind == "pdf" else read_office(url, body, kind)


def refine(document: Document, body: bytes, content_type: str | None = None, selector: str | None = None) -> Document:
    """A copy with the author and date that the page shows. With a CSS `selector`, the text is that of its matches.

    The body is parsed again only for a selector, or for a document that comes from the store and so has no byline.
    """
    refined = replace(document)
    with suppress(Unreadable):
        if document.kind == "html" and not document.byline:
            read = parse(document.url, body, content_type)
            refined = replace(document, title=read.title, text=read.text, outline=read.outline, byline=read.byline)
        page = html_page(document.url, body, content_type) if selector else None
        if page and selector and (text := selected_text(page, selector)):
            refined.text, refined.outline = text, ""  # Without an outline, no line is taken for boilerplate.
    if byline := refined.byline:
        refined.author = (not byline.has_author and shown_author(byline)) or document.author
        refined.published = shown_date(byline, document.published, document.language)
    return refined


def to_markdown(url: str, body: bytes, content_type: str | None = None, text: str | None = None) -> str:
    """A document's content with its headings, code, lists, tables and links. Raises Unreadable as `parse` does.

    `text` is the content as the crawl stored it. The Markdown then holds exactly its lines, if the page has them.
    """
    page, kind = html_page(url, body, content_type), isolated_kind(body := unpacked(body))
    if kind and kind != "pdf":
        page = HtmlPage(url, isolated(kind, office_html, body, kind))
    if page:
        layout = layout_of(page, with_sources=True)
        if content := blocks_of(text or "", layout) or blocks_of(parse(url, body, content_type).text, layout):
            return render(page, layout, content)
    return paragraphs(text or parse(url, body, content_type).text)
