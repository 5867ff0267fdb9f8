"""Dates as documents state them."""

from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import cast

# What software writes when it has no date.
_PLACEHOLDERS = frozenset({date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1601, 1, 1)})
_LONGEST_DATE = 100
# The months' names in the commonest languages that spell them out, and the stems of those that are inflected.
_MONTHS = (
    "january januar januari jänner janvier enero janeiro gennaio ianuar stycz ledna tammikuu ocak январ січ ιανουαρ",
    "february februar februari février febrero fevereiro febbraio lut února helmikuu şubat феврал лют φεβρουαρ",
    "march märz mars marzo março maart marts martie maret március marca března maaliskuu mart март берез μαρτ",
    "april avril abril aprile aprilie április kwiet dubna huhtikuu nisan апрел квіт απριλ",
    "may mai mayo maio maggio mei maj maja maig május května toukokuu mayıs мая май трав μαΐ μαι",
    "june juni juin junio junho giugno iunie juny június czerw června kesäkuu haziran июн черв ιουν",
    "july juli juillet julio julho luglio iulie juliol július lip července heinäkuu temmuz июл лип ιουλ",
    "august augusti augustus août agosto agustus sierp srpna elokuu ağustos август серп αυγ",
    "september septembre septiembre setembro settembre septembrie wrze září syyskuu eylül сентябр верес σεπτεμβρ",
    "october oktober octobre octubre outubro ottobre octombrie paździer října lokakuu ekim октябр жовт οκτωβρ",
    "november novembre noviembre novembro noiembrie listopad marraskuu kasım ноябр листопад νοεμβρ",
    "december dezember desember décembre diciembre dezembro dicembre decembrie grud prosince joulukuu aralık декабр "
    "груд δεκεμβρ",
)
_LONGEST_ENDING = 4


@lru_cache(maxsize=1000)
def month_number(word: str) -> int | None:
    """From a month's name, which may be shortened or inflected."""
    word = word.lower()
    names = [(name, number) for number, line in enumerate(_MONTHS, 1) for name in line.split()]
    months = (
        {number for name, number in names if name == word}
        or {number for name, number in names if name.startswith(word)}
        or {number for name, number in names if word.startswith(name) and len(word) - len(name) <= _LONGEST_ENDING}
    )
    return months.pop() if len(months) == 1 else None


def iso_day(stated: str | None) -> str | None:
    """YYYY-MM-DD, if a whole and unambiguous date is stated."""
    # What follows an ISO day can't change it, and is often in a form that only the slowest reader knows.
    moment = _moment(stated[:10] if stated and stated[4:8:3] == "--" and stated[8:10].isdigit() else stated)
    return moment.date().isoformat() if moment else None


def iso_moment(stated: str | None) -> str | None:
    """An ISO date, with the time in UTC if one is stated, so that two changes on one day differ."""
    if not stated or ":" not in stated:
        return iso_day(stated)
    if not (moment := _moment(stated)):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")


def _moment(stated: str | None) -> datetime | None:
    if stated := (stated or "").strip()[:_LONGEST_DATE]:
        for read in (datetime.fromisoformat, parsedate_to_datetime, _free_form):
            with suppress(ValueError, ArithmeticError):
                moment = read(stated)
                moment.utcoffset()  # Raises ValueError for an offset of a day or more.
                return moment if 1500 <= moment.year < 2200 and moment.date() not in _PLACEHOLDERS else None
    return None


def _free_form(stated: str) -> datetime:
    """dateutil guesses what a date leaves open, so it is asked twice with opposite defaults."""
    from dateutil.parser import parse

    first, second = (
        parse(stated, default=default, dayfirst=day_first, fuzzy=True, tzinfos=lambda _, offset: offset)
        for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), not stated[:4].isdigit()))
    )
    if first != second:
        raise ValueError(f"{stated!r} is incomplete or ambiguous")
    return cast(datetime, first)
