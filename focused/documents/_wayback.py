"""Undoes what the Wayback Machine adds to a page."""

import re
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from focused.documents._addresses import normalise, origin_of
from focused.documents._metadata import Metadata
from focused.documents._nesting import check_markup
from focused.documents._strings import first_text

_HOST = r"(?:https?:)?//(?:web|wayback)\.archive\.org"
_CAPTURE = r"/web/\d{1,14}(?:[a-z]{2}_)?/"
_CAPTURE_ADDRESS = re.compile(rf"{_HOST}{_CAPTURE}(?:(https?):/*)?(.+)")
_REWRITTEN = re.compile(rf"(?:{_HOST})?{_CAPTURE}(?=https?:|//|mailto:)")
_INSERTS = (
    ("<!-- BEGIN WAYBACK TOOLBAR INSERT", "END WAYBACK TOOLBAR INSERT -->"),
    ("<!-- Start Wayback Rewrite JS Include", "End Wayback Rewrite JS Include -->"),
)
_MARKS = ("End Wayback Rewrite JS Include", "<!-- BEGIN WAYBACK TOOLBAR INSERT", "__wm.wombat(")
_MARK_CHARACTERS = 200_000
_LIVE = re.compile(r"https?://(?!(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$))")
_STATED_ORIGINAL = re.compile(
    r"""__wm\.wombat\(\s*"([^"]+)"|id="wmtbURL"[^<>]{0,200}?value="([^"]+)"|wbCurrentUrl = "([^"]+)\""""
)


def original_address(url: str) -> str | None:
    """The address that a capture's address names."""
    # Some tools fold the double slash, and the archive accepts no scheme at all.
    found = _CAPTURE_ADDRESS.match(url)
    return normalise(f"{found[1] or 'http'}://{found[2]}") if found else None


def restore(url: str, html: str) -> tuple[str, str]:
    """The original address and markup of a capture. Any other page comes back as it is."""
    original = original_address(url)
    if original is None and not _is_capture(html):
        return url, html
    # A live page that carries the marks, as a restored site does, must not pass for another site's page.
    saved = _LIVE.match(url) is None
    if original is None and saved and (stated := _STATED_ORIGINAL.search(html)):
        original = normalise(unescape(stated[stated.lastindex or 0]).replace("\\/", "/"))
    for opening, closing in _INSERTS:
        if 0 <= (start := html.find(opening)) < (end := html.find(closing, start)):
            html = html[:start] + html[end + len(closing) :]
    html = _REWRITTEN.sub("", html)
    if original is None and saved:
        original = _own_address(html)
    return original or url, html


def _is_capture(html: str) -> bool:
    start = html[:_MARK_CHARACTERS]
    return ("Wayback" in start or "WAYBACK" in start) and any(mark in start for mark in _MARKS)


def _own_address(html: str) -> str | None:
    """The canonical address, or else where the page's headline links to."""
    check_markup(html)
    tree = LexborHTMLParser(html)
    metadata = Metadata(tree)
    if stated := normalise(metadata.canonical() or "") or normalise(metadata.stated("og:url")):
        return stated
    links = ((first_text(link), link.attributes["href"] or "") for link in tree.css("a[href]"))
    permalinks = (normalise(href) for words, href in links if len(words) >= 10 and metadata.title().startswith(words))
    return next((address for address in permalinks if address and address != origin_of(address) + "/"), None)
