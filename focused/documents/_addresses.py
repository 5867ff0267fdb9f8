"""One spelling for each address, and what an address tells of its site and its format."""

import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote, quote_from_bytes

from ada_url import join_url

from focused.documents._limits import MAX_ADDRESS_LENGTH

_TRACKING = (
    r"utm_\w+|(?:pk|mtm|piwik|matomo)_(?:campaign|kwd|keyword|source|medium|content|cid)|hsa_\w+|"
    r"gclid|gclsrc|gad_source|gad_campaignid|dclid|gbraid|wbraid|srsltid|fbclid|msclkid|twclid|ttclid|yclid|igshid|"
    r"li_fat_id|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)|hsctatracking|mkt_tok|vero_(?:id|conv)|"
    r"oly_(?:anon|enc)_id|_openstat|wt\.mc_id|wt_z?mc|ns_(?:campaign|mchannel|source|linkname|fee)|xtor|ref_src|"
    r"at_(?:medium|campaign)|fb_action_(?:ids|types)|fb_ref|fb_source|s_kwcid|__twitter_impression"
)
_SESSION = r"phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid|sessid"
# These also name stories and conference sessions, so only a value that looks like a token marks a session id.
_SESSION_IF_TOKEN = r"(?:sid|session|session[_-]?id|sess)=(?=[^&]*\d)[a-z0-9]{16,}|s=[0-9a-f]{32}"
_SESSION_IF_UUID = r"(?:sid|session[_-]?id)=[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NOISE = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=.*)?|{_SESSION_IF_TOKEN}|{_SESSION_IF_UUID}", re.I)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*|/\((?:[a-z]\(\w{20,}\))+\)(?=/)", re.I)
# Nearly every link is of this form, whose path the URL Standard leaves as it is.
_PLAIN_LINK = re.compile(r"(https?://[\w.:-]{1,260}+)?((?:/(?!\.|%2[eE])[\w\-.~%,:+=@!$&*]++)++/?|/)(?:#.*)?", re.A)
_USABLE_HOST = re.compile(r"(?:(?:[a-z0-9_-]{1,63}+(?:\.|(?=:|$)))++|\[[0-9a-f:]+\])(?::[1-9]\d*)?")
# Browsers send these bare, but strict servers refuse them and Scrapy escapes them.
_UNSAFE = re.compile(r"[\\^`{}\[\]|]")
_ESCAPE_OR_RESERVED = re.compile(r"%[0-9a-fA-F]{2}|[^\w\-.~/=&+;]", re.A)
_WHITESPACE = "".join(map(chr, range(0x21)))
# They give each author a subdomain, but are not on the public suffix list.
_BLOG_HOSTS = (
    *("bearblog.dev", "dreamwidth.org", "ghost.io", "hashnode.dev", "livejournal.com", "medium.com", "micro.blog"),
    *("neocities.org", "substack.com", "tumblr.com", "typepad.com", "weebly.com", "wordpress.com"),
)
_MEDIA = frozenset(
    """apng avif bmp eps gif heic ico jfif jp2 jpeg jpg pbm pgm png ppm psd svg svgz tga tif tiff webp xbm xpm
    aac aif aiff au flac m4a mid midi mp3 oga ogg opus ra ram wav wma
    3gp avi flv m3u8 m4v mkv mov mp4 mpeg mpg ogv qt swf webm wmv
    7z bz2 gz hqx iso jar lz lzh rar tar tbz tgz xz z zip zst apk bin class deb dll dmg exe msi rpm wasm whl
    css eot js mjs otf ttf woff woff2 appcache cur htc m3u map pls srt vtt webapp webmanifest wpl xsl xslt xspf
    doc dvi ics mobi odp ods pps ppt ps rtf torrent vcf xls xlsx""".split()  # noqa: SIM905
)
# Compressed sitemaps, and a wiki's pages such as "Node.js" and "File:Lute.jpg".
_NOT_MEDIA = r"(?:\.xml\.gz|sitemap[^/]*\.gz|/wiki/[^/]+\.(?:js|au|z|map)|/wiki/[^/]+(?::|%3a)[^/]+)$"


def normalise(url: str, base: str | None = None) -> str | None:
    """The address that a browser would ask for, less credentials, tracking parameters and session ids.

    None if it is not an http or https address, or is too long. The query keeps its order and its escapes.
    """
    url = url.partition("#")[0] + "#" if "#" in url else url
    if len(url) > 4 * MAX_ADDRESS_LENGTH and len(url := url.strip(_WHITESPACE)) > 4 * MAX_ADDRESS_LENGTH:
        return None
    try:
        href = join_url(base or "about:blank", url)
    except ValueError:
        # A base that is no address must not lose the absolute links.
        return normalise(url) if base else None
    if not href.startswith(("http://", "https://")):
        return None
    scheme, _, authority, rest = href.partition("#")[0].split("/", 3)
    host = authority.rpartition("@")[2]
    if len(host) > 260 or not _USABLE_HOST.fullmatch(host):
        return None
    path, _, query = f"/{rest}".partition("?")
    if (";" in path or "/(" in path) and (bare := _PATH_SESSION.sub("", path)) != path:
        return normalise(f"{scheme}//{host}{bare}?{query}")  # What is left may be a dot segment.
    query = query and "&".join([pair for pair in query.split("&") if not _NOISE.fullmatch(pair)])
    target = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", f"{path}?{query}" if query.strip("&") else path)
    href = f"{scheme}//{host}{target}"
    return href if len(href) <= MAX_ADDRESS_LENGTH else None


class Resolver:
    """Normalises the links of one page."""

    def __init__(self, base: str, encoding: str = "utf-8") -> None:
        self._base, self._encoding = base, "utf-8" if encoding.startswith("utf") else encoding
        self._origin = _origin("/".join(base.split("/", 3)[:3]))

    def __call__(self, href: str) -> str | None:
        if (plain := _PLAIN_LINK.fullmatch(href)) and (origin := _origin(plain[1]) if plain[1] else self._origin):
            return url if len(url := origin + plain[2]) <= MAX_ADDRESS_LENGTH else None
        if self._encoding != "utf-8" and not href.isascii():
            # A query is sent in its page's encoding, and what that lacks as an escaped character reference.
            path, mark, query = href.partition("?")
            encoded = (it if it.isascii() else quote(it, "", self._encoding, "xmlcharrefreplace") for it in query)
            href = path + mark + "".join(encoded)
        return normalise(href, self._base)


@lru_cache(maxsize=1024)
def _origin(stated: str) -> str | None:
    return (url := normalise(stated)) and origin_of(url)


def address_key(url: str) -> str:
    """What the spellings of one normalised address share. It tells whether an address is new; never request it."""
    start = url.find("/", 8)
    if start < 0 or not _ESCAPE_OR_RESERVED.search(url, start):
        return url
    path, _, query = url[start:].partition("?")
    pairs = _ESCAPE_OR_RESERVED.sub(_one_spelling, query).replace("+", "%20").split("&")
    # By name only: the order of one name's values can matter.
    query = query and "?" + "&".join(sorted(filter(None, pairs), key=lambda pair: pair.partition("=")[0]))
    return url[:start] + _ESCAPE_OR_RESERVED.sub(_one_spelling, path) + query


def _one_spelling(found: re.Match[str]) -> str:
    return quote_from_bytes(bytes.fromhex(found[0][1:]) or found[0].encode(errors="replace"), safe="")


def origin_of(url: str) -> str:
    """`https://host:port` of a normalised address; the scheme's own port is left out."""
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def host_of(url: str) -> str:
    """The host of a normalised address, with no port, and no brackets around an IPv6 address."""
    authority = origin_of(url).partition("//")[2]
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


def is_media(url: str) -> bool:
    """Whether the extension is one that never holds a readable document."""
    path = "/" + url.partition("?")[0].split("/", 3)[-1].lower()
    return path.rpartition(".")[2] in _MEDIA and not re.search(_NOT_MEDIA, path)


@cache
def _suffix_list() -> Any:
    """The copy of the public suffix list that tldextract bundles, with shared hosts such as github.io."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True, extra_suffixes=_BLOG_HOSTS)


def has_public_suffix(host: str) -> bool:
    return bool(_suffix_list()(host).suffix)


@lru_cache(10_000)
def registrable_domain(site: str) -> str:
    """`example.co.uk` for `www.example.co.uk:8080`. An IP address or a bare name stands for itself, with its port."""
    parts = _suffix_list()(site)
    if parts.suffix and parts.domain:
        return f"{parts.domain}.{parts.suffix}"
    # By the list's default rule, an unknown last label is a suffix.
    return f"{parts.subdomain.rpartition('.')[2]}.{parts.domain}" if parts.subdomain else site
