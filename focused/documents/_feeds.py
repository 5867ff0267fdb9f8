"""RSS, Atom and JSON feeds."""

import json
import re
from contextlib import suppress
from typing import Any

from ada_url import join_url

from focused.documents._addresses import normalise
from focused.documents._dates import iso_day, iso_moment
from focused.documents._language import detect_language
from focused.documents._limits import MAX_ELEMENTS, MAX_LINKS
from focused.documents._model import Document, Link, Unreadable, positioned
from focused.documents._strings import one_line, without_tags
from focused.documents._xml import Element, elements, local_name, namespace

_XML = "{http://www.w3.org/XML/1998/namespace}"
_SUMMARIES = ("summary", "description", "encoded", "content")
_DATES = ("updated", "modified", "pubdate", "published", "issued", "date")
_JSON_FEED_VERSION = re.compile(r'"version"\s*:\s*"https?:\\?/\\?/(?:www\.)?jsonfeed\.org\\?/version')


def is_json_feed(text: str) -> bool:
    # The version may come last, as some generators sort their keys.
    return text[:100].lstrip().startswith("{") and bool(_JSON_FEED_VERSION.search(text))


def read_feed(url: str, source: str) -> Document:
    """A link for each entry, with its title as the anchor and its summary as the context."""
    about, links = _read_json(url, source) if is_json_feed(source) else _read_xml(url, source)
    title = about.get("title", "")
    lines = [title, without_tags(about.get("description") or about.get("subtitle", ""))]
    text = "\n".join(filter(None, [*lines, *(line for link in links for line in (link.anchor, link.context))]))
    if about.get("next"):
        links.append(Link(about["next"], title, place="index", kind="feed"))
    published = next(filter(None, (iso_day(about.get(name)) for name in ("lastbuilddate", *_DATES))), None)
    return Document(
        url, "feed", title, text, detect_language(text, about.get("language")), published, links=positioned(links)
    )


def _read_json(url: str, source: str) -> tuple[dict[str, str], list[Link]]:
    """The feed's own fields, under RSS's names, and its entries' links."""
    if source.count("{") + source.count("[") > MAX_ELEMENTS:
        raise Unreadable("too many elements", "feed")
    try:
        feed = json.loads(source, strict=False)
    except (ValueError, RecursionError):
        raise Unreadable("malformed feed", "feed") from None
    about = {name: one_line(_string(feed, name)) for name in ("title", "description", "language")}
    about["next"] = _address(feed, "next_url", url) or ""
    links: list[Link] = []
    for item in _objects(feed, "items"):
        page = _address(item, "url", url) or normalise(_string(item, "id"))
        pdfs = [each for each in _objects(item, "attachments") if each.get("mime_type") == "application/pdf"]
        targets = [page, _address(item, "external_url", url), *(_address(pdf, "url", url) for pdf in pdfs)]
        anchor = one_line(_string(item, "title"))
        summary = one_line(_string(item, "summary", "content_text")) or without_tags(_string(item, "content_html"))
        modified = iso_moment(_string(item, "date_modified", "date_published"))
        for target in dict.fromkeys(filter(None, targets)):
            links.append(Link(target, anchor, summary, about["title"], "index", modified=modified))
        if len(links) > MAX_LINKS:
            raise Unreadable("too many links", "feed")
    return about, links


def _string(fields: dict[str, Any], *names: str) -> str:
    return next((value for value in map(fields.get, names) if value and isinstance(value, str)), "")


def _address(fields: dict[str, Any], name: str, base: str) -> str | None:
    return normalise(href, base) if (href := _string(fields, name)) else None


def _objects(fields: dict[str, Any], name: str) -> list[dict[str, Any]]:
    value = fields.get(name)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _read_xml(url: str, xml: str) -> tuple[dict[str, str], list[Link]]:
    links: list[Link] = []
    about: dict[str, str] = {}
    complete = False
    for name, element, depth in elements(xml, "feed", MAX_ELEMENTS):
        if name in ("item", "entry"):
            links.extend(_entry_links(element, url, without_tags(about.get("title", ""))))
            element.clear()
            if len(links) > MAX_LINKS:
                raise Unreadable("too many links", "feed")
        elif depth == 0:
            # A feed may be empty, as that of a search without results is.
            complete = name != "rdf" or "title" in about
            about.setdefault("language", element.get(f"{_XML}lang", ""))
        elif local_name(element.getparent()) in ("channel", "feed"):
            if name == "link" and element.get("rel") == "next":
                about["next"] = _resolved(element, element.get("href", ""), url) or ""
            if name not in about or (element.text and not _is_extension(element)):
                about[name] = element.text or ""
    if not links and not complete:
        raise Unreadable("malformed feed", "feed")
    return about | {"title": without_tags(about.get("title", ""))}, links


def _is_extension(element: Element) -> bool:
    """Whether it is from another vocabulary than its parent, as <media:title> is in an <item>."""
    return namespace(element) != namespace(element.getparent())


def _entry_links(entry: Element, url: str, heading: str) -> list[Link]:
    own: dict[str, str] = {}
    extensions: dict[str, str] = {}
    pages: list[str | None] = []
    permalinks: list[str | None] = []
    documents: list[str | None] = []
    for child in entry:
        name, text = local_name(child), "".join(child.itertext()).strip()
        if text:
            (extensions if _is_extension(child) else own).setdefault(name, text)
        if name == "link" and child.get("rel", "alternate") == "alternate":
            pages.append(_resolved(child, child.get("href") or text, url))
        elif name in ("link", "enclosure") and child.get("type") == "application/pdf":
            documents.append(_resolved(child, child.get("href") or child.get("url", ""), url))
        elif name in ("guid", "id") and child.get("isPermaLink", "").lower() != "false":
            permalinks.append(normalise(text))
    fields = extensions | own
    # FeedBurner puts its own redirect in <link>, and the page in <origLink>.
    page = next(filter(None, [normalise(fields.get("origlink", "")), *pages, *permalinks]), None)
    anchor = without_tags(fields.get("title", ""))
    summaries = (without_tags(found.get(name, "")) for found in (own, extensions) for name in _SUMMARIES)
    summary = next(filter(None, summaries), "")
    modified = next(filter(None, (iso_moment(fields.get(name)) for name in _DATES)), None)
    targets = dict.fromkeys(filter(None, [page, *documents]))
    return [Link(target, anchor, summary, heading, "index", modified=modified) for target in targets]


def _resolved(element: Element, href: str, url: str) -> str | None:
    """lxml's own `base` would lose an xml:base that is not ASCII."""
    for holder in [*reversed(list(element.iterancestors())), element]:
        if base := holder.get(f"{_XML}base"):
            with suppress(ValueError):
                url = join_url(url, base)
    return normalise(href, url) if href else None
