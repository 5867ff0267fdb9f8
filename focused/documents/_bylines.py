"""The author and date that a page shows its readers, for pages that state none in their metadata."""

import re

from selectolax.lexbor import LexborNode

from focused.documents._dates import iso_day
from focused.documents._strings import one_line

_AUTHORS = (
    '[itemprop~="author"] [itemprop="name"]',
    '[rel~="author"], [itemprop~="author"]',
    ".author-name, .byline-name, .byline__name, .p-author, .author .fn",
    ".byline, .author, .post-author",
)
_DATES = "time, .published, .entry-date, .post-date, .article-date, .pubdate, .publish-date, .dateline, .byline"
_ELSEWHERE = re.compile(r"comment|related|sidebar|widget|footer|updated|modified|event", re.I)
_NAME = re.compile(r"(?:(?:written |posted )?by:? )?([^\d|,:@/]{3,60}?)(?: on .*| \w+day,.*| ?[|,].*)?", re.I)
_MOST_CANDIDATES = 20
_ANCESTORS_READ = 4


def shown_author(body: LexborNode) -> str | None:
    for selector in _AUTHORS:
        found = (_NAME.fullmatch(one_line(node.text(separator=" "))) for node in _own(body, selector))
        names = {match[1] for match in found if match and match[1][0].isupper() and match[1].count(" ") < 5}
        if names:
            return _only(names)
    return None


def shown_date(body: LexborNode) -> str | None:
    days = (
        iso_day(node.attributes.get("datetime") or one_line(node.text(separator=" "))) for node in _own(body, _DATES)
    )
    return _only({day for day in days if day})


def _only(values: set[str]) -> str | None:
    """Several values belong to the items of a list, not to the page."""
    return values.pop() if len(values) == 1 else None


def _own(body: LexborNode, selector: str) -> list[LexborNode]:
    return [node for node in body.css(selector)[:_MOST_CANDIDATES] if not _is_elsewhere(node)]


def _is_elsewhere(node: LexborNode) -> bool:
    for _ in range(_ANCESTORS_READ):
        if node.tag in ("aside", "nav") or _ELSEWHERE.search(f"{node.attributes.get('class')} {node.id}"):
            return True
        if node.tag == "article" or node.parent is None or node.parent.tag == "body":
            break
        node = node.parent
    return False
