"""Tidying of crawled text."""

import html
import re
from itertools import islice

from selectolax.lexbor import LexborNode

CONTEXT_WORDS = 12
CONTEXT_CHARACTERS = 120
"""Also the bound for scripts that are written without spaces."""

_UNWANTED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
_TAG = re.compile(r"</?[a-zA-Z!][^<>]*>")


def clean(text: str) -> str:
    """Without control characters, soft hyphens and lone surrogates."""
    if text.replace("\n", "").isprintable():
        return text
    return _UNWANTED.sub(lambda match: " " if match[0].isspace() else "", text).replace("\xa0", " ")


def one_line(text: str | None, limit: int = 300) -> str:
    if not text:
        return ""
    if len(text) <= limit and "  " not in (text := text.strip()) and text.isprintable():
        return text
    return " ".join(clean(text[: limit * 8]).split())[:limit].rstrip()


def first_text(node: LexborNode, limit: int = 300) -> str:
    """The start of an element's text. Reading all of it would take quadratic time where such elements nest."""
    return one_line("".join([it.text_content or "" for it in islice(node.traverse(include_text=True), 200)]), limit)


def without_tags(markup: str, limit: int = 300) -> str:
    """A line of text from a snippet that may be HTML."""
    return one_line(html.unescape(_TAG.sub(" ", markup[: limit * 20])), limit)


def words_around(text: str, start: int, end: int, first: int = 0, last: int | None = None) -> str:
    """The words just before `start` and just after `end`, from within `text[first:last]`."""
    last = len(text) if last is None else last
    if first >= start and last <= end:
        return ""
    before = text[max(first, start - CONTEXT_CHARACTERS) : start].split()
    after = text[end : min(last, end + CONTEXT_CHARACTERS)].split()
    # A word at the edge of the window may be cut.
    if start - CONTEXT_CHARACTERS > first and len(before) > 3:
        del before[0]
    if end + CONTEXT_CHARACTERS < last and len(after) > 3:
        del after[-1]
    return " ".join(before[-CONTEXT_WORDS:] + after[:CONTEXT_WORDS])
