"""What every kind of search service has in common."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from focused.documents import without_tags
from focused.topics.discovery._queries import SearchQuery


class SearchResult(NamedTuple):
    url: str
    title: str
    snippet: str


Search = Callable[[SearchQuery], Iterator[list[SearchResult]]]
"""Yields a query's pages of results, and asks for each only when it is wanted."""


class ServiceError(Exception):
    """The service can't be used now. The message continues a sentence that begins with its name."""


class WrongKind(ServiceError):
    """Something answered, but not as this kind of service would."""


class Forbidden(WrongKind):
    """The answer was 403, which may mean the right address and a feature that is turned off."""


def plain(markup: object) -> str:
    """A title or a snippet as one line of text."""
    # Highlights may mark a part of a word, and other tags part words.
    text = re.sub(r"</?(?:span|b|em|strong|mark)\b[^<>]*>", "", markup[:4000]) if isinstance(markup, str) else ""
    return without_tags(text, 600)
