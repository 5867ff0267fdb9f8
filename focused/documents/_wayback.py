"""Undoes what the Wayback Machine adds to a page."""

import re
from html import unescape

from focused.documents._addresses import normalise, origin_of

_HOST = r"(?:https?:)?//(?:web|wayback)\.archive\.org"
_CAPTURE = r"/web/\d{1,14}(?:[a-z]{2}_)?/"
_CAPTURE_ADDRESS = re.compile(rf"{_HOST}{_CAPTURE}(.+)")
_REWRITTEN = re.compile(rf"(?:{_HOST})?{_CAPTURE}(?=https?:|//|mailto:)")
_INSERTS = (
    ("<!-- BEGIN WAYBACK TOOLBAR INSERT", "END WAYBACK TOOLBAR INSERT -->"),
    ("<!-- Start Wayback Rewrite JS Include", "End Wayback Rewrite JS Include -->"),
)
_MARKS = ("End Wayback Rewrite JS Include", "<!-- BEGIN WAYBACK TOOLBAR INSERT", "__wm.wombat(")
_MARK_CHARACTERS = 200_000
_LIVE = re.compile(r"https?://(?!(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$))")
_TITLE = re.compile(r"<title>([^<]{1,500})", re.I)
_TEXT_LINK = re.compile(r"""<a\s[^<>]{0,500}?href=["']([^"'<>]{1,2000})["'][^<>]{0,500}>([^<]{10,300})</a>""", re.I)
_STATED_ORIGINAL = re.compile(
    r"""__wm\.wombat\(\s*"([^"]+)"|id="wmtbURL"[^<>]{0,200}?value="([^"]+)"|wbCurrentUrl = "([^"]+)\""""
)
_OWN_ADDRESS = re.compile(r"""<(?:link|meta)\s[^<>]{0,2000}?["'](?:canonical|og:url)["'][^<>]{0,2000}>""", re.I)
_ADDRESS_ATTRIBUTE = re.compile(r"""(?:href|content)=["']([^"']+)""", re.I)


def original_address(url: str) -> str | None:
    """The address that a capture's address names."""
    if not (found := _CAPTURE_ADDRESS.match(url)):
        return None
    # Some tools fold the double slash, and the archive accepts no scheme at all.
    scheme, rest = re.findall(r"^(?:(https?):/*)?(.*)", found[1])[0]
    return normalise(f"{scheme or 'http'}://{rest}")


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
    for tag in _OWN_ADDRESS.findall(html):
        if (found := _ADDRESS_ATTRIBUTE.search(tag)) and (address := normalise(unescape(found[1]))):
            return address
    title = found[1].strip() if (found := _TITLE.search(html)) else ""
    permalinks = (
        normalise(unescape(href))
        for href, words in _TEXT_LINK.findall(html)
        if words.strip() and title.startswith(words.strip())
    )
    return next((address for address in permalinks if address and address != origin_of(address) + "/"), None)
