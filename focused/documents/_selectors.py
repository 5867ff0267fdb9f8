"""The user's own selectors: FOCUSED_CONTENT for each site's content, and FOCUSED_FIELDS for fields."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from focused.documents._addresses import normalise
from focused.documents._sniffing import decode, unpacked
from focused.documents._strings import clean
from focused.errors import InputError

_MAY_BE_REPLACED = ("title", "author", "published", "description", "tags")
_RESERVED = frozenset({
    "id", "url", "text", "topic", "score", "language", "fetched_at", "canonical", "kind", "terms", "structured",
    "page_type", "list_chance", "status", "captured_at", "capture_url", "replicas", "seed", "referrer", "depth",
    "warc_file", "warc_offset", "reviewed", "licence", "opt_outs", "cluster", "cluster_label", "reviewer_answer",
})  # fmt: skip


def content_selectors(value: object) -> dict[str, str]:
    """A CSS selector by site, from `main`, `body`, or such a table, which may be given as JSON."""
    if (word := str(value or "main").strip().lower()) in ("main", "body"):
        return {"*": "body"} if word == "body" else {}
    wanted, selectors = 'main, body, or a JSON table from site to CSS selector, such as {"example.org": "#story"}', {}
    for site, selector in _table("FOCUSED_CONTENT", value, wanted).items():
        address = normalise(site if "://" in site else f"http://{site.strip().lstrip('*.')}")
        if not address and site != "*":
            raise InputError(f"FOCUSED_CONTENT names the site {site!r}, which is no host name.")
        try:
            LexborHTMLParser("").css(selector)
        except SelectolaxError:
            raise InputError(f"FOCUSED_CONTENT gives {selector!r} for {site}, which is not a CSS selector.") from None
        selectors[urlsplit(address).netloc.removeprefix("www.") if address else "*"] = selector
    return selectors


def selector_for(url: str, selectors: Mapping[str, str]) -> str | None:
    """That of the most specific site that the address is on. A site includes its subdomains."""
    labels = (urlsplit(url).hostname or "").split(".")
    sites = (urlsplit(url).netloc.removeprefix("www."), *(".".join(labels[n:]) for n in range(len(labels))), "*")
    return next((selectors[site] for site in sites if site in selectors), None)


def field_selectors(value: object) -> dict[str, str]:
    """By field, from a table that may be given as JSON. Raises InputError for a selector that can't work."""
    table = _table("FOCUSED_FIELDS", value or {}, 'a JSON table from name to selector, such as {"price": "b::text"}')
    if unusable := [name for name in table if name in _RESERVED or not name.strip()]:
        raise InputError(f"FOCUSED_FIELDS can't have a field called {unusable[0]!r}. Choose another name.")
    selected_fields(b"<p>", None, table)
    return table


def selected_fields(body: bytes, content_type: str | None, selectors: Mapping[str, str]) -> dict[str, Any]:
    """A field is its one match, a list of several, or None. A standard field keeps its type, and needs a match."""
    from parsel import Selector

    page, fields = Selector(decode(unpacked(body), content_type)[0], type="html"), dict[str, Any]()
    for name, selector in selectors.items():
        try:
            found = [text for it in page.xpath(_as_xpath(selector)).getall() if (text := clean(it).strip())]
        except (ValueError, re.error):
            fault = f"FOCUSED_FIELDS gives {selector!r} for {name}, which is not a CSS or XPath selector."
            raise InputError(fault) from None
        if name not in _MAY_BE_REPLACED:
            fields[name] = found if len(found) > 1 else next(iter(found), None)
        elif found:
            fields[name] = found if name == "tags" else "; ".join(found)
    return fields


def _as_xpath(selector: str) -> str:
    from cssselect import SelectorError
    from parsel import css2xpath

    try:
        return css2xpath(selector)
    except SelectorError:
        # Without a slash, XPath would read mistyped CSS such as `h1:text` as a path that never matches.
        return selector if "/" in selector else ""


def _table(setting: str, value: object, wanted: str) -> dict[str, str]:
    try:
        table = json.loads(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
    except ValueError as error:
        raise InputError(f"{setting} is not valid JSON: {error}.") from None
    if not isinstance(table, Mapping) or not all(isinstance(it, str) for pair in table.items() for it in pair):
        raise InputError(f"{setting}={value} is not valid. Give {wanted}.")
    return dict(table)
