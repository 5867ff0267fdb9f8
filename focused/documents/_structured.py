"""A page's schema.org items, from JSON-LD and from microdata, both as JSON-LD writes them."""

import json
import math
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focused.documents._addresses import Resolver
from focused.documents._strings import clean, first_text, one_line

Item = dict[str, Any]

_MOST_ITEMS = 100
_MOST_PROPERTIES = 1000
_DEEPEST = 20
_LONGEST_SCRIPT = 1_000_000
_LONGEST_VALUE = 2000
_ADDRESS_ATTRIBUTES = {
    "a": "href", "area": "href", "link": "href", "object": "data",
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
}  # fmt: skip
_VALUE_ATTRIBUTES = {"time": "datetime", "data": "value", "meter": "value"}
_DECODER = json.JSONDecoder(strict=False)


def listed(value: Any) -> list[Any]:
    """A property may have one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def linked_data(source: str) -> list[Item]:
    """The items of a JSON-LD script, with `@graph` flattened."""
    # Sites wrap it in CDATA or a comment, or end it with a semicolon.
    first = source.find("{")
    before = source[: max(first, 0)].rstrip()
    start = len(before) - 1 if before.endswith("[") and not before.endswith("CDATA[") else max(first, 0)
    try:
        found = [_storable(_DECODER.raw_decode(source[:_LONGEST_SCRIPT], start)[0])]
    except (ValueError, RecursionError):
        return []
    items = []
    for data in found:
        if isinstance(data, list):
            found += data
        elif isinstance(data, dict):
            found += listed(data.pop("@graph", None))
            if data.keys() - {"@context", "@id"}:
                items.append(data)
    return items[:_MOST_ITEMS]


def _storable(value: Any, depth: int = 0) -> Any:
    """Without what other programs' JSON readers refuse: lone surrogates, infinite numbers and deep nesting."""
    if isinstance(value, str):
        return value if value.isprintable() else clean(value)
    if depth > _DEEPEST or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {_storable(name): _storable(inner, depth + 1) for name, inner in value.items()}
    return [_storable(inner, depth + 1) for inner in value] if isinstance(value, list) else value


def microdata(tree: LexborHTMLParser, resolve: Resolver) -> list[Item]:
    """The top-level items that have a schema.org type and a property."""
    scopes: dict[int, tuple[Item, int]] = {}
    top = []
    for node in tree.css(":is([itemscope], [itemprop])")[:_MOST_PROPERTIES]:
        attributes = node.attributes
        names = (attributes.get("itemprop") or "").split()[:3]
        owner, depth = _owner(node, scopes) if names else (None, 0)
        value: Item | str | None
        if "itemscope" in attributes:
            types = (attributes.get("itemtype") or "").split()
            value = {"@type": types[0].rstrip("/").rpartition("/")[2]} if types else {}
            scopes[node.mem_id] = value, depth + 1
            if owner is None and types and "schema.org" in types[0]:
                top.append(value)
            names = names[:1]  # Under several names, nested items would multiply.
        else:
            value = None if owner is None else _value(node, attributes, resolve)
        if owner is not None and value not in (None, "") and depth < _DEEPEST:
            for name in names:
                owner[name] = [*listed(owner[name]), value] if name in owner else value
    return [item for item in top if len(item) > 1][:_MOST_ITEMS]


def _owner(node: LexborNode, scopes: dict[int, tuple[Item, int]]) -> tuple[Item | None, int]:
    """The item of the nearest scope around the element, and how deep that is nested."""
    parent = node.parent
    while parent is not None and parent.mem_id not in scopes:
        parent = parent.parent
    return (None, 0) if parent is None else scopes[parent.mem_id]


def _value(node: LexborNode, attributes: dict[str, str | None], resolve: Resolver) -> str | None:
    tag = node.tag or ""
    if stated := attributes.get("content") or attributes.get(_VALUE_ATTRIBUTES.get(tag, "content")):
        return one_line(stated, _LONGEST_VALUE)
    if href := attributes.get(_ADDRESS_ATTRIBUTES.get(tag, "content")):
        return resolve(href)
    # The record's text holds the article already.
    return None if attributes.get("itemprop") == "articleBody" else first_text(node, _LONGEST_VALUE)
