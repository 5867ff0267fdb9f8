"""A site's own search, from a page's search form, its schema.org `SearchAction`, or an OpenSearch description."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qs, quote, urlsplit

from focused.documents._addresses import normalise, registrable_domain
from focused.documents._model import Document
from focused.documents._structured import listed
from focused.documents._xml import Element

SEARCH_TERMS = "{searchTerms}"  # Stands for the query in a template of addresses.
_MARK = "SEARCH-TERMS"  # Unlike braces, it passes unchanged through the normalising of an address.
_PLACEHOLDER = r"\{([^{}]*)\}"
_OPENSEARCH_VALUES = {"searchTerms": SEARCH_TERMS, "startPage": "1", "startIndex": "1", "inputEncoding": "UTF-8"}


def site_search(document: Document) -> str | None:
    """A template for GET requests, or else the address of an OpenSearch description. Never one of another site."""
    for found in filter(None, (document.search, *_search_actions(document), document.opensearch)):
        address = normalise(found.replace(SEARCH_TERMS, _MARK), document.url)
        sites = {registrable_domain(urlsplit(it).netloc) for it in (address or "", document.url)}
        if address and len(sites) == 1 and (_MARK in address) == (SEARCH_TERMS in found):
            return address.replace(_MARK, SEARCH_TERMS)
    return None


def search_address(template: str, query: str) -> str | None:
    return normalise(template.replace(SEARCH_TERMS, quote(query, safe="")))


def shows_results(url: str, template: str) -> bool:
    """Whether the address is that of a page of the search's results, the first or a later one."""
    own, search = urlsplit(url), urlsplit(template)
    if SEARCH_TERMS in search.path:
        start = search.path.partition(SEARCH_TERMS)[0]
        return start != "/" and own.path.startswith(start)
    names = {name for name, values in parse_qs(search.query).items() if SEARCH_TERMS in values[0]}
    same_path = own.path.partition("/page/")[0].rstrip("/") == search.path.rstrip("/")
    return same_path and not names.isdisjoint(parse_qs(own.query))


def opensearch_template(url: Element) -> str | None:
    """From a `<Url>` of an OpenSearch description, if it gives results in HTML."""
    template, is_get = url.get("template", ""), url.get("method", "get").lower() == "get"
    if is_get and url.get("rel", "results") == "results" and "html" in url.get("type", "") and SEARCH_TERMS in template:
        return re.sub(_PLACEHOLDER, lambda found: _OPENSEARCH_VALUES.get(found[1], ""), template)
    return None


def _search_actions(document: Document) -> Iterator[str]:
    for action in (it for item in document.structured for it in listed(item.get("potentialAction"))):
        if isinstance(action, dict) and "SearchAction" in str(action.get("@type")):
            for target in listed(action.get("target")):
                entry = target if isinstance(target, dict) else {"urlTemplate": target}
                template, count = re.subn(_PLACEHOLDER, SEARCH_TERMS, str(entry.get("urlTemplate")))
                if count == 1 and str(entry.get("httpMethod", "GET")).upper() == "GET":
                    yield template
