"""Reads an option's value, as text or as Python has it. Each reader takes the name too, for its error.

The command line imports this module to show its help, so other packages are imported where they are needed.
"""

import difflib
import json
import math
import os
import re
from collections.abc import Callable, Collection, Iterable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from focused.errors import InputError
from focused.escaping import without_passwords

N = TypeVar("N", int, float)
Reader = Callable[[str, Any], Any]

SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def check_names(given: Iterable[str], known: Collection[str], what: str) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, list(known), 1)
            hint = f"Did you mean {near[0]}?" if near else f"Known: {', '.join(known)}."
            raise InputError(f"Unknown {what} {name}. {hint}")


def number(name: str, value: Any, kind: Callable[[Any], N], least: float = 0, most: float = math.inf) -> N:
    try:
        found = kind(str(value).strip())
    except ValueError:
        found = None
    if found is None or not (math.isfinite(found) and least <= found <= most):
        span = f"of at least {least:g}" if most == math.inf else f"between {least:g} and {most:g}"
        raise InputError(f"{name}={value} is not valid. Give a {'whole ' if kind is int else ''}number {span}.")
    return found


def whole(least: int = 0) -> Reader:
    return partial(number, kind=int, least=least)


def real(least: float = 0, most: float = math.inf) -> Reader:
    return partial(number, kind=float, least=least, most=most)


def switch(name: str, value: Any) -> bool:
    if (found := SWITCHES.get(str(value).strip().lower())) is None:
        raise InputError(f"{name}={value} is not valid. Give True or False.")
    return found


def text(name: str, value: Any) -> str | None:
    """A class gives its import path."""
    return import_path(value) if isinstance(value, type) else str(value) or None


def import_path(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}"


def lower_case(name: str, value: Any) -> str:
    return str(value).lower()


def path(name: str, value: Any) -> Path:
    return Path(value).expanduser()


def items(name: str, value: Any, commas: bool = True) -> list[str]:
    """A list, JSON, or one string."""
    if isinstance(value, str):
        try:
            parsed = json.loads(value)
        except ValueError:
            parsed = None
        value = parsed if isinstance(parsed, list) else value.split(",") if commas else [value]
    elif isinstance(value, Path):
        value = [value]
    return [str(item).strip() for item in value or () if str(item).strip()]


items_with_commas = partial(items, commas=False)


def paths(name: str, value: Any) -> list[Path]:
    is_one = isinstance(value, str) and os.access(value, os.F_OK)
    return [path(name, item) for item in items(name, value, commas=not is_one)]


def statuses(name: str, value: Any) -> list[int]:
    return [number(name, code, int) for code in items(name, value)]


def pairs(name: str, value: Any) -> dict[str, Any]:
    """A mapping, JSON, or `a=1,b=2`."""
    try:
        if not isinstance(value, str):
            return dict(value or {})
        if value.lstrip().startswith("{"):
            return dict(json.loads(value))
        return dict(pair.replace(" ", "").split("=") for pair in items(name, value))
    except ValueError:
        raise InputError(f"{name}={value} is not valid. Give pairs such as T=auto,c=0.4.") from None


def directives(name: str, value: Any) -> list[str]:
    found = [item.lower().replace("_", "-") for item in items(name, value)]
    check_names(found, ("crawl-delay", "noindex", "nofollow"), f"value of {name},")
    return found


def day(name: str, value: Any) -> date:
    from focused.topics import parse_date

    return parse_date(value, name)


def languages(name: str, value: Any) -> list[str] | None:
    """No codes for `any`."""
    from focused.documents import language_code

    tags = items(name, value)
    if [tag.lower() for tag in tags] == ["any"]:
        return []
    for tag in tags:
        if language_code(tag) is None:
            raise InputError(f"{name}: {tag!r} is not a language's code. Give codes such as en,de or zh, or `any`.")
    return list(dict.fromkeys(filter(None, map(language_code, tags)))) or None


def web_archives(name: str, value: Any) -> list[str]:
    from focused.archive import WebArchive

    return list(dict.fromkeys(WebArchive.named(item).prefix for item in items(name, value)))


def embedding_model(name: str, value: Any) -> str | None:
    from focused.text import DEFAULT_MODEL

    is_on = SWITCHES.get(str(value).lower().replace("none", ""))
    return str(value) if is_on is None else DEFAULT_MODEL if is_on else None


def selectors(name: str, value: Any) -> dict[str, str]:
    from focused.documents import content_selectors

    return content_selectors(value)


def fields(name: str, value: Any) -> dict[str, str]:
    from focused.documents import field_selectors

    return field_selectors(value)


def site_headers(name: str, value: Any) -> dict[str, dict[str, str]]:
    """No message repeats the value, which holds secrets."""
    try:
        table = json.loads(value) if value and isinstance(value, str) else value or {}
        found = {_site(name, site): {key.title(): it for key, it in headers.items()} for site, headers in table.items()}
        lines = [f"{key}: {it + ''}" for headers in found.values() for key, it in headers.items()]
    except (ValueError, AttributeError, TypeError):
        lines = [""]
    if not all(re.fullmatch(r"[\w-]+: [ -~]*", line) for line in lines):
        raise InputError(
            f'{name} is not valid. Give JSON such as {{"example.org": {{"Authorization": "Bearer x"}}}}, '
            "with each value on one line and in ASCII."
        )
    return found


def _site(name: str, given: str) -> str:
    """A host, a host and port, an origin or `*.domain`, spelt as normalised addresses have it."""
    from focused.documents import normalise, origin_of

    site = given.strip().removeprefix("*.")
    url = normalise(site if "://" in site else f"http://{site}")
    if url is None or url != f"{origin_of(url)}/":
        raise InputError(f"{name}: {without_passwords(given)!r} is not a site. Give one such as example.org.")
    return origin_of(url) if "://" in site else "*." * given.strip().startswith("*.") + url.split("/")[2]
