"""A streaming XML parser for feeds and sitemaps. It tolerates their usual mistakes and expands no entities."""

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import Any

from lxml import etree

from focused.documents._limits import MAX_XML_NESTING, MAX_XML_REFERENCES
from focused.documents._model import DocumentKind, Unreadable

Element = Any
SAFELY = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}

# The XML is repaired in pieces that split no reference and no CDATA section, so that the whole is never copied.
_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_PIECE = re.compile(rf"(?s)(?:[^<]++|{_CDATA}|<){{1,200}}+")
_CDATA_OR_AMPERSAND = rf"(?s)({_CDATA})|&(?!(?:amp|lt|gt|quot|apos);)(?:#?\w{{1,32}};)?"
_FED_AT_ONCE = 2**16  # libxml2 gives up when 10 MB wait in its buffer.
_FORBIDDEN = bytes([*range(9), 11, 12, *range(14, 32)])


def elements(xml: str, kind: DocumentKind, limit: int) -> Iterator[tuple[str, Element, int]]:
    """Each element as it ends, with its lower-case local name and its depth. The root comes last, if it ends."""
    if not (root := re.search(r"(?i)<(?:[\w.-]+:)?(?:rss|feed|rdf|urlset|sitemapindex|opensearch\w+)[\s>/]", xml)):
        raise Unreadable(f"malformed {kind}", kind)
    if re.search(r"<!ENTITY\s+[^%\s]", xml[: root.start()]):
        raise Unreadable("declares XML entities", kind)
    if xml.count("<") - xml.count("</") > limit:
        raise Unreadable("too many elements", kind)
    if xml.count("&") > MAX_XML_REFERENCES:
        raise Unreadable("too many character references", kind)
    parser, depth = etree.XMLPullParser(("start", "end"), recover=True, **SAFELY), 0
    # Starting at the root keeps any document type from the parser.
    for piece in _PIECE.finditer(xml, root.start()):
        repaired = re.sub(_CDATA_OR_AMPERSAND, lambda found: found[1] or escape(unescape(found[0])), piece[0])
        data = repaired.encode(errors="ignore").translate(None, _FORBIDDEN)
        try:
            for start in range(0, len(data), _FED_AT_ONCE):
                parser.feed(data[start : start + _FED_AT_ONCE])
        except etree.XMLSyntaxError:
            return
        for event, element in parser.read_events():
            if (depth := depth + (1 if event == "start" else -1)) > MAX_XML_NESTING:
                raise Unreadable("nested too deeply", kind)
            if event == "end":
                yield local_name(element), element, depth


def namespace(element: Element) -> str:
    """The namespace, or the prefix if the document never declares it."""
    return str(element.tag)[: -len(local_name(element))]


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()
