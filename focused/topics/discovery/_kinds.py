"""From the address that a user gives to a service that can be searched."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from focused.archive import Exchange
from focused.documents import normalise, origin_of
from focused.errors import InputError
from focused.topics.discovery import _protocols
from focused.topics.discovery._client import Client, Forbidden, WrongKind, json_object
from focused.topics.discovery._protocols import Pages, SearchQuery, Template, mediawiki, opensearch, searxng

Search = Callable[[SearchQuery], Pages]

_PREFIXES = {"searxng": "searxng", "mediawiki": "mediawiki", "opensearch": "opensearch", "rss": "opensearch"}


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
    if forbidden := [failure for failure in failures if isinstance(failure, Forbidden)]:
        raise forbidden[0]
    if len(failures) == 1 or (failures and service.kind):
        raise failures[0]
    raise WrongKind("is not SearXNG, MediaWiki or OpenSearch with RSS or Atom results. Give its search endpoint")


def _readings(service: Service, client: Client, query: SearchQuery) -> Iterator[Search]:
    kind, address = service.kind, normalise(service.address) or service.name
    folder = service.name.removesuffix("/") + "/"
    if "{searchTerms" in service.address:
        yield partial(opensearch, client, Template(service.address))
        return
    if service.name.endswith("api.php"):
        yield partial(mediawiki, client, address)
        return
    # A search is the most telling first request, and a page or a description ignores its parameters.
    as_it_is = kind in ("opensearch", "mediawiki") or "?" in address or address.endswith((".xml", ".osdx"))
    if kind != "searxng":
        answer = None
        with suppress(WrongKind):
            answer = client.get(address if as_it_is else _protocols.searxng_request(address, query))
        if answer:
            yield from _advertised(kind, address, answer, client, as_it_is)
    if kind in (None, "searxng"):
        yield partial(searxng, client, address)
        if not folder.endswith("/search/"):
            yield partial(searxng, client, f"{folder}search{''.join(address.partition('?')[1:])}")
    if kind in (None, "mediawiki"):
        origin = origin_of(address)
        for endpoint in dict.fromkeys([f"{origin}/w/api.php", urljoin(folder, "api.php"), f"{origin}/api.php"]):
            yield partial(mediawiki, client, endpoint)


def _advertised(kind: str | None, address: str, answer: Exchange, client: Client, as_it_is: bool) -> Iterator[Search]:
    """What the answer says the service is."""
    if _protocols.root_element(answer) == b"OpenSearchDescription":
        yield partial(opensearch, client, _protocols.read_description(answer))
    elif _protocols.root_element(answer) in _protocols.FEEDS:
        template = address if as_it_is else address + "?q={searchTerms}"
        yield partial(opensearch, client, Template(template))
    elif kind is None and not as_it_is and "results" in json_object(answer):
        yield partial(searxng, client, answer.url.partition("?")[0])  # where it redirected to, if it did
    else:
        page = LexborHTMLParser(answer.body.decode(errors="replace")[:100_000])
        if kind != "opensearch" and (api := _link(page, 'link[rel="EditURI"][href*="api.php"]', answer)):
            yield partial(mediawiki, client, api)
        if kind != "mediawiki" and (link := _link(page, 'link[rel~="search"][type*="opensearchdescription"]', answer)):
            with suppress(WrongKind):
                yield partial(opensearch, client, _protocols.read_description(client.get(link)))


def _link(page: LexborHTMLParser, selector: str, answer: Exchange) -> str | None:
    element = page.css_first(selector)
    return normalise(element.attributes.get("href") or "", answer.url) if element else None
