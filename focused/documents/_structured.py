"""A page's schema.org items, from JSON-LD and from microdata, both as JSON-LD writes them."""

import json
import math
import re
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focused.documents._addresses import Resolver
from focused.documents._layout import Layout
from focused.documents._strings import clean, first_text, one_line

Item = dict[str, Any]

_MOST_ITEMS, _MOST_PROPERTIES, _DEEPEST, _LONGEST_SCRIPT, _LONGEST_VALUE = 100, 1000, 20, 1_000_000, 2000
_VALUE_ATTRIBUTES = {"time": "datetime", "data": "value", "meter": "value"}


def listed(value: Any) -> list[Any]:
    """A property may have one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def linked_data(source: str) -> list[Item]:
    """The items of a JSON-LD script, with `@graph` flattened."""
    # Sites wrap it in CDATA or a comment, or end it with a semicolon.
    start = re.search(r"(?<!CDATA)\[\s*+\{|\{|$", source).start()  # type: ignore[union-attr]
    try:
        found = [_storable(json.JSONDecoder(strict=False).raw_decode(source[:_LONGEST_SCRIPT], start)[0])]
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
        return clean(value)
    if depth > _DEEPEST or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {_storable(name): _storable(inner, depth + 1) for name, inner in value.items()}
    return [_storable(inner, depth + 1) for inner in value] if isinstance(value, list) else value


def microdata(tree: LexborHTMLParser, resolve: Resolver) -> list[Item]:
    """The top-level items that have a schema.org type and a property."""
    scopes: dict[int, tuple[Item, int]] = {}  # By element: its item, and how deep that is nested.
    top = []
    for node in tree.css(":is([itemscope], [itemprop])")[:_MOST_PROPERTIES]:
        names, parent = node.attrs.sget("itemprop").split()[:3], node.parent
        while parent is not None and parent.mem_id not in scopes:
            parent = parent.parent
        owner, depth = scopes[parent.mem_id] if parent and names else (None, 0)
        value: Any = None
        if "itemscope" in node.attrs:
            types, names = node.attrs.sget("itemtype").split(), names[:1]  # Under several names, items would multiply.
            value = {"@type": types[0].rstrip("/").rpartition("/")[2]} if types else {}
            scopes[node.mem_id] = value, depth + 1
            if owner is None and types and "schema.org" in types[0]:
                top.append(value)
        if owner is not None and depth < _DEEPEST and (value is not None or (value := _value(node, resolve))):
            owner |= {name: [*listed(owner[name]), value] if name in owner else value for name in names}
    return [item for item in top if len(item) > 1][:_MOST_ITEMS]


def _value(node: LexborNode, resolve: Resolver) -> str | None:
    get = node.attributes.get
    if stated := get("content") or get(_VALUE_ATTRIBUTES.get(node.tag or "", "content")):
        return one_line(stated, _LONGEST_VALUE)
    if href := get("href") or get("src") or get("data"):
        return resolve(href)
    if get("itemprop") == "articleBody":  # The record's text holds the article already.
        return None
    if any(child.css_first("[itemprop]") for child in node.iter()):  # Walks of nested elements take quadratic time.
        return first_text(node, _LONGEST_VALUE)
    return one_line(" ".join(Layout(node).texts), _LONGEST_VALUE)
