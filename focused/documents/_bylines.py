"""The author and date that a page shows its readers, for pages that state none in their metadata."""

import re
from contextlib import suppress
from datetime import date

from focused.documents._dates import iso_day, month_number
from focused.documents._elements import CAPTION, CODE, DATE_MARK, HEADING
from focused.documents._layout import Layout
from focused.documents._model import Byline
from focused.documents._strings import one_line

_BY = r"(?:(?:written |posted |geschrieben )?(?:by|von|par|por|door|di|av|af)|aut(?:h?or|eur|orin|ore)|text(?=:)) ?:? "
_NAME = re.compile(
    rf"(?:{_BY})?([^\d|,:@/·•()]{{3,60}}?)(?: (?-i:on|am|le|el|in|[-–—]) .*| \w+day,.*| ?[|,·•/(\d].*)?", re.I
)
_BYLINE = re.compile(rf"(?:^|[\d|·•,–-] ){_BY}", re.I)
_PARTICLES = frozenset({"and", "und", "et", "y", "e", "&", "von", "van", "de", "der", "da", "del", "la"})
_DATE = re.compile(
    r"(?<![\d.])(?:(?P<numeric>\d\d?\. ?\d\d?\. ?(?:\d{4}|[0-2]\d)|\d\d?[-/]\d\d?[-/]\d{4})"
    r"|\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?"
    r"|(?P<named>\d\d?(?:\.|st|nd|rd|th|er|º)? (?:de |of )?[^\W\d]{3,}\.?,? (?:de )?\d{4}"
    r"|\b[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?,? (?:[\d:]+ )?\d{4}))(?!\d)"
)
_UPDATED = re.compile("updat|modifi|aktualis|actualiz|mis à jour", re.I)
_SENTENCE = re.compile(r"[^\W\d]+ [^\W\d]+ .*(?<![ap]\.m)\.(?: ©.*)?")
_LONGEST_BYLINE = 120


def byline_of(layout: Layout, headline: int | None, content: list[int], has_author: bool) -> Byline:
    def short(*ranges: tuple[int, int]) -> list[str]:
        return [
            layout.texts[block]
            for start, end in ranges
            for block in range(max(start, 0), min(end, len(layout.texts)))
            if not layout.flags[block] & (CODE | HEADING | CAPTION) and len(layout.texts[block]) <= _LONGEST_BYLINE
            if block != headline
        ]

    top, end = (content[0] if headline is None else headline, content[-1]) if content else (0, 0)
    below = [] if headline is None else short((top + 1, top + 4))
    return Byline(layout.marks, below, short((top, top + 10), (top - 3, top), (end, end + 4)), has_author)


def shown_author(byline: Byline) -> str | None:
    """The one name in the elements that are best marked as the author's, or that in a line such as "By Ada Stone"."""
    for rank in sorted({rank for rank, _ in byline.marks} - {DATE_MARK}):
        if names := {name for it, text in byline.marks if it == rank and (name := _name(one_line(text)))}:
            if len(names) == 1:
                return names.pop()
            break  # Several belong to the items of a list, not to the page.
    written = (_name(line[found.end() :]) for line in _unlike_prose(byline.lines) if (found := _BYLINE.search(line)))
    return next((name for name in written if name and " " in name), None)


def shown_date(byline: Byline, stated: str | None, language: str) -> str | None:
    """A reader takes a date just below the headline for the page's. Otherwise the `stated` one counts."""
    first = [
        line for line in _unlike_prose(byline.below_headline)[:1] if _DATE.match(line) and not _UPDATED.search(line)
    ]
    if day := _written_date(first, language):
        return day
    marked = {text for rank, text in byline.marks if rank == DATE_MARK}
    days = {iso_day(text) if text[4:5] == "-" else _written_date([one_line(text)], language) for text in marked} - {
        None
    }
    day = days.pop() if len(days) == 1 else _written_date(_unlike_prose(byline.lines), language)
    # Metadata is often in UTC. If the page shows the day before or after, that is the date where it was written.
    is_other_day = stated and day and abs((date.fromisoformat(stated) - date.fromisoformat(day)).days) > 1
    return stated if is_other_day else day or stated


def _unlike_prose(lines: list[str]) -> list[str]:
    return [line for line in lines if not _SENTENCE.fullmatch(line)]


def _name(text: str) -> str | None:
    found = _NAME.fullmatch(text)
    words = found[1].split() if found else []
    is_name = 0 < len(words) < 7 and all(not word[0].islower() or word in _PARTICLES for word in words)
    return " ".join(words) if is_name and words[0][0].isalpha() and not re.fullmatch(_BY, f"{text} ", re.I) else None


def _written_date(lines: list[str], language: str) -> str | None:
    """The first whole date in the lines."""
    for found in (found for line in lines for found in _DATE.finditer(line)):
        numbers = re.findall(r"\d+", found[0])
        if found["named"]:
            month = next(filter(None, map(month_number, re.findall(r"[^\W\d]{3,}", found[0]))), 0)
            numbers = [numbers[-1], str(month), numbers[0]]
        elif found["numeric"]:
            day, month_, year = numbers
            # With slashes, English puts the day or the month first. Other languages put the day first.
            if language == "en" and "." not in found[0]:
                if day != month_ and max(int(day), int(month_)) <= 12:
                    continue
                month_, day = sorted((day, month_), key=int)
            numbers = [year if len(year) == 4 else f"20{year}", month_, day]
        with suppress(ValueError):
            if read := iso_day(date(*map(int, numbers)).isoformat()):
                return read
    return None
