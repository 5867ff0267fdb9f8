"""A spider's values and items as JSON, so that they can be stored. No pickle."""

import base64
import json
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.utils.misc import load_object
from scrapy.utils.serialize import ScrapyJSONEncoder

TAG = "__focused__"


def encoded(value: Any) -> Any:
    """Raises TypeError for what JSON can't give back as it was."""
    kind = type(value)
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if kind is list:
        return [encoded(item) for item in value]
    if kind is dict and all(type(key) is str for key in value) and TAG not in value:
        return {key: encoded(item) for key, item in value.items()}
    if kind in (dict, tuple, set, frozenset):
        return {TAG: kind.__name__, "value": [encoded(item) for item in (value.items() if kind is dict else value)]}
    if kind is bytes:
        return {TAG: "bytes", "value": base64.b64encode(value).decode()}
    if kind in (date, datetime, Decimal):
        return {TAG: kind.__name__, "value": str(value)}
    if is_item(value) and not isinstance(value, dict) and "." not in kind.__qualname__:
        fields = encoded(dict(ItemAdapter(value)))
        return {TAG: "item", "value": [f"{kind.__module__}.{kind.__name__}", fields]}
    raise TypeError(f"a {kind.__name__} can't be stored")


def _item(value: list[Any]) -> Any:
    kind = load_object(value[0])
    if not ItemAdapter.is_item_class(kind):
        raise TypeError(f"{value[0]} is no item class")
    return kind(**value[1])


_DECODERS: dict[str, Any] = {
    **{kind.__name__: kind for kind in (dict, tuple, set, frozenset, Decimal)},
    **{kind.__name__: kind.fromisoformat for kind in (date, datetime)},
    "bytes": base64.b64decode,
    "item": _item,
}


def decoded(found: dict[str, Any]) -> Any:
    return _DECODERS[found[TAG]](found["value"]) if TAG in found else found


class _PlainEncoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        if hasattr(o, "tolist"):  # NumPy's numbers and arrays.
            return o.tolist()
        try:
            return super().default(o)
        except TypeError:
            return str(o)


def plain_json(value: Any) -> Any:
    """The nearest JSON value, for people and other programs to read. NaN and infinity become null."""
    return json.loads(_PlainEncoder(skipkeys=True).encode(value), parse_constant=lambda _: None)
