"""A page's title as a reader would give it: the headline, without the site's name."""

import re
from urllib.parse import urlsplit

from focused.documents._elements import HEADING
from focused.documents._layout import Layout
from focused.documents._metadata import Metadata

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«›>/~]+|::)\s+|\s*[|｜]+\s*)")
_WORD = re.compile(r"\w+")
_HOME_PAGE = re.compile(r"(?:https?://[^/]+)?/(?:index\.\w+)?|https?://[^/]+")
_MOST_HEADINGS = 100
_LONGEST_TITLE = 300
_RANKS = {"h1": 1.0, "h2": 0.8, "h3": 0.7}


def headline(metadata: Metadata, url: str, layout: Layout) -> tuple[str, int | None]:
    """The title, and the block that shows it, if one does. Stated titles tell which heading that is."""
    texts, sites = layout.texts, _site_names(metadata, url)
    stated = [
        _without_site(title, sites) for title in dict.fromkeys((*metadata.headlines(), metadata.title())) if title
    ]
    homes = {it.first_block for it in layout.anchors[:_MOST_HEADINGS] if it.words and _HOME_PAGE.fullmatch(it.href)}
    headings: dict[int, str] = {}
    for block in [block for block, flags in enumerate(layout.flags) if flags & HEADING][:_MOST_HEADINGS]:
        text, tag = texts[block], layout.elements[layout.regions[block]].tag
        if len(text) <= _LONGEST_TITLE and block not in homes and _letters(text) not in sites:
            if tag == "h1" and text in stated:
                return text, block
            headings[block] = tag
    wanted, first = [_words(title) for title in stated], next(iter(headings), None)

    def fit(block: int) -> float:
        if block == first and any(title.startswith(f"{texts[block]}: ") for title in stated):
            return 0.5
        words = _words(texts[block])
        overlap = max((2 * len(words & other) / (len(words) + len(other) or 1) for other in wanted), default=0)
        if headings[block] == "h1" and overlap >= 0.5:
            return 0.5 + overlap / 2
        return overlap * _RANKS.get(headings[block], 0.65)

    best = max(headings, key=fit, default=None)
    if best is None or fit(best) < 1:
        # Some templates set the headline in a <div>, and keep headings for the sections.
        for block, text in enumerate(texts[:_MOST_HEADINGS]):
            if text in stated and not layout.linked[block] and "title" in layout.elements[layout.regions[block]].words:
                return text, block
    if best is not None and fit(best) >= 0.5:
        return _without_kicker(layout, best, wanted), best
    tops = [block for block, tag in headings.items() if tag == "h1"]
    if len(tops) == 1 and not layout.linked[tops[0]]:
        return texts[tops[0]], tops[0]
    return (stated[0], None) if stated else ("", None) if first is None else (texts[first], first)


def _without_kicker(layout: Layout, heading: int, stated: list[set[str]]) -> str:
    """A heading may hold a label such as "Opinion" in an element of its own, which a stated title leaves out."""
    pieces = [part for part in layout.parts[slice(*layout.spans[heading])] if part.strip()]
    text, last = layout.texts[heading], " ".join(pieces[-1].split())
    return last if len(pieces) > 1 and _words(last) in stated and text.endswith(last) else text


def is_site_name(name: str, metadata: Metadata, url: str) -> bool:
    return _letters(name) in _site_names(metadata, url)


def _without_site(title: str, sites: set[str]) -> str:
    """The site's name stands at one end. If neither end is known to be it, a short last part is taken for it."""
    name, colon, rest = title.partition(": ")
    if colon and _letters(name) in sites:
        return rest
    parts = _SEPARATOR.split(title.strip("| "))
    if len(parts) == 1:
        return title
    if _letters(parts[0]) in sites:
        return "".join(parts[2:])
    if _letters(parts[-1]) not in sites and len(parts[-1]) > max(40, len(title) / 2):
        return "".join(parts[2:]) if len(parts[0]) < 25 else title
    return "".join(parts[:-2])


def _site_names(metadata: Metadata, url: str) -> set[str]:
    labels = (urlsplit(url).hostname or "").removeprefix("www.").split(".")
    return set(map(_letters, (metadata.site_name(), "".join(labels), "".join(labels[:-1]), *labels[-2:-1]))) - {""}


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.casefold()))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
