"""Finding and ordering pages. static/offline.js does it by the same rules."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

from focused.collection.overview import UNDATED, has_score
from focused.errors import InputError
from focused.store import Fate, Page, PageRow
from focused.text import fold

_PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’‚ʼ´", "'") | dict.fromkeys("“”„«»「」", '"') | {"\u00ad": ""})
_MOST_TERMS = 30
_SCORED = frozenset(map(str, (Fate.KEPT, Fate.OFF_TOPIC, Fate.DROPPED)))
_NOT_DROPPED = (Fate.KEPT, Fate.INDEX)


def _folded(text: str) -> str:
    return fold(text if text.isascii() else text.translate(_PLAIN_QUOTES))


@cache
def searchable(title: str, url: str) -> str:
    return " ".join(_folded(f"{title} {url} {unquote(url) if '%' in url else ''}").replace('"', " ").split())


def filtered(pages: list[PageRow], query: Mapping[str, str]) -> list[PageRow]:
    """By the filters that need only a page's own row. A search's `words` may hold quoted phrases."""
    if fate := query.get("fate"):
        pages = [it for it in pages if it.fate == fate or (fate == "not kept" and it.fate not in _NOT_DROPPED)]
    if period := query.get("period"):
        pages = [page for page in pages if (page.published or UNDATED).startswith(period)]
    for name, field in (("topic", "topic"), ("site", "host"), ("language", "language")):
        if value := query.get(name):
            pages = [page for page in pages if getattr(page, field) == value]
    found = re.findall(r'"([^"]*)"?|([^\s"]+)', _folded(query.get("words", "")))
    if len(terms := {" ".join((phrase or word).split()).strip("' ") for phrase, word in found}) > _MOST_TERMS:
        raise InputError(f"The search is too long. Give at most {_MOST_TERMS} words.")
    for term in terms:
        pages = [page for page in pages if term in searchable(page.title, page.url)]
    return pages


def _doubt(page: PageRow) -> float:
    is_open = page.answer is None and page.fate in _SCORED and has_score(page)
    return abs(page.score - Page.RELEVANT_FROM) if is_open else 1.0


def _merit(page: PageRow) -> float:
    return 2 + page.score if page.fate == Fate.KEPT else page.score if has_score(page) else -1.0


def ordered(pages: list[PageRow], order: str) -> list[PageRow]:
    """`pages` are in the order of fetching, which also breaks ties."""
    if order in ("fetched", "latest"):
        return pages if order == "fetched" else pages[::-1]
    keys: dict[str, Callable[[PageRow], Any]] = {"unsure": _doubt, "newest": lambda it: it.published or ""}
    return sorted(pages, key=keys.get(order, _merit), reverse=order != "unsure")
