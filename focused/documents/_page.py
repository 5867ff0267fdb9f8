"""Parses an HTML page, once."""

import re
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from focused.documents._addresses import Resolver, normalise
from focused.documents._metadata import Metadata
from focused.documents._nesting import check_markup
from focused.documents._wayback import restore

# XHTML allows <script/>, which an HTML parser takes for the start of a script that never ends.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*)?/>")
_DATA_ADDRESS = re.compile(r'="data:[\w.+/-]{1,50};base64,')
_SMALLEST_EMBEDDED_FILE = 2000


class HtmlPage(NamedTuple):
    """A page that is within the limits, as its site served it."""

    url: str
    html: str
    tree: LexborHTMLParser
    metadata: Metadata
    base: str
    resolve: Resolver


def open_page(url: str, html: str, encoding: str) -> HtmlPage:
    url, html = restore(url, _without_embedded_files(html))
    if html.startswith("<?xml"):
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    check_markup(html)
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    if "S:" in html and '<template id="' in html:
        _place_streamed_parts(tree)
    metadata = Metadata(tree)
    base = _base(url, metadata.base)
    return HtmlPage(url, html, tree, metadata, base, Resolver(base, encoding))


def _place_streamed_parts(tree: LexborHTMLParser) -> None:
    """React sends a late part as a hidden `S:1`, and a script moves it to the template `B:1` or `P:1`."""
    places = {(node.id or "").replace("B:", "S:").replace("P:", "S:"): node for node in tree.css("template[id]")}
    for part in tree.css("div[hidden][id]"):
        if (place := places.pop(part.id or "", None)) is None:
            continue
        outer = place.parent
        while outer is not None and outer.mem_id != part.mem_id:
            outer = outer.parent
        if outer is None:
            # What stands in for the part meanwhile, such as "Loading", ends at a comment.
            while "B:" in (place.id or "") and (stand_in := place.next) and not stand_in.is_comment_node:
                stand_in.decompose(recursive=False)
            place.insert_before(part, move=True)
            part.unwrap()


def _without_embedded_files(html: str) -> str:
    """An image or a font in a `data:` address can be most of a page, and the parser would copy it."""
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


def _base(url: str, stated: str | None) -> str:
    if not stated or normalise(stated, url) is None:
        return url
    try:
        return join_url(url, stated)
    except ValueError:
        return stated
