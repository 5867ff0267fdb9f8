"""An HTML page's title, main text and links."""

import re
from html import escape, unescape
from typing import NamedTuple
from urllib.parse import unquote

from ada_url import join_url
from resiliparse.extract.html2text import extract_plain_text
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from focused.documents._addresses import Resolver, normalise
from focused.documents._blocks import split_into_blocks
from focused.documents._clutter import outside_clutter
from focused.documents._consent import speaks_of_consent
from focused.documents._error_pages import is_error_page
from focused.documents._headline import TITLE_SEPARATOR
from focused.documents._hreflang import markup_hreflangs
from focused.documents._language import detect_language
from focused.documents._layout import Anchor, Layout, lay_out
from focused.documents._limits import MAX_LINKS
from focused.documents._listing import is_faceted, is_listing
from focused.documents._metadata import Metadata
from focused.documents._model import Document, Link, LinkKind, Unreadable
from focused.documents._nesting import check_markup
from focused.documents._rights import markup_rights
from focused.documents._strings import CONTEXT_CHARACTERS, clean, one_line, without_tags, words_around
from focused.documents._structured import microdata
from focused.documents._wayback import restore

_FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"})
_LONGEST_ANCHOR = 300
_LONGEST_ITEM = 1000
_LONGEST_SHELL_TEXT = 200
_LONGEST_SHELL_FRAME = 500
_ASKS_FOR_SCRIPTS = re.compile(r"javascript|loading", re.I)
# XHTML allows <script/>, which an HTML parser takes for the start of a script that never ends.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*)?/>")
_DATA_ADDRESS = re.compile(r'="data:[\w.+/-]{1,50};base64,')
_SMALLEST_EMBEDDED_FILE = 2000

_BLOCK_MARKUP = re.compile(r"</(?:p|div|h[1-6]|li)>|<br\b", re.I)
_STORY_ASIDE = "aside h1, aside main, [role=complementary] h1, .sidebar h1"
_NOTICE_REACH = 1500
_MOST_COMPARED = 20_000
# Where frameworks leave a page's data for their scripts, and the empty elements that those scripts fill.
_HYDRATION = re.compile("__[A-Z_]{1,20}(?:DATA|STATE)__|__next_f|__NUXT|__remixContext|__sveltekit|ng-state")
_EMPTY_MOUNT = ":is(#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root):not(:has(p, a, li, h1))"
_VIEWED_FILE = re.compile(r"(?:[?&#](?:file|url|src)=|#)([^&#=]+\.(?:pdf|docx|pptx|odt|epub)\b[^&#]*)", re.I)

_MOST_CHARACTERS_READ = 50_000_000
_DEEPEST_EXTRACTED = 150
_MOST_OPTIONS_EXTRACTED = 3000
_ARTICLE_CHARACTERS = 1000


class HtmlPage(NamedTuple):
    """A page that is within the limits, as its site served it."""

    url: str
    html: str
    tree: LexborHTMLParser
    metadata: Metadata
    base: str
    resolve: Resolver


def open_page(url: str, html: str, encoding: str, *, was_read: bool = False) -> HtmlPage:
    """A page that `was_read` before is known to be within the limits."""
    url, html = restore(url, _without_embedded_files(html))
    if html.startswith("<?xml"):
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    if not was_read:
        check_markup(html)
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    metadata = Metadata(tree)
    if article := _unshown_article(tree, metadata.article_body()):
        check_markup(html + article)
        html = f"<html><body>{tree.body.inner_html if tree.body else ''}<article>{article}</article>"
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    base = _base(url, metadata.base)
    return HtmlPage(url, html, tree, metadata, base, Resolver(base, encoding))


def _without_embedded_files(html: str) -> str:
    """An image or a font in a `data:` address can be most of a page, and every parser would copy it."""
    kept, copied, position = [], 0, 0
    while found := _DATA_ADDRESS.search(html, position):
        start, position = found.end(), html.find('"', found.end())
        if position < 0:
            break
        if position - start > _SMALLEST_EMBEDDED_FILE and html.find("<", start, position) < 0:
            before = html[max(0, start - _SMALLEST_EMBEDDED_FILE) : start]
            if before.rfind("<") > before.rfind(">"):
                kept.append(html[copied:start])
                copied = position
    return "".join([*kept, html[copied:]]) if kept else html


def _unshown_article(tree: LexborHTMLParser, stated: str) -> str:
    """The markup of a JSON-LD `articleBody`, if the page shows much less than that and leaves the rest to a script."""
    if not stated or tree.body is None or sum(len(node.text()) for node in tree.css("p")) > len(stated) / 2:
        return ""
    markup = stated if _BLOCK_MARKUP.search(stated) else "<p>" + escape(unescape(stated)).replace("\n", "<p>")
    if len(lay_out(tree.body).content_text()) > len(without_tags(markup, len(markup))) / 2:
        return ""
    return markup


def _base(url: str, stated: str | None) -> str:
    if not stated or normalise(stated, url) is None:
        return url
    try:
        return join_url(url, stated)
    except ValueError:
        return stated


def read_html(page: HtmlPage) -> Document:
    metadata = page.metadata
    body = page.tree.body or page.tree.css_first("frameset")
    layout = lay_out(body) if body else Layout()
    heading = layout.headings[0] if layout.headings else ""
    title = metadata.title() or heading
    text = _recovered(page, layout, _main_text(page, layout))
    targets = _targets(page, layout)
    links = _links(page, layout, targets)
    canonical = metadata.canonical()
    document = Document(
        url=page.url,
        title=title,
        text=text or metadata.description(),
        language=detect_language(text if len(text) > _ARTICLE_CHARACTERS else f"{title}\n{text}", metadata.language()),
        published=metadata.published(page.url),
        author=metadata.author(),
        canonical=page.resolve(canonical) if canonical else None,
        links=links,
        rights=markup_rights(page.tree, page.resolve),
        languages_of_links=markup_hreflangs(page.tree, page.resolve) if "hreflang" in page.html else {},
        robots=metadata.robots,
        description=metadata.description() or None,
        tags=metadata.tags(),
        structured=metadata.items + (microdata(page.tree, page.resolve) if "itemscope" in page.html else []),
        empty_shell=_is_empty_shell(page, layout, links),
        error_page=is_error_page(title, heading, text),
    )
    if not layout.named_blocks and text and (title == heading or not heading) and not TITLE_SEPARATOR.search(title):
        headings = set(layout.headings)
        document.outline = "".join("H" if line in headings else "P" for line in text.split("\n"))
    document.apply_robots_tags("focused")
    document.listing, document.faceted = is_listing(document, layout, targets), is_faceted(page.url, targets)
    document.page_type, document.list_chance = "listing" if document.listing else "article", float(document.listing)
    return document


def _main_text(page: HtmlPage, layout: Layout) -> str:
    content = layout.content_text() or layout.whole_text()
    if not layout.named_blocks or not _is_quick_to_extract(page, layout):
        return content
    extracted = extract_plain_text(
        page.html, main_content=True, list_bullets=False, alt_texts=False, comments=False, post_meta=False
    )
    main = "\n".join(filter(None, (" ".join(line.split()) for line in clean(extracted).splitlines())))
    # Extraction looks for an article, and leaves little of a page of lists and headings.
    enough = 0.1 if len(main) >= _ARTICLE_CHARACTERS else 0.3
    return main if len(main) >= enough * len(content) else content


def _recovered(page: HtmlPage, layout: Layout, text: str) -> str:
    """Extraction takes a long consent notice for the article, and drops a story that stands in an <aside>."""
    has_notice = any(map(speaks_of_consent, text[:_NOTICE_REACH].split("\n")))
    much_is_left_out = 2 * len(text) < len(layout.text) - _LONGEST_SHELL_TEXT
    if not (
        has_notice
        or (much_is_left_out and page.tree.css_first(_STORY_ASIDE if len(text) > _LONGEST_SHELL_TEXT else "aside"))
    ):
        return text
    body = LexborHTMLParser(page.html, options=LexborDocumentOptions.WO_EVENTS).body
    blocks = outside_clutter(*split_into_blocks(body)) if body else []
    missed = sum(len(block.text) - block.linked for block in blocks if block.text[:50] not in text[:_MOST_COMPARED])
    if blocks and (has_notice or missed > max(len(text), _LONGEST_SHELL_TEXT)):
        return "\n".join(block.text for block in blocks)
    return text


def _is_quick_to_extract(page: HtmlPage, layout: Layout) -> bool:
    """Resiliparse reads an element's text once for each ancestor, and a drop-down list once for each option."""
    return (
        layout.depth <= _DEEPEST_EXTRACTED
        and layout.depth * len(layout.text) <= _MOST_CHARACTERS_READ
        and len(page.tree.tags("option")) <= _MOST_OPTIONS_EXTRACTED
    )


def _is_empty_shell(page: HtmlPage, layout: Layout, links: list[Link]) -> bool:
    if len(layout.text) > 10 * _LONGEST_SHELL_TEXT or page.tree.css_first("script:not([type*='ld+json'])") is None:
        return False
    text = layout.content_text()
    if len(text) < _LONGEST_SHELL_FRAME and page.tree.css_first(_EMPTY_MOUNT):
        return True
    if len(text) < _LONGEST_SHELL_TEXT and _holds_more_data(page, text):
        return True
    if any(link.kind in ("refresh", "frame", "page") and link.place != "navigation" for link in links):
        return False
    return len(text) < 50 or (len(text) < _LONGEST_SHELL_TEXT and _ASKS_FOR_SCRIPTS.search(text) is not None)


def _holds_more_data(page: HtmlPage, text: str) -> bool:
    scripts = (script.html or "" for script in page.tree.css("script"))
    return sum(len(script) for script in scripts if _HYDRATION.search(script, 0, 200)) > 3 * len(text) + 300


def _targets(page: HtmlPage, layout: Layout) -> list[tuple[str, Anchor]]:
    """The anchors that lead to another page, each with its address."""
    elsewhere = page.base != page.url
    return [
        (_viewed_file(url, anchor.href) if anchor.kind == "frame" else url, anchor)
        for anchor in layout.anchors
        if (elsewhere or not anchor.href.startswith("#")) and (url := page.resolve(anchor.href))
    ]


def _viewed_file(url: str, href: str) -> str:
    """The document that a viewer such as PDF.js is told to show. Any other address comes back as it is."""
    found = _VIEWED_FILE.search(href)
    return (found and normalise(unquote(found[1]), url)) or url


def _links(page: HtmlPage, layout: Layout, found: list[tuple[str, Anchor]]) -> list[Link]:
    text, links = layout.text, _head_links(page)
    if len(links) + len(layout.anchors) > MAX_LINKS:
        raise Unreadable("too many links", "html")
    last = max(len(found) - 1, 1)
    for index, (url, anchor) in enumerate(found):
        words = text[anchor.start : min(anchor.end, anchor.start + _LONGEST_ANCHOR)].strip().replace("\n", " ")
        if anchor.label and anchor.label not in words:
            words = f"{words} {anchor.label}".lstrip()
        previous_end = found[index - 1][1].end if index else None
        next_start = found[index + 1][1].start if index + 1 < len(found) else None
        links.append(
            Link(
                url,
                words,
                _context(text, anchor, previous_end, next_start),
                layout.headings[anchor.heading - 1] if anchor.heading else "",
                anchor.place,
                index / last,
                anchor.kind,
                "nofollow" in anchor.rel.lower(),
                slot=anchor.slot,
            )
        )
    return links


def _context(text: str, anchor: Anchor, previous_end: int | None, next_start: int | None) -> str:
    """The words on the link's own line. If it has none, those on the lines around it that belong to no other link."""
    start, end = anchor.start, anchor.end
    reach_back, reach_on = max(0, start - CONTEXT_CHARACTERS - 1), end + CONTEXT_CHARACTERS + 1
    line_start = text.rfind("\n", reach_back, start + 1) + 1
    line_end = text.find("\n", max(start, end - 1), reach_on)
    context = words_around(text, start, end, line_start, line_end if line_end >= 0 else None)
    if len(context) > 3 or anchor.place == "navigation":
        return context
    first, last = 0, len(text)
    if previous_end is not None and start - previous_end < _LONGEST_ITEM:
        first = line_break if (line_break := text.find("\n", max(previous_end - 1, 0), start)) >= 0 else start
    if next_start is not None and next_start - end < _LONGEST_ITEM:
        last = max(end, text.rfind("\n", end, next_start + 1))
    return words_around(text, start, end, first, last)


def _head_links(page: HtmlPage) -> list[Link]:
    links = []
    if (target := page.metadata.refresh()) and (url := page.resolve(target)) and url != normalise(page.url):
        links.append(Link(url, kind="refresh"))
    canonical = page.metadata.canonical() if page.metadata.is_amp() else None
    if canonical and (url := page.resolve(canonical)) and url != normalise(page.url):
        # Like a refresh, it leads to the same content, and is followed as eagerly as this page was.
        links.append(Link(url, kind="refresh"))
    if (pdf := page.metadata.pdf()) and (url := page.resolve(pdf)):
        links.append(Link(url, page.metadata.title(), kind="frame"))
    for relations, attributes in page.metadata.links:
        kind: LinkKind
        if "alternate" in relations and (attributes.get("type") or "").partition(";")[0].strip().lower() in _FEED_TYPES:
            kind = "feed"
        elif "sitemap" in relations:
            kind = "sitemap"
        elif "next" in relations:
            kind = "page"
        else:
            continue
        if url := page.resolve(attributes["href"] or ""):
            links.append(Link(url, one_line(attributes.get("title")), place="navigation", kind=kind))
    return links
