"""The licence and the opt-outs that a page declares, in its markup and in its headers.

A declaration is a text without spaces: `licence=ADDRESS`, `tdm-reservation=0` or `=1`, a refused usage such as
`train-ai=n`, or a robots directive such as `noai`. A meta tag's directive starts with the tag's name, as in
`robots:noai`, since it may be for another crawler.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from selectolax.lexbor import LexborNode

from focused.documents._addresses import Resolver
from focused.documents._page import HtmlPage
from focused.documents._structured import listed

OPT_OUT_DIRECTIVES = ("noai", "noimageai", "noarchive")
LICENCE, TDM_RESERVED, TDM_NOT_RESERVED = "licence=", "tdm-reservation=1", "tdm-reservation=0"

_LICENCE_NAMES = ("license", "license:uri", "dcterms.license", "dc.rights.uri", "dc.rights", "dcterms.rights")
_NOT_THE_PAGE = r"(?:Image|Video|Audio|Media)Object|VideoGame|Photograph\b|Software|Dataset"
_RSL = "application/rsl+xml"  # A site's terms for crawlers. They are linked with rel=license, but are no licence.
_RESERVATIONS_IN_XML = (
    "//*[@property='tdm:reservation'] | //*[@name='tdm:reservation']/@content"
    " | (//* | //@*)[local-name()='reservation' and contains(namespace-uri(), '/tdmrep')]"
)
_PARAMETER = r"""\s*+;\s*+([\w*-]++)(?:\s*+=\s*+(?:"([^"]*+)"|([^\s;,"]*+)))?"""
_MOST_DIRECTIVES = 20


def markup_rights(page: HtmlPage) -> tuple[str, ...]:
    """A licence in the page's metadata goes before one that its text links to."""
    names = [name for name in sorted(page.robots, key="robots".__ne__) if re.fullmatch(r"[\w-]{1,50}", name)]
    said = {name: re.findall(r"[\w-]+", " ".join(page.robots[name])) for name in names}
    opt_outs = [f"{name}:{word}" for name in names for word in OPT_OUT_DIRECTIVES if word in said[name]]
    metas = [node for name in _LICENCE_NAMES for node in page.metas.get(name, ()) if not _describes_a_part(node)]
    stated: list[Any] = [node.attrs.sget("content").strip() for node in metas]
    for item in page.items:
        for it in () if re.search(_NOT_THE_PAGE, str(item.get("@type"))) else listed(item.get("license")):
            stated.append(it.get("url") or it.get("@id") if isinstance(it, dict) else it)
    licences = [it for it in stated if isinstance(it, str) and re.fullmatch(r"https?://\S+", it)]
    for node in sorted(page.tree.css("[rel~=license i], [itemprop~=license]"), key=lambda node: node.tag != "link"):
        if _RSL not in node.attrs.sget("type").lower() and not _describes_a_part(node):
            licences.append(node.attrs.sget("href"))
    reservation = _reservation(page.stated("tdm-reservation"))
    return (*opt_outs[:_MOST_DIRECTIVES], *reservation, *_licence(licences, page.resolve))


def header_rights(url: str, headers: Iterable[tuple[str, str]], directives: Iterable[str]) -> tuple[str, ...]:
    """`directives` are those of X-Robots-Tag that apply to this crawler."""
    headers = [(name.lower(), value) for name, value in headers]
    links = header_links(headers, "license")
    licences = [link["href"] for link in links if "anchor" not in link and _RSL not in link.get("type", "").lower()]
    opt_outs = sorted(set(directives).intersection(OPT_OUT_DIRECTIVES))
    usage = refused_usage(",".join(value for name, value in headers if name == "content-usage"))
    reservation = _reservation(value for name, value in headers if name == "tdm-reservation")
    return (*opt_outs, *usage, *reservation, *_licence(licences, Resolver(url)))


def header_links(headers: Iterable[tuple[str, str]], relation: str) -> Iterator[dict[str, str]]:
    """From Link headers, the parameters of each link with that relation, and its target as `href`."""
    for name, value in headers:
        for link in re.finditer(rf"<([^<>]*+)>((?:{_PARAMETER})*+)", value) if name.lower() == "link" else ():
            parameters = {key.lower(): quoted or bare for key, quoted, bare in re.findall(_PARAMETER, link[2])}
            if relation in parameters.get("rel", "").lower().split():
                yield parameters | {"href": link[1]}


def embedded_rights(roots: Iterable[Any]) -> tuple[str, ...]:
    """TDMRep's reservation in the XML of an EPUB's package document, or of a PDF's XMP packets."""
    found = (it for root in roots for it in root.xpath(_RESERVATIONS_IN_XML))
    return _reservation(it if isinstance(it, str) else it.text or "" for it in found)


def refused_usage(preferences: str) -> list[str]:
    """What a Content-Usage dictionary refuses, in any category: the IETF's vocabulary is still a draft."""
    members = dict(member.partition(";")[0].strip().partition("=")[::2] for member in preferences.split(","))
    refused = [f"{key}=n" for key, value in members.items() if value == "n" and re.fullmatch(r"[a-z][\w-]{0,40}", key)]
    return refused[:_MOST_DIRECTIVES]


def _reservation(stated: Iterable[str]) -> tuple[str, ...]:
    """TDMRep takes any other value for none."""
    values = set(map(str.strip, stated))
    return (TDM_RESERVED,) if "1" in values else (TDM_NOT_RESERVED,) if "0" in values else ()


def _licence(addresses: list[str], resolve: Resolver) -> list[str]:
    resolved = (resolve(address) for address in addresses if address.strip() and not address.startswith("#"))
    return next(([LICENCE + address] for address in resolved if address), [])


def _describes_a_part(node: LexborNode | None, levels: int = 6) -> bool:
    """Whether the element is about an image or the like: in a figure, or in another item by RDFa or microdata."""
    if node is None or not levels or not node.is_element_node or node.tag in ("head", "body", "html"):
        return False
    is_media = re.search(r"(?i)\.(jpe?g|png|gif|svg|webp|mp[34])$", node.attrs.sget("about"))
    is_part = node.tag == "figure" or is_media or re.search(_NOT_THE_PAGE, node.attrs.sget("itemtype"))
    return bool(is_part) or _describes_a_part(node.parent, levels - 1)
