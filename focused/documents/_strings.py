"""Tidying of crawled text."""

import html
import re
from itertools import islice

from selectolax.lexbor import LexborNode

CONTEXT_WORDS, _CONTEXT_CHARACTERS = 12, 120  # The second is the bound for scripts that are written without spaces.
_UNWANTED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
_TAG = re.compile(r"</?[a-zA-Z!][^<>]*>")


def clean(text: str) -> str:
    """Without control characters, soft hyphens and lone surrogates."""
    if text.replace("\n", "").isprintable():
        return text
    return _UNWANTED.sub(lambda match: " " if match[0].isspace() else "", text).replace("\xa0", " ")


def one_line(text: str | None, limit: int = 300) -> str:
    line = " ".join(text[: limit * 8].split()) if text else ""
    return (line if line.isprintable() else " ".join(clean(line).split()))[:limit].rstrip()


def first_text(node: LexborNode, limit: int = 300) -> str:
    """The start of an element's text. Reading all of it would take quadratic time where such elements nest."""
    return one_line("".join([it.text_content or "" for it in islice(node.traverse(include_text=True), 200)]), limit)


def without_tags(markup: str, limit: int = 300) -> str:
    """A line of text from a snippet that may be HTML."""
    return one_line(html.unescape(_TAG.sub(" ", markup[: limit * 20])), limit)


def nearest_words(before: str, after: str) -> str:
    """A link's context, from the text on either side of it."""
    before = " ".join(before[-4 * _CONTEXT_CHARACTERS :].rsplit(None, CONTEXT_WORDS)[-CONTEXT_WORDS:])
    after = " ".join(after[: 4 * _CONTEXT_CHARACTERS].split(None, CONTEXT_WORDS)[:CONTEXT_WORDS])
    words = f"{before[-_CONTEXT_CHARACTERS:]} {after[:_CONTEXT_CHARACTERS]}".strip()
    return words if words.isprintable() else clean(words)


def words_around(text: str, start: int, end: int) -> str:
    return nearest_words(text[max(start - 500, 0) : start], text[end : end + 500])
