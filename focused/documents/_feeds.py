"""RSS and Atom feeds."""

from ada_url import join_url

from focused.documents._addresses import normalise
from focused.documents._dates import iso_day, iso_moment
from focused.documents._language import detect_language
from focused.documents._limits import MAX_ELEMENTS, MAX_LINKS
from focused.documents._model import Document, Link, Unreadable, positioned
from focused.documents._strings import without_tags
from focused.documents._xml import Element, elements, local_name

_XML = "{http://www.w3.org/XML/1998/namespace}"
_SUMMARIES = ("summary", "description", "content", "encoded")
_DATES = ("updated", "modified", "pubdate", "published", "issued", "date")


def read_feed(url: str, xml: str) -> Document:
    """A link for each entry, with its title as the anchor and its summary as the context."""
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
            complete = True
            about.setdefault("language", element.get(f"{_XML}lang", ""))
        elif local_name(element.getparent()) in ("channel", "feed"):
            if name == "link" and element.get("rel") == "next":
                about["next"] = _resolved(element, element.get("href", ""), url) or ""
            about.setdefault(name, element.text or "")
    if not links and not (complete and "title" in about):
        raise Unreadable("malformed feed", "feed")
    title = without_tags(about.get("title", ""))
    lines = [title, without_tags(about.get("description") or about.get("subtitle", ""))]
    text = "\n".join(filter(None, [*lines, *(line for link in links for line in (link.anchor, link.context))]))
    if about.get("next"):
        links.append(Link(about["next"], title, place="index", kind="feed"))
    published = next(filter(None, (iso_day(about.get(name)) for name in ("lastbuilddate", *_DATES))), None)
    return Document(
        url, "feed", title, text, detect_language(text, about.get("language")), published, links=positioned(links)
    )


def _entry_links(entry: Element, url: str, heading: str) -> list[Link]:
    fields: dict[str, str] = {}
    pages: list[str | None] = []
    permalinks: list[str | None] = []
    documents: list[str | None] = []
    for child in entry:
        name, text = local_name(child), "".join(child.itertext()).strip()
        if text:
            fields.setdefault(name, text)
        if name == "link" and child.get("rel", "alternate") == "alternate":
            pages.append(_resolved(child, child.get("href") or text, url))
        elif name in ("link", "enclosure") and child.get("type") == "application/pdf":
            documents.append(_resolved(child, child.get("href") or child.get("url", ""), url))
        elif name in ("guid", "id") and child.get("isPermaLink", "").lower() != "false":
            permalinks.append(normalise(text))
    # FeedBurner puts its own redirect in the link.
    page = next(filter(None, [normalise(fields.get("origlink", "")), *pages, *permalinks]), None)
    anchor = without_tags(fields.get("title", ""))
    summary = next(filter(None, (without_tags(fields.get(name, "")) for name in _SUMMARIES)), "")
    modified = next(filter(None, (iso_moment(fields.get(name)) for name in _DATES)), None)
    targets = dict.fromkeys(filter(None, [page, *documents]))
    return [Link(target, anchor, summary, heading, "index", modified=modified) for target in targets]


def _resolved(element: Element, href: str, url: str) -> str | None:
    if not href:
        return None
    for holder in [*reversed(list(element.iterancestors())), element]:
        if base := holder.get(f"{_XML}base"):
            try:
                url = join_url(url, base)
            except ValueError:
                continue
    return normalise(href, url)
