"""Sitemaps and sitemap indexes, as XML or as a list of addresses. An OpenSearch description is read as one."""

import re

from focused.documents._addresses import normalise
from focused.documents._dates import iso_moment
from focused.documents._limits import MAX_SITEMAP_ELEMENTS, MAX_SITEMAP_ENTRIES
from focused.documents._model import Document, Link, Unreadable, positioned
from focused.documents._search import opensearch_template
from focused.documents._strings import one_line
from focused.documents._xml import Element, elements, namespace

_FIELDS = frozenset({"loc", "lastmod", "title", "keywords", "caption", "description", "publication_date"})
_ADDRESS_LIST = re.compile(r"(?:\s*+https?://\S++[ \t]*+(?:[\r\n]|\Z))++\s*+", re.I)


def read_sitemap(url: str, xml: str) -> Document:
    links: list[Link] = []
    fields: dict[str, str] = {}
    entries, search = 0, None
    complete = False
    for name, element, depth in elements(xml, "sitemap", MAX_SITEMAP_ELEMENTS):
        if depth == 0:
            complete = True
            break
        if depth == 1 and name in ("url", "sitemap"):
            if (entries := entries + 1) > MAX_SITEMAP_ENTRIES:
                raise Unreadable("too many sitemap entries", "sitemap")
            search = search or opensearch_template(element)
            href = (fields.get("loc") or element.text or "").strip()
            if href and (target := normalise(href, url)):
                links.append(_link(target, fields, is_sitemap=name == "sitemap"))
            fields = {}
        elif name in _FIELDS and element.text and (depth == 2 or name != "loc"):  # A deeper <loc> is an image's.
            fields.setdefault(f"{_extension(element)}{name}", element.text)
        element.getparent().remove(element)
    if not links and not complete:
        raise Unreadable("malformed sitemap", "sitemap")
    return Document(url, "sitemap", links=positioned(links), search=search)


def _extension(element: Element) -> str:
    """The prefix "image:" or "video:" for a field that describes an image or a video, and not the page."""
    found = re.search(r"image|video", namespace(element))
    return f"{found[0]}:" if found else ""


def _link(url: str, fields: dict[str, str], is_sitemap: bool) -> Link:
    """What the entry says of the page comes first, then what it says of a video or an image on it."""

    def first(*names: str) -> str | None:
        found = (fields.get(extension + name) for extension in ("", "video:", "image:") for name in names)
        return next(filter(None, found), None)

    return Link(
        url,
        one_line(first("title")),
        one_line(first("keywords", "description", "caption")),
        place="index",
        kind="sitemap" if is_sitemap else "page",
        modified=iso_moment(first("lastmod", "publication_date")),
    )


def is_address_list(text: str) -> bool:
    return _ADDRESS_LIST.fullmatch(text) is not None


def read_address_list(url: str, text: str) -> Document:
    addresses = text.split(maxsplit=MAX_SITEMAP_ENTRIES)
    if len(addresses) > MAX_SITEMAP_ENTRIES:
        raise Unreadable("too many sitemap entries", "sitemap")
    links = [Link(target, place="index") for target in map(normalise, addresses) if target]
    return Document(url, "sitemap", links=positioned(links))
