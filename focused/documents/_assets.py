"""The images, style sheets and fonts that a page needs for replay from the archive."""

import re
from collections.abc import Iterator

from focused.documents._addresses import Resolver
from focused.documents._encodings import decode
from focused.documents._limits import MAX_HTML_BYTES, MAX_LINKS
from focused.documents._page import HtmlPage
from focused.documents._parse import html_page
from focused.documents._sniffing import media_type

_STRING = r""""([^"\n]{0,4096}+)"|'([^'\n]{0,4096}+)'"""
_CSS_ADDRESS = re.compile(
    rf"/\*.*?(?:\*/|\Z)|url\(\s*+(?:{_STRING}|((?:[^\s()\\]|\\.){{1,4096}}+))\s*+\)|@import\s*+(?:{_STRING})",
    re.I | re.S,
)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))")
# One candidate of a `srcset`. A comma inside its address does not end it.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)")
_RELATIONS = frozenset({"stylesheet", "icon"})


def assets(url: str, body: bytes, content_type: str | None = None) -> list[str]:
    """The images and style sheets of a page, or the imports, images and fonts of a style sheet. Once each, in order."""
    declared = media_type(content_type)
    if declared == "text/css" or (declared != "text/html" and url.partition("?")[0].lower().endswith(".css")):
        resolve, found = Resolver(url), _in_css(decode(body[:MAX_HTML_BYTES], content_type)[0])
    elif page := html_page(url, body, content_type):
        resolve, found = page.resolve, _in_page(page)
    else:
        return []
    addresses: dict[str, None] = {}
    for href in found:
        if href and href.strip() and not href.startswith("#") and (address := resolve(href)):
            addresses[address] = None
            if len(addresses) == MAX_LINKS:
                break
    return list(addresses)


def _in_page(page: HtmlPage) -> Iterator[str | None]:
    yield from (link["href"] for relations, link in page.metadata.links if not _RELATIONS.isdisjoint(relations))
    for node in page.tree.css("img, picture source, input[type=image], video, style, [style], [background]"):
        attributes = node.attributes
        if node.tag in ("img", "source", "input"):
            yield attributes.get("src")
            yield attributes.get("data-src")
            yield from (
                found.rstrip(",") for found in _CANDIDATE.findall((attributes.get("srcset") or "").rstrip(", \t\n\r\f"))
            )
        yield attributes.get("poster") or attributes.get("background")
        yield from _in_css(node.text() if node.tag == "style" else attributes.get("style") or "")


def _in_css(css: str) -> Iterator[str | None]:
    for found in _CSS_ADDRESS.finditer(css):
        if found.lastindex:
            yield _CSS_ESCAPE.sub(
                lambda escape: escape[2] or chr(min(int(escape[1], 16), 0x10FFFF)), found[found.lastindex]
            )
