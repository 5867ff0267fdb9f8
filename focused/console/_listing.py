"""Finding and ordering pages. static/offline.js does it by the same rules."""

import heapq
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from focused.collection.overview import UNDATED, has_score
from focused.errors import InputError
from focused.store import Fate, Page, PageRow
from focused.text import fold

_PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’‚ʼ´", "'") | dict.fromkeys("“”„«»「」", '"') | {"\u00ad": ""})
_TERM = re.compile(r'"([^"]*)"?|([^\s"]+)')
_MOST_TERMS = 30
_FEW = 1000
_NOT_DROPPED = (Fate.KEPT, Fate.INDEX)
_SCORED = frozenset(map(str, (Fate.KEPT, Fate.OFF_TOPIC, Fate.DROPPED)))
_KEPT = str(Fate.KEPT)


def _folded(text: str) -> str:
    return fold(text if text.isascii() else text.translate(_PLAIN_QUOTES))


def searchable(page: PageRow) -> str:
    text = f"{page.title} {page.url} {unquote(page.url) if '%' in page.url else ''}"
    return " ".join(_folded(text).replace('"', " ").split())


def search_terms(words: str) -> list[str]:
    """The words of a search, and each quoted phrase as one."""
    found = (" ".join((phrase or word).split()).strip("' ") for phrase, word in _TERM.findall(_folded(words)))
    terms = list(dict.fromkeys(filter(None, found)))
    if len(terms) > _MOST_TERMS:
        raise InputError(f"The search is too long. Give at most {_MOST_TERMS} words.")
    return terms


def filtered(pages: list[PageRow], query: Mapping[str, str]) -> list[PageRow]:
    """By the filters that need only a page's own row."""
    if fate := query.get("fate"):
        pages = [it for it in pages if it.fate == fate or (fate == "not kept" and it.fate not in _NOT_DROPPED)]
    if period := query.get("period"):
        pages = [page for page in pages if (page.published or UNDATED).startswith(period)]
    for name, field in (("topic", "topic"), ("site", "host"), ("language", "language")):
        if value := query.get(name):
            pages = [page for page in pages if getattr(page, field) == value]
    return pages


def _doubt(page: PageRow) -> float:
    is_open = page.answer is None and page.fate in _SCORED and has_score(page)
    return abs(page.score - Page.RELEVANT_FROM) if is_open else 1.0


def _merit(page: PageRow) -> float:
    return 2 + page.score if page.fate == _KEPT else page.score if has_score(page) else -1.0


def first(pages: list[PageRow], order: str, count: int) -> list[PageRow]:
    """The first `count` in that order. `pages` are in the order of fetching, which also breaks ties."""
    if order == "fetched":
        return pages[:count]
    if order == "latest":
        return pages[: -count - 1 : -1]
    keys: dict[str, Callable[[PageRow], Any]] = {
        "unsure": lambda it: -_doubt(it),
        "newest": lambda it: it.published or "",
    }
    key = keys.get(order, _merit)
    return heapq.nlargest(count, pages, key) if count < _FEW else sorted(pages, key=key, reverse=True)[:count]
