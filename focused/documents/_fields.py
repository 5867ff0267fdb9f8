"""The user's own fields, which FOCUSED_FIELDS gives as Scrapy's selectors."""

import json
from collections.abc import Mapping
from typing import Any

from focused.documents._encodings import decode
from focused.documents._sniffing import unpacked
from focused.documents._strings import clean
from focused.errors import InputError

_MAY_BE_REPLACED = ("title", "author", "published", "description", "tags")
_RESERVED = frozenset({
    "id", "url", "text", "topic", "score", "language", "fetched_at", "canonical", "kind", "terms", "structured",
    "page_type", "list_chance", "status", "captured_at", "capture_url", "replicas", "seed", "referrer", "depth",
    "warc_file", "warc_offset", "reviewed", "licence", "opt_outs", "cluster", "cluster_label", "reviewer_answer",
})  # fmt: skip


def field_selectors(value: object) -> dict[str, str]:
    """By field, from a table that may be given as JSON. Raises InputError for a selector that can't work."""
    try:
        table = json.loads(value or "{}") if isinstance(value, str) else value or {}
    except ValueError as error:
        raise InputError(f"FOCUSED_FIELDS is not valid JSON: {error}.") from None
    if not isinstance(table, Mapping):
        raise InputError('FOCUSED_FIELDS must be a table from name to selector, such as {"price": ".price::text"}.')
    for name, selector in table.items():
        if name in _RESERVED or not isinstance(name, str) or not name.strip():
            raise InputError(f"FOCUSED_FIELDS can't have a field called {name!r}. Choose another name.")
        if not isinstance(selector, str):
            raise _no_selector(name, selector)
    selected_fields(b"<p>", None, table)
    return dict(table)


def selected_fields(body: bytes, content_type: str | None, selectors: Mapping[str, str]) -> dict[str, Any]:
    """A field is its one match, a list of several, or None. A standard field keeps its type, and needs a match."""
    from parsel import Selector

    page, fields = Selector(decode(unpacked(body), content_type)[0], type="html"), dict[str, Any]()
    for name, selector in selectors.items():
        try:
            matches = page.xpath(_as_xpath(selector)).getall()
        except ValueError:
            raise _no_selector(name, selector) from None
        found = [text for match in matches if (text := clean(match).strip())]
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


def _no_selector(name: str, selector: object) -> InputError:
    return InputError(f"FOCUSED_FIELDS gives {selector!r} for {name}, which is not a CSS or XPath selector.")
