"""The licence and the opt-outs that a page declares, in its markup and in its headers.

A declaration is a text without spaces: `licence=ADDRESS`, `tdm-reservation=0` or `=1`, a refused usage such as
`train-ai=n`, or a robots directive such as `noai`. A meta tag's directive starts with the tag's name, as in
`robots:noai`, since it may be for another crawler.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focused.documents._addresses import Resolver
from focused.documents._link_header import header_links
from focused.documents._structured import linked_data, listed

OPT_OUT_DIRECTIVES = ("noai", "noimageai", "noarchive")
LICENCE = "licence="
TDM_RESERVED, TDM_NOT_RESERVED = "tdm-reservation=1", "tdm-reservation=0"

_LICENCE_NAMES = frozenset(
    {"license", "license:uri", "dcterms.license", "dc.rights.uri", "dc.rights", "dcterms.rights"}
)
_CANDIDATES = "meta[content], [rel~=license i][href], [itemprop~=license][href], script[type*='ld+json']"
_NOT_THE_PAGE = re.compile(r"(?:Image|Video|Audio|Media)Object|VideoGame|Photograph\b|Software|Dataset")
_RSL = "application/rsl+xml"
"""Such a file holds a site's terms for crawlers. It is linked with rel=license, but is not the page's licence."""
_RESERVATIONS_IN_XML = (
    "//*[@property='tdm:reservation'] | //*[@name='tdm:reservation']/@content"
    " | (//* | //@*)[local-name()='reservation' and contains(namespace-uri(), '/tdmrep')]"
)
_MOST_DIRECTIVES = 20
_ANCESTORS_CHECKED = 6


def markup_rights(tree: LexborHTMLParser, resolve: Resolver) -> tuple[str, ...]:
    """A licence in the page's metadata goes before one that its text links to."""
    directives: dict[str, None] = {}
    reservations: list[str] = []
    stated: list[str] = []
    linked: list[str] = []
    for node in tree.css(_CANDIDATES):
        attributes = node.attributes
        if node.tag == "script":
            stated += _licences_in_linked_data(node.text())
        elif node.tag == "meta":
            name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop") or ""
            name, content = name.strip().lower(), (attributes.get("content") or "").strip()
            if name == "tdm-reservation":
                reservations.append(content)
            elif name in _LICENCE_NAMES and _is_absolute(content) and not _describes_a_part(node):
                stated.append(content)
            elif ("oa" in (lower := content.lower()) or "noimageai" in lower) and re.fullmatch(r"[\w-]{1,50}", name):
                words = re.findall(r"[\w-]+", lower)
                directives |= {f"{name}:{word}": None for word in OPT_OUT_DIRECTIVES if word in words}
        elif _RSL not in (attributes.get("type") or "").lower() and not _describes_a_part(node):
            (stated if node.tag == "link" else linked).append(attributes.get("href") or "")
    for_all_first = sorted(directives, key=lambda directive: not directive.startswith("robots:"))
    return (*for_all_first[:_MOST_DIRECTIVES], *_reservation(reservations), *_licence(chain(stated, linked), resolve))


def header_rights(url: str, headers: Iterable[tuple[str, str]], directives: Iterable[str]) -> tuple[str, ...]:
    """`directives` are those of X-Robots-Tag that apply to this crawler."""
    headers = list(headers)
    reservations = [value.strip() for name, value in headers if name.lower() == "tdm-reservation"]
    links = header_links(headers, "license")
    licences = (link["href"] for link in links if "anchor" not in link and _RSL not in link.get("type", "").lower())
    opt_outs = sorted(set(directives).intersection(OPT_OUT_DIRECTIVES))
    usage = refused_usage(",".join(value for name, value in headers if name.lower() == "content-usage"))
    return (*opt_outs, *usage, *_reservation(reservations), *_licence(licences, Resolver(url)))


def embedded_rights(roots: Iterable[Any]) -> tuple[str, ...]:
    """TDMRep's reservation in the XML of an EPUB's package document, or of a PDF's XMP packets."""
    found = (it for root in roots for it in root.xpath(_RESERVATIONS_IN_XML))
    return tuple(_reservation([(it if isinstance(it, str) else it.text or "").strip() for it in found]))


def refused_usage(preferences: str) -> list[str]:
    """What a Content-Usage dictionary refuses, in any category: the IETF's vocabulary is still a draft.

    >>> refused_usage("search=y, train-ai=n;since=2026")
    ['train-ai=n']
    """
    members = dict(member.partition(";")[0].strip().partition("=")[::2] for member in preferences.split(","))
    refused = [f"{key}=n" for key, value in members.items() if value == "n" and re.fullmatch(r"[a-z][\w-]{0,40}", key)]
    return refused[:_MOST_DIRECTIVES]


def _reservation(values: list[str]) -> list[str]:
    """TDMRep takes any other value for none."""
    return [TDM_RESERVED] if "1" in values else [TDM_NOT_RESERVED] if "0" in values else []


def _licence(addresses: Iterable[str], resolve: Resolver) -> list[str]:
    resolved = (resolve(address) for address in addresses if address.strip() and not address.startswith("#"))
    return next(([LICENCE + address] for address in resolved if address), [])


def _is_absolute(text: str) -> bool:
    return re.fullmatch(r"https?://\S+", text) is not None


def _describes_a_part(node: LexborNode) -> bool:
    """Whether the element is about an image or the like: in a figure, or in another item by RDFa or microdata."""
    element: LexborNode | None = node
    for _ in range(_ANCESTORS_CHECKED):
        if element is None or not element.is_element_node or element.tag in ("head", "body", "html"):
            break
        attributes = element.attributes
        if element.tag == "figure" or _NOT_THE_PAGE.search(attributes.get("itemtype") or ""):
            return True
        if re.search(r"\.(jpe?g|png|gif|svg|webp|mp[34])$", attributes.get("about") or "", re.IGNORECASE):
            return True
        element = element.parent
    return False


def _licences_in_linked_data(source: str) -> Iterator[str]:
    """schema.org's `license` of the script's top-level things."""
    for thing in linked_data(source) if '"license"' in source else ():
        if not _NOT_THE_PAGE.search(str(thing.get("@type"))):
            for licence in listed(thing.get("license")):
                address = licence.get("url") or licence.get("@id") if isinstance(licence, dict) else licence
                if isinstance(address, str) and _is_absolute(address):
                    yield address
