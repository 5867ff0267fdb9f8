"""A page's title as a reader would give it: the headline, without the site's name."""

import re

from focused.documents._addresses import host_of
from focused.documents._elements import HEADING
from focused.documents._layout import Layout
from focused.documents._page import HtmlPage
from focused.documents._strings import without_tags

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«›>/~]+|::)\s+|\s*[|｜]+\s*)")
_WORD = re.compile(r"\w+")
_HOME_PAGE = re.compile(r"(?:https?://[^/]+)?/(?:index\.\w+)?|https?://[^/]+")
_MOST_HEADINGS, _LONGEST_TITLE = 100, 300
_RANKS = {"h1": 1.0, "h2": 0.8, "h3": 0.7}


def headline(page: HtmlPage, layout: Layout, sites: set[str]) -> tuple[str, int | None]:
    """The title, and the block that shows it, if one does. Stated titles tell which heading that is."""
    # Those that are meant for other programs come first, as they less often hold the site's name.
    titles = [it for thing in page.things if isinstance(it := thing.get("headline"), str)]
    titles += page.stated("citation_title", "og:title", "twitter:title", "dc.title")[:10]
    stated = [_without_site(it, sites) for it in dict.fromkeys([*map(without_tags, titles), page.title]) if it]
    homes = {it.first_block for it in layout.anchors[:_MOST_HEADINGS] if it.words and _HOME_PAGE.fullmatch(it.href)}
    texts, wanted, fits, tops = layout.texts, list(map(_words, stated)), dict[int, float](), []
    for block in [block for block, flags in enumerate(layout.flags) if flags & HEADING][:_MOST_HEADINGS]:
        text, tag, words = texts[block], layout.elements[layout.regions[block]].tag, _words(texts[block])
        if len(text) <= _LONGEST_TITLE and block not in homes and letters(text) not in sites:
            if tag == "h1" and text in stated:
                return text, block
            overlap = max([2 * len(words & other) / (len(words) + len(other) or 1) for other in wanted], default=0)
            fit = 0.5 + overlap / 2 if tag == "h1" and overlap >= 0.5 else overlap * _RANKS.get(tag, 0.65)
            fits[block] = 0.5 if not fits and any(title.startswith(f"{text}: ") for title in stated) else fit
            tops += [block] * (tag == "h1")
    best = max(fits, key=fits.__getitem__, default=-1)
    # Some templates set the headline in a <div>, and keep headings for the sections.
    for block, text in enumerate(texts[:_MOST_HEADINGS] if fits.get(best, 0) < 1 else ()):
        if text in stated and not layout.linked[block] and "title" in layout.elements[layout.regions[block]].words:
            return text, block
    if fits.get(best, 0) >= 0.5:
        # A heading may start with a label such as "Opinion" in an element of its own, which a stated title leaves out.
        last = " ".join([part for part in layout.parts[slice(*layout.spans[best])] if part.strip()][-1].split())
        return last if _words(last) in wanted and texts[best].endswith(last) else texts[best], best
    if len(tops) == 1 and not layout.linked[tops[0]]:
        return texts[tops[0]], tops[0]
    return (stated[0], None) if stated else next(((texts[block], block) for block in fits), ("", None))


def _without_site(title: str, sites: set[str]) -> str:
    """The site's name stands at one end. If neither end is known to be it, a short last part is taken for it."""
    name, colon, rest = title.partition(": ")
    if colon and letters(name) in sites:
        return rest
    if len(parts := _SEPARATOR.split(title.strip("| "))) == 1:
        return title
    is_last_long = letters(parts[-1]) not in sites and len(parts[-1]) > max(40, len(title) / 2)
    if letters(parts[0]) in sites or (is_last_long and len(parts[0]) < 25):
        return "".join(parts[2:])
    return title if is_last_long else "".join(parts[:-2])


def site_names(page: HtmlPage) -> set[str]:
    """The `letters` of the names that the site may go by."""
    labels = host_of(page.url).removeprefix("www.").split(".")
    names = page.meta("og:site_name", "application-name"), "".join(labels), "".join(labels[:-1]), *labels[-2:-1]
    return set(map(letters, names)) - {""}


def letters(text: str) -> str:
    return "".join(_WORD.findall(text.casefold()))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
