"""The images, style sheets and fonts that a page needs for replay from the archive."""

import re
from collections.abc import Iterator

from focused.documents._addresses import Resolver
from focused.documents._limits import MAX_HTML_BYTES, MAX_LINKS
from focused.documents._page import HtmlPage, html_page
from focused.documents._sniffing import decode, media_type

_STRING = r""""([^"\n]{0,4096}+)"|'([^'\n]{0,4096}+)'"""
_URL = rf"(?is)/\*.*?(?:\*/|\Z)|url\(\s*+(?:{_STRING}|((?:[^\s()\\]|\\.){{1,4096}}+))\s*+\)|@import\s*+(?:{_STRING})"
_ESCAPE = r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))"
_CANDIDATE = r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)"  # Of a `srcset`. A comma inside its address does not end it.


def assets(url: str, body: bytes, content_type: str | None = None) -> list[str]:
    """The images and style sheets of a page, or the imports, images and fonts of a style sheet. Once each, in order."""
    declared = media_type(content_type)
    if declared == "text/css" or (declared != "text/html" and url.partition("?")[0].lower().endswith(".css")):
        resolve, found = Resolver(url), _in_css(decode(body[:MAX_HTML_BYTES], content_type)[0])
    elif page := html_page(url, body, content_type):
        resolve, found = page.resolve, _in_page(page)
    else:
        return []
    addresses = (resolve(href) for href in found if href and href.strip() and not href.startswith("#"))
    return list(dict.fromkeys(filter(None, addresses)))[:MAX_LINKS]


def _in_page(page: HtmlPage) -> Iterator[str | None]:
    yield from (link["href"] for relations, link in page.links if "stylesheet" in relations or "icon" in relations)
    for node in page.tree.css("img, picture source, input[type=image], video, style, [style], [background]"):
        stated = node.attrs.sget
        if node.tag in ("img", "source", "input"):
            candidates = re.findall(_CANDIDATE, stated("srcset").rstrip(", \t\n\r\f"))
            yield from (stated("src"), stated("data-src"), *(it.rstrip(",") for it in candidates))
        yield stated("poster") or stated("background")
        yield from _in_css(node.text() if node.tag == "style" else stated("style"))


def _in_css(css: str) -> Iterator[str | None]:
    for found in re.finditer(_URL, css):
        if found.lastindex:
            yield re.sub(_ESCAPE, lambda it: it[2] or chr(min(int(it[1], 16), 0x10FFFF)), found[found.lastindex])
