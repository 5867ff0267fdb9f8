"""The addresses in browsers' bookmark exports and feed readers' OPML."""

import re
from html.parser import HTMLParser

from focused.topics._addresses import SCHEME


def is_markup(text: str) -> bool:
    return bool(re.match(r"\s*<(!doctype|!--|\?xml|(html|head|body|meta|dl|dt|ul|p|a|opml)[\s>])", text, re.IGNORECASE))


def bookmarks(text: str) -> list[tuple[int, str]]:
    """Each web address with its line. Bookmarklets and the browser's own pages are no mistake, and are left out."""
    parser = _Bookmarks()
    # Firefox leaves "&" bare, and the parser would turn "&copy=1" into "©=1".
    parser.feed(re.sub(r"&(?!#?\w+;)", "&amp;", text))
    parser.close()
    return parser.found


class _Bookmarks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[int, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        address = next((value.strip() for name, value in attrs if value and name in ("href", "xmlurl")), "")
        if tag in ("a", "outline") and SCHEME.match(address):
            self.found.append((self.getpos()[0], address))
