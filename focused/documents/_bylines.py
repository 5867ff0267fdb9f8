"""A page's title, date and author: as its metadata states them, and as it shows them to its readers."""

import re
from datetime import date

from focused.documents._addresses import host_of
from focused.documents._dates import DATE, iso_day
from focused.documents._elements import CAPTION, CODE, DATE_MARK, HEADING
from focused.documents._layout import Layout
from focused.documents._model import Byline
from focused.documents._page import HtmlPage
from focused.documents._strings import one_line, without_tags

_DATE_NAMES = (
    "og:article:published_time", "datepublished", "citation_publication_date", "citation_date", "dcterms.issued",
    "dc.date.issued", "parsely-pub-date", "sailthru.date", "pubdate", "publishdate", "publish-date", "publish_date",
    "publication_date", "published_time", "og:published_time", "article.published", "originalpublicationdate",
    "dcterms.created", "dc.date.created", "dcterms.date", "dc.date", "date",
)  # fmt: skip
_DATE_IN_PATH = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-][^/?]*[^\W\d]")
_BY = r"(?:(?:written |posted |geschrieben )?(?:by|von|par|por|door|di|av|af)|aut(?:h?or|eur|orin|ore)|text(?=:)) ?:? "
_NAME = rf"(?i)(?:{_BY})?([^\d|,:@/·•()]{{3,60}}?)(?: (?-i:on|am|le|el|in|[-–—]) .*| \w+day,.*| ?[|,·•/(\d].*)?"
_PARTICLES = ("and", "und", "et", "y", "e", "&", "von", "van", "de", "der", "da", "del", "la")
_SENTENCE = re.compile(r"[^\W\d]+ [^\W\d]+ .*(?<![ap]\.m)\.(?: ©.*)?")
_LONGEST_BYLINE, _NO_BYLINE = 120, CODE | HEADING | CAPTION
_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«›>/~]+|::)\s+|\s*[|｜]+\s*)")
_WORD = re.compile(r"\w+")
_HOME_PAGE = re.compile(r"(?:https?://[^/]+)?/(?:index\.\w+)?|https?://[^/]+")
_MOST_HEADINGS, _LONGEST_TITLE = 100, 300
_RANKS = {"h1": 1.0, "h2": 0.8, "h3": 0.7}


def title_of(page: HtmlPage, layout: Layout, sites: set[str]) -> tuple[str, int | None]:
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


def stated_date(page: HtmlPage, layout: Layout, language: str) -> str | None:
    stated = page.stated("article:published_time") + [str(thing.get("datePublished", "")) for thing in page.things]
    stated += page.stated(*_DATE_NAMES) + _DATE_IN_PATH.findall(page.url)
    return iso_day(*stated, language=language) or _marked_day(layout.marks, language)


def byline_of(layout: Layout, headline: int | None, content: list[int], has_author: bool) -> Byline:
    def short(start: int, end: int) -> list[str]:
        blocks = range(max(start, 0), min(end, len(layout.texts)))
        lines = [layout.texts[it] for it in blocks if it != headline and not layout.flags[it] & _NO_BYLINE]
        return [line for line in lines if len(line) <= _LONGEST_BYLINE]

    top, end = (content[0] if headline is None else headline, content[-1]) if content else (0, 0)
    lines = short(top, top + 10) + short(top - 3, top) + short(end, end + 4)
    return Byline(layout.marks, [] if headline is None else short(top + 1, top + 4), lines, has_author)


def shown_author(byline: Byline) -> str | None:
    """The one name in the elements that are best marked as the author's, or that in a line such as "By Ada Stone"."""
    marked = {(rank, name) for rank, text in byline.marks if rank != DATE_MARK and (name := _name(one_line(text)))}
    # Several names belong to the items of a list, not to the page.
    if len(names := [name for rank, name in marked if rank == min(marked)[0]]) == 1:
        return names[0]
    found = (re.search(rf"(?i)(?:^|[\d|·•,–-] ){_BY}(.*)", line) for line in _unlike_prose(byline.lines))
    return next((name for it in found if it and (name := _listed_names(it[1]) or _name(it[1])) and " " in name), None)


def shown_date(byline: Byline, stated: str | None, language: str) -> str | None:
    """A reader takes a date just below the headline for the page's. Otherwise the `stated` one counts."""
    for line in _unlike_prose(byline.below_headline)[:1]:
        is_update = re.search("(?i)updat|modifi|aktualis|actualiz|mis à jour", line)
        if DATE.match(line) and not is_update and (day := iso_day(line, language=language)):
            return day
    day = _marked_day(byline.marks, language) or iso_day(*_unlike_prose(byline.lines), language=language)
    # Metadata is often in UTC. If the page shows the day before or after, that is the date where it was written.
    is_other_day = stated and day and abs((date.fromisoformat(stated) - date.fromisoformat(day)).days) > 1
    return stated if is_other_day else day or stated


def _marked_day(marks: list[tuple[int, str]], language: str) -> str | None:
    """Several dated items make a list, which has no date of its own."""
    days = {iso_day(one_line(text), language=language) for rank, text in marks[:20] if rank == DATE_MARK} - {None}
    return days.pop() if len(days) == 1 else None


def _unlike_prose(lines: list[str]) -> list[str]:
    return [line for line in lines if not _SENTENCE.fullmatch(line)]


def _listed_names(text: str) -> str | None:
    """As in "Ada Stone, Bo Li and Cy Dunn". Without the "and", what follows a comma may as well be a job or a place."""
    found = re.fullmatch(r"([^,]+(?:, [^,]+)+?),? (?:and|und|et|&) (.+)", text)
    names = [_name(part) or "" for part in (*found[1].split(", "), found[2])] if found else [""]
    return "; ".join(names) if all(" " in name for name in names) else None


def _name(text: str) -> str | None:
    words = found[1].split() if (found := re.fullmatch(_NAME, text)) else []
    is_name = 0 < len(words) < 7 and all(not word[0].islower() or word in _PARTICLES for word in words)
    return " ".join(words) if is_name and words[0][0].isalpha() and not re.fullmatch(_BY, f"{text} ", re.I) else None
