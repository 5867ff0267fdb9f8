"""Undoes what the Wayback Machine adds to a page."""

import re
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from focused.documents._addresses import normalise, origin_of
from focused.documents._strings import first_text

_HOST, _CAPTURE = r"(?:https?:)?//(?:web|wayback)\.archive\.org", r"/web/\d{1,14}(?:[a-z]{2}_)?/"
_INSERTS = {
    "<!-- BEGIN WAYBACK TOOLBAR INSERT": "END WAYBACK TOOLBAR INSERT -->",
    "<!-- Start Wayback Rewrite JS Include": "End Wayback Rewrite JS Include -->",
}
_LIVE = r"https?://(?!(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$))"
_STATED = r"""__wm\.wombat\(\s*"([^"]+)"|id="wmtbURL"[^<>]{0,200}?value="([^"]+)"|wbCurrentUrl = "([^"]+)\""""


def original_address(url: str) -> str | None:
    """The address that a capture's address names. Some tools fold its double slash, and it may have no scheme."""
    found = re.match(rf"{_HOST}{_CAPTURE}(?:(https?):/*)?(.+)", url) if "archive.org" in url else None
    return normalise(f"{found[1] or 'http'}://{found[2]}") if found else None


def is_capture(url: str, html: str) -> bool:
    return bool(original_address(url)) or any(html.find(end, 0, 200_000) >= 0 for end in _INSERTS.values())


def as_served(html: str) -> str:
    """A capture's markup without the toolbar, and with its original links."""
    for opening, closing in _INSERTS.items():
        if 0 <= (start := html.find(opening)) < (end := html.find(closing, start)):
            html = html[:start] + html[end + len(closing) :]
    return re.sub(rf"(?:{_HOST})?{_CAPTURE}(?=https?:|//|mailto:)", "", html)


def captured_address(url: str, capture: str, tree: LexborHTMLParser, title: str) -> str | None:
    """By the capture's address, the toolbar, the canonical address, or else where the page's headline links to."""
    # A live page that carries the marks, as a restored site does, must not pass for another site's page.
    if re.match(_LIVE, url) or original_address(url):
        return original_address(url)
    stated = [unescape(it[it.lastindex or 0]).replace("\\/", "/") for it in re.finditer(_STATED, capture)]
    stated += [it.attrs.sget("href") for it in tree.css("link[rel~=canonical i]")]
    stated += [it.attrs.sget("content") for it in tree.css("meta[property='og:url']")]
    titled = (it for it in tree.css("a[href]") if len(words := first_text(it)) >= 10 and title.startswith(words))
    permalinks = (normalise(it.attrs.sget("href")) for it in titled)
    pages = (it for it in permalinks if it and it != origin_of(it) + "/")
    return next(filter(None, map(normalise, stated)), None) or next(pages, None)
