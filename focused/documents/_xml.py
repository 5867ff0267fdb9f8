"""A streaming XML parser for feeds and sitemaps. It tolerates their usual mistakes and expands no entities."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any

from lxml import etree

from focused.documents._limits import MAX_XML_NESTING, MAX_XML_REFERENCES
from focused.documents._model import DocumentKind, Unreadable

Element = Any

_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:rss|feed|rdf|urlset|sitemapindex|opensearchdescription)[\s>/]", re.I)
_GENERAL_ENTITY = re.compile(r"<!ENTITY\s+[^%\s]")
_CDATA_OR_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w{1,32};)?", re.S
)
_FORBIDDEN = bytes([*range(9), 11, 12, *range(14, 32)])
_CHUNK_CHARACTERS = 65536


def _repaired(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    if characters := html5.get(match[1] or ""):
        return "".join(f"&#{ord(character)};" for character in characters)
    return "&amp;" + (match[1] or "")


def elements(xml: str, kind: DocumentKind, limit: int) -> Iterator[tuple[str, Element, int]]:
    """Each element as it ends, with its lower-case local name and its depth. The root comes last, if it ends."""
    root = _ROOT.search(xml)
    if root is None:
        raise Unreadable(f"malformed {kind}", kind)
    if _GENERAL_ENTITY.search(xml, 0, root.start()):
        raise Unreadable("declares XML entities", kind)
    if xml.count("<") - xml.count("</") > limit:
        raise Unreadable("too many elements", kind)
    if xml.count("&") > MAX_XML_REFERENCES:
        raise Unreadable("too many character references", kind)
    parser = etree.XMLPullParser(
        ("start", "end"), recover=True, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    depth = 0
    # Starting at the root keeps any document type from the parser.
    for chunk in _chunks(xml, root.start()):
        try:
            parser.feed(_CDATA_OR_AMPERSAND.sub(_repaired, chunk).encode(errors="ignore").translate(None, _FORBIDDEN))
        except etree.XMLSyntaxError:
            return
        for event, element in parser.read_events():
            if event == "end":
                depth -= 1
                yield local_name(element), element, depth
            elif (depth := depth + 1) > MAX_XML_NESTING:
                raise Unreadable("nested too deeply", kind)


def _chunks(xml: str, start: int) -> Iterator[str]:
    """Pieces that split no reference and no CDATA section, so that each can be repaired without copying the whole."""
    while start < len(xml):
        end = xml.find("<", start + _CHUNK_CHARACTERS)
        if end >= 0 and xml.rfind("<![CDATA[", start, end) > xml.rfind("]]>", start, end):
            closing = xml.find("]]>", end)
            end = closing + len("]]>") if closing >= 0 else -1
        end = len(xml) if end < 0 else end
        yield xml[start:end]
        start = end


def namespace(element: Element) -> str:
    """The namespace, or the prefix if the document never declares it."""
    return str(element.tag)[: -len(local_name(element))]


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()
