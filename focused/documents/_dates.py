"""Dates as documents state them."""

import re
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

_NUMERIC = re.compile(r"\s*(?:D:)?(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d)(\d\d))")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WRITTEN = (
    re.compile(rf"\b{_DAY}[ -]{_MONTH},?[ -](?P<year>\d{{4}})\b", re.I),
    re.compile(rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})\b", re.I),
)
# What software writes when it has no date.
_PLACEHOLDERS = frozenset({date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1601, 1, 1)})


def iso_day(stated: str | None) -> str | None:
    """YYYY-MM-DD, if a whole and unambiguous date is stated."""
    stated = (stated or "")[:100]
    if found := _NUMERIC.match(stated):
        year, month, day = (int(part) for part in found.groups() if part)
    elif found := _WRITTEN[0].search(stated) or _WRITTEN[1].search(stated):
        year, month, day = (
            int(found["year"]),
            _MONTHS.index(found["month"].lower().replace("ſ", "s")) + 1,
            int(found["day"]),
        )
    else:
        return None
    try:
        parsed = date(year, month, day)
    except ValueError:
        return None
    return parsed.isoformat() if 1500 <= year < 2200 and parsed not in _PLACEHOLDERS else None


def iso_moment(stated: str | None) -> str | None:
    """An ISO date, with the time in UTC where one is stated, so that two changes on one day differ."""
    stated = (stated or "").strip()[:100]
    if ":" in stated:
        for read in (datetime.fromisoformat, parsedate_to_datetime):
            try:
                moment = read(stated)
                moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            except (ValueError, OverflowError):
                continue
            return moment.isoformat(timespec="seconds") if iso_day(moment.date().isoformat()) else None
    return iso_day(stated)
