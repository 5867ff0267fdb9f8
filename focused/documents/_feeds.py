"""Indexes of other pages: RSS, Atom and JSON feeds, and sitemaps. An OpenSearch description is read as a sitemap."""

import json
from collections.abc import Iterator
from html import escape
from typing import Any

from focused.documents._addresses import normalise
from focused.documents._dates import iso_day
from focused.documents._language import detect_language
from focused.documents._limits import MAX_ELEMENTS, MAX_LINKS, MAX_SITEMAP_ELEMENTS, MAX_SITEMAP_ENTRIES
from focused.documents._model import Document, Link, Unreadable, positioned
from focused.documents._search import opensearch_template
from focused.documents._strings import without_tags
from focused.documents._structured import listed
from focused.documents._xml import Element, elements, local_name, namespace

_Fields = dict[str, str]
_Entry = tuple[_Fields, list[str | None]]  # Its fields, with their text as HTML, and the addresses of its links.

_XML = "{http://www.w3.org/XML/1998/namespace}"
_SUMMARIES = ("summary", "description", "subtitle", "encoded", "content", "content_text", "content_html")
_PLAIN_IN_JSON = ("title", "summary", "description", "content_text")
_DATES = ("lastbuilddate", "updated", "modified", "pubdate", "published", "issued", "date")


def read_feed(url: str, source: str) -> Document:
    """A link for each entry, with its title as the anchor and its summary as the context."""
    about, links = _Fields(), list[Link]()
    for fields, targets in (_json_entries if source.lstrip().startswith("{") else _xml_entries)(url, source, about):
        words = _first(fields, "title"), _first(fields, *_SUMMARIES), _first(about, "title")
        links += [Link(it, *words, "index") for it in dict.fromkeys(targets) if it]
        if len(links) > MAX_LINKS:
            raise Unreadable("too many links", "feed")
    title = _first(about, "title")
    lines = [title, _first(about, *_SUMMARIES), *(line for link in links for line in (link.anchor, link.context))]
    if following := about.get("next_url") and normalise(about["next_url"], url):
        links.append(Link(following, title, place="index", kind="feed"))
    text, day = "\n".join(filter(None, lines)), iso_day(*map(about.get, _DATES))
    language = detect_language(text, about.get("language"))
    return Document(url, "feed", title, text, language, day, links=positioned(links))


def _first(fields: _Fields, *names: str) -> str:
    """Without its tags. What an extension says, as of a video on the page, serves only for want of the page's own."""
    found = (fields[key] for kind in ("", "video:", "image:", ":") for name in names if (key := kind + name) in fields)
    return next(filter(None, map(without_tags, found)), "")


def _json_entries(url: str, source: str, about: _Fields) -> Iterator[_Entry]:
    if source.count("{") + source.count("[") > MAX_ELEMENTS:
        raise Unreadable("too many elements", "feed")
    try:
        feed = json.loads(source, strict=False)
    except (ValueError, RecursionError):
        raise Unreadable("malformed feed", "feed") from None
    about |= _json_fields(feed)
    for item in (it for it in listed(feed.get("items")) if isinstance(it, dict)):
        fields, files = _json_fields(item), map(_json_fields, listed(item.get("attachments")))
        hrefs = [fields.get("url") or normalise(fields.get("id", "")), fields.get("external_url")]
        hrefs += [it.get("url") for it in files if it.get("mime_type") == "application/pdf"]
        yield fields, [normalise(href, url) for href in hrefs if href]


def _json_fields(value: Any) -> _Fields:
    fields = {name: it for name, it in value.items() if isinstance(it, str)} if isinstance(value, dict) else {}
    return fields | {name: escape(fields[name]) for name in _PLAIN_IN_JSON if name in fields}


def _xml_entries(url: str, xml: str, about: _Fields) -> Iterator[_Entry]:
    """Fills `about` with the feed's own fields."""
    is_feed = False
    for name, element, depth in elements(xml, "feed", MAX_ELEMENTS):
        if name in ("item", "entry"):
            yield (entry := _xml_entry(element, url))
            is_feed = is_feed or any(entry[1])
            element.clear()
        elif depth == 0:  # A feed may be empty, as that of a search without results is.
            is_feed = is_feed or name != "rdf" or "title" in about
            about.setdefault("language", element.get(f"{_XML}lang", ""))
        elif local_name(element.getparent()) in ("channel", "feed"):
            _note(about, element)
            if name == "link" and element.get("rel") == "next":
                about["next_url"] = _resolved(element, element.get("href", ""), url) or ""
    if not is_feed:
        raise Unreadable("malformed feed", "feed")


def _note(fields: _Fields, element: Element) -> str:
    """Adds the element as a field, and returns its text. <media:title> in an <item> is an extension."""
    name, text = local_name(element), "".join(element.itertext()).strip()
    is_extension = name in ("title", *_SUMMARIES) and namespace(element) != namespace(element.getparent())
    if text:
        fields.setdefault(":" * is_extension + name, text)
    return text


def _xml_entry(entry: Element, url: str) -> _Entry:
    fields, pages, permalinks, documents = _Fields(), [], [], []
    for child in entry:
        name, text = local_name(child), _note(fields, child)
        if name == "link" and child.get("rel", "alternate") == "alternate":
            pages.append(_resolved(child, child.get("href") or text, url))
        elif name in ("link", "enclosure") and child.get("type") == "application/pdf":
            documents.append(_resolved(child, child.get("href") or child.get("url", ""), url))
        elif name in ("guid", "id") and child.get("isPermaLink", "").lower() != "false":
            permalinks.append(normalise(text))
    # FeedBurner puts its own redirect in <link>, and the page in <origLink>.
    return fields, [next(filter(None, [normalise(fields.get("origlink", "")), *pages, *permalinks]), None), *documents]


def _resolved(element: Element, href: str, url: str) -> str | None:
    """lxml's own `base` would lose an xml:base that is not ASCII."""
    for base in filter(None, [it.get(f"{_XML}base") for it in [element, *element.iterancestors()][::-1]]):
        url = normalise(base, url) or url
    return normalise(href, url) if href else None


def read_sitemap(url: str, source: str) -> Document:
    """As XML, or as a list of addresses."""
    document, links, is_list = Document(url, "sitemap"), [], source[:1000].lstrip().lower().startswith("http")
    entries = ({"loc": it} for it in source.split(None, MAX_SITEMAP_ENTRIES)) if is_list else _urls(source, document)
    for count, fields in enumerate(entries, 1):
        if count > MAX_SITEMAP_ENTRIES:
            raise Unreadable("too many sitemap entries", "sitemap")
        if (href := fields["loc"].strip()) and (target := normalise(href, url)):
            words = _first(fields, "title"), _first(fields, "keywords", "description", "caption")
            links.append(Link(target, *words, place="index", kind="sitemap" if "sitemap" in fields else "page"))
    document.links = positioned(links)
    return document


def _urls(xml: str, document: Document) -> Iterator[_Fields]:
    """The fields of each entry. Those that describe an image or a video, and not the page, have that as a prefix."""
    fields, is_sitemap = _Fields(), False
    for name, element, depth in elements(xml, "sitemap", MAX_SITEMAP_ELEMENTS):
        if depth == 0:
            return
        if depth == 1 and name in ("url", "sitemap"):
            document.search = document.search or opensearch_template(element)
            yield {"loc": element.text or ""} | fields | {name: ""}
            fields, is_sitemap = {}, True
        elif element.text and (depth == 2 or name != "loc"):  # A deeper <loc> is an image's.
            prefix = next((f"{it}:" for it in ("image", "video") if it in namespace(element)), "")
            fields.setdefault(prefix + name, element.text)
        element.getparent().remove(element)
    if not is_sitemap:
        raise Unreadable("malformed sitemap", "sitemap")
