"""Search services: SearXNG's JSON API, MediaWiki's Action API, and OpenSearch 1.1 with results as RSS or Atom."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, count
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from focused.archive import Exchange
from focused.documents import Unreadable, normalise, origin_of, parse, without_tags
from focused.errors import InputError
from focused.topics.discovery._client import Client, Forbidden, ServiceError, WrongKind, json_object, with_parameters

_FEEDS = (b"rss", b"feed", b"RDF")
_PREFIXES = {"searxng": "searxng", "mediawiki": "mediawiki", "opensearch": "opensearch", "rss": "opensearch"}


class SearchQuery(NamedTuple):
    text: str
    language: str | None
    topic: str


class SearchResult(NamedTuple):
    url: str
    title: str
    snippet: str


Pages = Iterator[list[SearchResult]]
"""A query's pages of results. Each is asked for only when it is wanted."""
Search = Callable[[SearchQuery], Pages]


class Service(NamedTuple):
    kind: str | None
    address: str
    """As given, with its password and its template's braces."""
    name: str
    """For messages and files. It leaves out the query, which may hold a key."""


def parse_services(services: str | Sequence[str]) -> list[Service]:
    """A template may hold commas, so only one before a space or another service divides."""
    divider = r"(?i)\s*,\s*(?=(?:\w+:)?https?://|(?:searxng|mediawiki|opensearch):)|,\s+"
    texts = re.split(divider, services if isinstance(services, str) else ", ".join(services))
    return list(dict.fromkeys(_service(text) for text in texts if text.strip()))


def _service(text: str) -> Service:
    prefix, _, rest = text.strip().partition(":")
    kind = _PREFIXES.get(prefix.lower()) if not re.match(r"\d+(/|$)", rest) else None  # "searxng:8080" is a host
    address = rest.strip() if kind else text.strip()
    if "://" not in address.partition("?")[0]:
        # A service on this machine or network seldom has a certificate.
        is_local = re.match(r"([^/]*@)?(localhost|[\d.]+|\[.*\]|[^/]*:\d+)(/|$)", address)
        address = ("http://" if is_local else "https://") + address
    address = re.sub(r"\{(q|query|searchterms)\}|(?<==)%s(?=&|$)", "{searchTerms}", address, flags=re.IGNORECASE)
    url = normalise(address)
    if url is None or not re.match(r"https?://", address, re.IGNORECASE) or text.strip().lower() in _PREFIXES:
        shown = re.sub(r".*@", "***@", text).partition("?")[0]
        raise InputError(
            f"The search service {shown!r} is not an http or https address. Give one like https://search.example.org,"
            " if need be after searxng:, opensearch: or mediawiki:."
        )
    return Service(kind, address, url.partition("?")[0])


def connect(service: Service, client: Client, query: SearchQuery) -> tuple[Search, Pages]:
    """The first reading of the service that answers `query`, with that query's pages of results."""
    failures: list[WrongKind] = []
    for search in _readings(service, client, query):
        pages = search(query)
        try:
            return search, chain([next(pages)], pages)
        except WrongKind as failure:
            failures.append(failure)
    forbidden = [failure for failure in failures if isinstance(failure, Forbidden)]
    if forbidden or len(failures) == 1 or (failures and service.kind):
        raise (forbidden or failures)[0]
    raise WrongKind("is not SearXNG, MediaWiki or OpenSearch with RSS or Atom results. Give its search endpoint")


def _readings(service: Service, client: Client, query: SearchQuery) -> Iterator[Search]:
    kind, address = service.kind, normalise(service.address) or service.name
    folder = service.name.removesuffix("/") + "/"
    if "{searchTerms" in service.address:
        yield partial(_opensearch, client, _Template(service.address))
        return
    if service.name.endswith("api.php"):
        yield partial(_mediawiki, client, address)
        return
    # A search is the most telling first request, and a page or a description ignores its parameters.
    as_it_is = kind in ("opensearch", "mediawiki") or "?" in address or address.endswith((".xml", ".osdx"))
    if kind != "searxng":
        answer = None
        with suppress(WrongKind):
            answer = client.get(address if as_it_is else _searxng_request(address, query))
        if answer:
            yield from _advertised(kind, address, answer, client, as_it_is)
    if kind in (None, "searxng"):
        yield partial(_searxng, client, address)
        if not folder.endswith("/search/"):
            yield partial(_searxng, client, f"{folder}search{''.join(address.partition('?')[1:])}")
    if kind in (None, "mediawiki"):
        origin = origin_of(address)
        for endpoint in dict.fromkeys([f"{origin}/w/api.php", urljoin(folder, "api.php"), f"{origin}/api.php"]):
            yield partial(_mediawiki, client, endpoint)


def _advertised(kind: str | None, address: str, answer: Exchange, client: Client, as_it_is: bool) -> Iterator[Search]:
    """What the answer says the service is."""
    if _root_element(answer) == b"OpenSearchDescription":
        yield partial(_opensearch, client, _read_description(answer))
    elif _root_element(answer) in _FEEDS:
        yield partial(_opensearch, client, _Template(address if as_it_is else address + "?q={searchTerms}"))
    elif kind is None and not as_it_is and "results" in json_object(answer):
        yield partial(_searxng, client, answer.url.partition("?")[0])  # where it redirected to, if it did
    else:
        page = LexborHTMLParser(answer.body.decode(errors="replace")[:100_000])
        if kind != "opensearch" and (api := _link(page, 'link[rel="EditURI"][href*="api.php"]', answer)):
            yield partial(_mediawiki, client, api)
        if kind != "mediawiki" and (link := _link(page, 'link[rel~="search"][type*="opensearchdescription"]', answer)):
            with suppress(WrongKind):
                yield partial(_opensearch, client, _read_description(client.get(link)))


def _link(page: LexborHTMLParser, selector: str, answer: Exchange) -> str | None:
    element = page.css_first(selector)
    return normalise(element.attributes.get("href") or "", answer.url) if element else None


def _plain(markup: object) -> str:
    """A title or a snippet as one line of text."""
    # Highlights may mark a part of a word, and other tags part words.
    text = re.sub(r"</?(?:span|b|em|strong|mark)\b[^<>]*>", "", markup[:4000]) if isinstance(markup, str) else ""
    return without_tags(text, 600)


def _items(found: object, key: str, kind: str) -> list[dict[str, Any]]:
    """The results in a JSON list that have text under `key`."""
    if not isinstance(found, list):
        raise WrongKind(f"did not answer with {kind}")
    return [item for item in found if isinstance(item, dict) and isinstance(item.get(key), str)]


def _searxng_request(endpoint: str, query: SearchQuery, page: int = 1) -> str:
    # A word that begins with ! or : would choose an engine or a language, and !! would redirect elsewhere.
    text = " ".join(word.lstrip("!:<") for word in query.text.split())
    language = {"language": query.language} if query.language else {}
    return with_parameters(endpoint, {"q": text, "format": "json", "pageno": page, **language})


def _searxng(client: Client, endpoint: str, query: SearchQuery) -> Pages:
    for page in count(1):
        try:
            answer = json_object(client.get(_searxng_request(endpoint, query, page)))
        except Forbidden as error:
            raise Forbidden(f"{error}. If it is SearXNG, add json to search.formats in its settings.yml") from None
        yield _searxng_results(answer, page == 1)


def _searxng_results(answer: dict[str, Any], is_first: bool) -> list[SearchResult]:
    items = _items(answer.get("results"), "url", "SearXNG's JSON")
    # When every engine behind it fails, it still answers 200.
    if is_first and not items and (failed := answer.get("unresponsive_engines")):
        raise ServiceError(f"found nothing, and its engines are failing: {_plain(str(failed))[:200]}")
    return [SearchResult(item["url"], _plain(item.get("title")), _plain(item.get("content"))) for item in items]


def _mediawiki(client: Client, endpoint: str, query: SearchQuery) -> Pages:
    # Without srwhat, a wiki that has only the built-in search looks at titles alone.
    asked = {"list": "search", "srsearch": query.text, "srwhat": "text", "srprop": "snippet", "srlimit": 30}
    continuation: object = {}
    while isinstance(continuation, dict):
        answer = _ask_wiki(client, endpoint, continuation | asked)
        continuation, results = answer.get("continue"), []
        for item in _items(answer["query"].get("search"), "title", "MediaWiki's search results"):
            name = quote(item["title"].replace(" ", "_"), safe=";@$!*(),/~:", errors="replace")  # as its links spell it
            url = _article_pattern(client, endpoint).replace("$1", name)
            results.append(SearchResult(url, item["title"], _plain(item.get("snippet"))))
        yield results


@lru_cache(maxsize=1)
def _article_pattern(client: Client, endpoint: str) -> str:
    site = _ask_wiki(client, endpoint, {"meta": "siteinfo", "siprop": "general"})["query"].get("general")
    if not isinstance(site, dict) or "$1" not in str(site.get("articlepath")):
        return urljoin(endpoint, "index.php?title=$1")
    # The server is often given without a scheme, as "//host".
    return normalise(f"{site.get('server', '')}{site['articlepath']}", endpoint) or ""


def _ask_wiki(client: Client, endpoint: str, parameters: Mapping[str, object]) -> dict[str, Any]:
    url = with_parameters(endpoint.partition("?")[0], {**parameters, "action": "query", "format": "json", "maxlag": 5})
    answer = json_object(client.get(url))
    if isinstance(error := answer.get("error"), dict):
        raise ServiceError(f"reports an error: {_plain(error.get('info'))[:200]} ({_plain(error.get('code'))[:50]})")
    if not isinstance(answer.get("query"), dict):
        raise WrongKind("did not answer as MediaWiki's api.php does")
    return answer


def _root_element(answer: Exchange) -> bytes:
    return first[1] if (first := re.search(rb"<(?:\w+:)?(\w+)", answer.body[:4000])) else b""


class _Template(NamedTuple):
    address: str
    first_index: int = 1
    first_page: int = 1


def _read_description(answer: Exchange) -> _Template:
    try:
        root = etree.fromstring(answer.body.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise ServiceError(f"has a malformed OpenSearch description (line {error.lineno})") from None
    if (root.findtext("{*}SyndicationRight") or "").strip().lower() == "closed":
        raise ServiceError("forbids searches by its OpenSearch description (SyndicationRight is closed)")
    for url in root.iterfind("{*}Url"):
        is_feed = url.get("type", "").startswith(("application/rss+xml", "application/atom+xml"))
        if is_feed and "results" in (url.get("rel") or "results").split() and url.get("method", "get").lower() == "get":
            # Browsers' descriptions list the query's parameters as elements.
            listed = "&".join(f"{item.get('name')}={item.get('value', '')}" for item in url.iterfind("{*}Param"))
            address = url.get("template", "")
            address += ("&" if "?" in address else "?") + listed if listed else ""
            offsets = (url.get(name, "").strip()[:12] for name in ("indexOffset", "pageOffset"))
            first_index, first_page = (int(it) if it.isdecimal() else 1 for it in offsets)
            return _Template(address if "://" in address else urljoin(answer.url, address), first_index, first_page)
    raise WrongKind("offers no results as RSS or Atom in its OpenSearch description")


def _opensearch(client: Client, template: _Template, query: SearchQuery) -> Pages:
    index, page = template.first_index, template.first_page
    is_counted = re.search(r"\{start(Index|Page)\??\}", template.address)
    address = _fill(template.address, query, index, page)
    while address:
        answer = client.get(address)
        results, next_page = _read_feed(answer)
        yield results
        index, page = index + (_stated_number(answer.body, b"itemsPerPage") or len(results)), page + 1
        total = _stated_number(answer.body, b"totalResults")
        if total is not None and index - template.first_index >= total:
            return
        address = _fill(template.address, query, index, page) if is_counted else next_page


def _fill(template: str, query: SearchQuery, index: int, page: int) -> str:
    values = {"searchTerms": query.text, "language": query.language or "*", "startIndex": index, "startPage": page}
    values |= {"count": 30, "inputEncoding": "UTF-8", "outputEncoding": "UTF-8"}
    if lacking := [name for name in re.findall(r"\{([\w:.-]+)\}", template) if name not in values]:
        raise ServiceError(f"needs a value for {{{lacking[0]}}}. Give its template with that filled in")
    return re.sub(r"\{([\w:.-]+)\??\}", lambda name: quote(str(values.get(name[1], "")), safe="*"), template)


def _read_feed(answer: Exchange) -> tuple[list[SearchResult], str]:
    """The results, and the address of the next ones."""
    if found := json_object(answer):
        return _searxng_results(found, is_first=True), ""
    if _root_element(answer) not in _FEEDS:
        raise WrongKind("did not answer with an RSS or Atom feed")
    try:
        links = parse(answer.url, answer.body, answer.header("Content-Type")).links
    except Unreadable as error:
        raise ServiceError(f"answered with a feed that can't be read ({error})") from None
    results = [SearchResult(link.url, link.anchor, link.context) for link in links if link.kind == "page"]
    return results, next((link.url for link in links if link.kind == "feed"), "")


def _stated_number(feed: bytes, name: bytes) -> int | None:
    """The feed chooses its own prefix for OpenSearch's namespace."""
    found = re.search(rb"(?i)<[\w.-]+:%s\b[^<>]*>\s*([0-9]{1,12})\s*<" % name, feed)
    return int(found[1]) if found else None
