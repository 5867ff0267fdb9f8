"""What an address says by itself."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_INDEX_NAMES = frozenset(("", "index", "default", "home"))
_PAGE_EXTENSIONS = frozenset(("", "htm", "html", "shtml", "xhtml", "php", "asp", "aspx", "jsp", "cfm"))
_DIGIT = re.compile(r"\d")
_LONGEST_EXTENSION = 5


class Path(NamedTuple):
    site: str
    directory: str
    """The one that holds it. An index page stands for its own directory, and so lies in the one above."""
    shape: str
    """What the addresses of one kind of page on a site tend to share."""
    folder_words: str
    words: str
    """Those of its last step and its query."""
    depth: int
    index_like: bool
    numbered: bool
    query: bool
    file: bool


def read_path(url: str) -> Path:
    _, _, site, rest = url.split("/", 3)
    path, _, query = rest.partition("?")
    *steps, name = path.split("/")
    stem, dot, extension = name.lower().rpartition(".")
    if dot and len(extension) <= _LONGEST_EXTENSION and extension.isalpha():
        name = name[: len(stem)]
    else:
        stem, extension = name.lower(), ""
    index_like = stem in _INDEX_NAMES or (bool(steps) and steps[-1].lower().endswith(stem))
    if not index_like:
        steps.append(name)
    words = unquote(" ".join(steps[:-1])), unquote(" ".join([*steps[-1:], query]))
    numbered = bool(steps and _DIGIT.search(unquote(steps[-1])))
    shape = f"{site} {len(steps)} {index_like or extension} {numbered} {bool(query)} {path[:1].isalnum()}"
    directory = "/".join([site, *steps[:-1]])
    file = extension not in _PAGE_EXTENSIONS
    return Path(site, directory, shape, *words, len(steps), index_like, numbered, bool(query), file)
