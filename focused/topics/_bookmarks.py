"""The addresses in browsers' bookmark exports and feed readers' OPML."""

import re
from html import unescape
from html.parser import HTMLParser

from focused.topics._addresses import SCHEME


def is_markup(text: str) -> bool:
    return bool(re.match(r"\s*<(!doctype|!--|\?xml|(html|head|body|meta|dl|dt|ul|p|a|opml)[\s>])", text, re.IGNORECASE))


def bookmarks(text: str) -> list[tuple[int, str]]:
    """Each web address with its line. Bookmarklets and the browser's own pages are no mistake, and are left out."""
    parser = _Bookmarks()
    parser.feed(text)
    parser.close()
    return parser.found


class _Bookmarks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[int, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in ("a", "outline"):
            return
        # Firefox leaves "&" bare, and the parser's own values would turn "&copy=1" into "©=1".
        match = re.search(
            r"""\s(?:href|xmlurl)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", self.get_starttag_text() or "", re.I
        )
        address = re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), match[1].strip("\"'").strip()) if match else ""
        if SCHEME.match(address):
            self.found.append((self.getpos()[0], address))
