"""OpenSearch 1.1: description documents, address templates, and results as RSS or Atom."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, urljoin

from lxml import etree

from focused.documents import Unreadable, parse
from focused.topics.discovery import _searxng
from focused.topics.discovery._client import Answer, Client
from focused.topics.discovery._queries import SearchQuery
from focused.topics.discovery._service import SearchResult, ServiceError, WrongKind

_PARAMETER = re.compile(r"\{([\w:.-]+)(\??)\}")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


class Template(NamedTuple):
    address: str
    first_index: int = 1
    first_page: int = 1


def is_description(answer: Answer) -> bool:
    return bool(re.search(rb"<(\w+:)?OpenSearchDescription\b", answer.body[:4000]))


def is_feed(answer: Answer) -> bool:
    first_element = re.search(rb"<(?:\w+:)?(\w+)", answer.body[:4000])
    return first_element is not None and first_element[1] in (b"rss", b"feed", b"RDF")


def read_description(answer: Answer) -> Template:
    try:
        root = etree.fromstring(answer.body.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise ServiceError(f"has a malformed OpenSearch description (line {error.lineno})") from None
    if (root.findtext("{*}SyndicationRight") or "").strip().lower() == "closed":
        raise ServiceError("forbids searches by its OpenSearch description (SyndicationRight is closed)")
    for url in root.iterfind("{*}Url"):
        is_results = "results" in (url.get("rel") or "results").split()
        if is_results and url.get("type", "").startswith(_FEED_TYPES) and url.get("method", "get").lower() == "get":
            # Browsers' descriptions list the query's parameters as elements.
            listed = "&".join(f"{item.get('name')}={item.get('value', '')}" for item in url.iterfind("{*}Param"))
            address = url.get("template", "")
            address += ("&" if "?" in address else "?") + listed if listed else ""
            offsets = (url.get(name, "").strip()[:12] for name in ("indexOffset", "pageOffset"))
            first_index, first_page = (int(it) if it.isdecimal() else 1 for it in offsets)
            return Template(address if "://" in address else urljoin(answer.url, address), first_index, first_page)
    raise WrongKind("offers no results as RSS or Atom in its OpenSearch description")


def search(client: Client, template: Template, query: SearchQuery) -> Iterator[list[SearchResult]]:
    index, page = template.first_index, template.first_page
    is_counted = re.search(r"\{start(Index|Page)\??\}", template.address)
    address: str | None = _fill(template, query, index, page)
    while address:
        answer = client.get(address)
        results, next_page = _read_feed(answer)
        yield results
        index, page = index + (_stated_number(answer.body, b"itemsPerPage") or len(results)), page + 1
        total = _stated_number(answer.body, b"totalResults")
        if total is not None and index - template.first_index >= total:
            return
        address = _fill(template, query, index, page) if is_counted else next_page


def _fill(template: Template, query: SearchQuery, index: int, page: int) -> str:
    values = {
        "searchTerms": query.text,
        "count": 30,
        "startIndex": index,
        "startPage": page,
        "language": query.language or "*",
        "inputEncoding": "UTF-8",
        "outputEncoding": "UTF-8",
    }

    def value(parameter: re.Match[str]) -> str:
        name, optional = parameter.groups()
        if name not in values and not optional:
            raise ServiceError(f"needs a value for {{{name}}}. Give its template with that filled in")
        return quote(str(values.get(name, "")), safe="*")

    return _PARAMETER.sub(value, template.address)


def _read_feed(answer: Answer) -> tuple[list[SearchResult], str | None]:
    """The results, and the address of the next ones."""
    if answer.json():
        return _searxng.results(answer), None
    if not is_feed(answer):
        raise WrongKind("did not answer with an RSS or Atom feed")
    try:
        links = parse(answer.url, answer.body, answer.headers.get("Content-Type")).links
    except Unreadable as error:
        raise ServiceError(f"answered with a feed that can't be read ({error})") from None
    results = [SearchResult(link.url, link.anchor, link.context) for link in links if link.kind == "page"]
    return results, next((link.url for link in links if link.kind == "feed"), None)


def _stated_number(feed: bytes, name: bytes) -> int | None:
    """The feed chooses its own prefix for OpenSearch's namespace."""
    found = re.search(rb"(?i)<[\w.-]+:%s\b[^<>]*>\s*([0-9]{1,12})\s*<" % name, feed)
    return int(found[1]) if found else None
