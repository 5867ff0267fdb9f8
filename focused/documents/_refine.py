"""What only the pages that are kept need: their byline, the content that the user chose, and their Markdown."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from focused.documents._blocks import styled_blocks
from focused.documents._bylines import shown_author, shown_date
from focused.documents._html import layout_of, read_html
from focused.documents._isolation import isolated
from focused.documents._layout import Layout
from focused.documents._markdown import paragraphs, render
from focused.documents._model import Document, Unreadable
from focused.documents._office import office_html
from focused.documents._page import HtmlPage, open_page
from focused.documents._parse import html_page, parse
from focused.documents._sniffing import isolated_kind, unpacked


def refine(document: Document, body: bytes, content_type: str | None = None, selector: str | None = None) -> Document:
    """A copy with the author and date that the page shows. With a CSS `selector`, the text is that of its matches.

    The body is parsed again only for a selector, or for a document that comes from the store and so has no byline.
    """
    refined = replace(document)
    if document.kind == "html" and (selector or not document.byline):
        with suppress(Unreadable):
            if not document.byline and (page := html_page(document.url, body, content_type)):
                read = read_html(page)
                refined = replace(document, title=read.title, text=read.text, outline=read.outline, byline=read.byline)
            if selector and (page := html_page(document.url, body, content_type)) and (text := _chosen(page, selector)):
                # Without an outline, no line is taken for boilerplate.
                refined.text, refined.outline = text, ""
    if byline := refined.byline:
        refined.author = (not byline.has_author and shown_author(byline)) or document.author
        refined.published = shown_date(byline, document.published, document.language)
    return refined


def _chosen(page: HtmlPage, selector: str) -> str:
    """The blocks that have text in a matching element."""
    layout, selected = layout_of(page, with_sources=True), set[int]()
    for match in page.tree.css(selector):
        if match.mem_id not in selected:
            selected.update(node.mem_id for node in match.traverse(include_text=True))
    parts = {
        part for part, node in (layout.sources or {}).items() if node.mem_id in selected and layout.parts[part].strip()
    }
    return layout.text_of([block for block, span in enumerate(layout.spans) if not parts.isdisjoint(range(*span))])


def to_markdown(url: str, body: bytes, content_type: str | None = None, text: str | None = None) -> str:
    """A document's content with its headings, code, lists, tables and links. Raises Unreadable as `parse` does.

    `text` is the content as the crawl stored it. The Markdown then holds exactly its lines, if the page has them.
    """
    if page := html_page(url, body, content_type) or _office_page(url, body):
        layout = layout_of(page, with_sources=True)
        if not (content := _blocks_of(text or "", layout)):
            content = _blocks_of(parse(url, body, content_type).text, layout)
        if content:
            return render(styled_blocks(layout, content), partial(_address, page))
    return paragraphs(text or parse(url, body, content_type).text)


def _office_page(url: str, body: bytes) -> HtmlPage | None:
    kind = isolated_kind(body := unpacked(body))
    return open_page(url, isolated(kind, office_html, body, kind), "utf-8") if kind and kind != "pdf" else None


def _blocks_of(text: str, layout: Layout) -> list[int]:
    """The blocks that the text was made of, or none if it was not made of them.

    A heading also stands in the table of contents above it, so the lines are matched backwards from the text's end.
    """
    wanted = text.split("\n")
    lines = [(line, block) for block, own in enumerate(layout.texts) for line in own.split("\n")]
    places, end = iter(range(len(lines))), 0
    for line in wanted:
        if (end := next((place for place in places if lines[place][0] == line), -1)) < 0:
            return []
    places = iter(range(end, -1, -1))
    found = [next(lines[place][1] for place in places if lines[place][0] == line) for line in reversed(wanted)]
    return list(dict.fromkeys(reversed(found))) if text else []


def _address(page: HtmlPage, href: str) -> str | None:
    """With its fragment, which the crawl itself has no use for."""
    target, _, fragment = href.strip().partition("#")
    address = page.resolve(target or page.base)
    return f"{address}#{fragment}" if address and fragment else address
