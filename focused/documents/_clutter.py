"""Removes from a page's tree what stands in or around an article without being part of it."""

import re
from functools import cache

from selectolax.lexbor import LexborNode

_NEVER_TEXT = ["script", "style", "svg", "template", "select", "button", "iframe"]
# A heading's or a section's id is often made from its words.
_KEPT_TAGS = frozenset({"body", "a", "h2", "h3", "h4", "section"})
_BESIDE_THE_TEXT = (
    'figcaption, nav, aside, footer, [hidden], [aria-hidden="true"], [style*="display:none"], [style*="display: none"]'
)
_CLUTTER_NAME = re.compile(
    r"caption|credit|byline|dateline|timestamp|related|recommend|newsletter|subscri|signup|promo|advert|sponsor"
    r"|shar(?:e|ing)|breadcrumb|cookie|consent|disclaimer|copyright|read-?more|tooltip|popup|modal|screen-reader"
    r"|sr-only|visually-?hidden|author|comments?(?![a-z])|(?<![a-z])(?:tags|ads?|meta|date|bio|cta)(?![a-z])"
)
# "comment-12" is clutter; a wrapper's "tag-sharing" or "category-advertising" only names the article's subjects.
_SUBJECT_NAME = re.compile(r"(?<!\S)(?:tag|category)-\S+")
_LARGEST_CLUTTER_SHARE = 0.25
_LINK_LINE_SHARE = 0.8


def remove_clutter(body: LexborNode, article_characters: int) -> None:
    """Nothing that holds much of the article is removed, whatever it is called."""
    body.strip_tags(_NEVER_TEXT)
    limit = _LARGEST_CLUTTER_SHARE * article_characters
    # Highlighted code has classes such as "comment" and "meta".
    code = {node.mem_id for node in body.css("pre *, code *")}
    is_clutter = cache(_names_clutter)
    suspects = [node for node in body.css("[class], [id]") if is_clutter(_name(node)) and node.mem_id not in code]
    for node in [*body.css(_BESIDE_THE_TEXT), *suspects]:
        if node.tag not in _KEPT_TAGS and _length(node) < limit:
            node.decompose(recursive=False)
    for node in [node for node in body.css("p, li, h2, h3, h4, h5, h6") if _is_link_line(node)]:
        if _length(node) < limit:
            node.decompose(recursive=False)


def _name(node: LexborNode) -> str:
    attributes = node.attributes
    return f"{attributes.get('class')} {attributes.get('id')}".lower()


def _names_clutter(name: str) -> bool:
    return _CLUTTER_NAME.search(name) is not None and _CLUTTER_NAME.search(_SUBJECT_NAME.sub("", name)) is not None


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _is_link_line(node: LexborNode) -> bool:
    links = node.css("a[href]")
    return bool(links) and sum(map(_length, links)) > _LINK_LINE_SHARE * _length(node)
