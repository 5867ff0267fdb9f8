"""Dates as documents state them."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

# What software writes when it has no date.
_PLACEHOLDERS = frozenset({date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1601, 1, 1)})
# The months' names in the commonest languages that spell them out, and the stems of those that are inflected.
_MONTHS = (
    "january januar januari jänner janvier enero janeiro gennaio ianuar stycz ledna tammikuu ocak январ січ ιανουαρ",
    "february februar februari février febrero fevereiro febbraio lut února helmikuu şubat феврал лют φεβρουαρ",
    "march mar märz mars marzo março maart marts martie maret március marca března maaliskuu mart март берез μαρτ",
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
_NAMES = [(name, number) for number, line in enumerate(_MONTHS, 1) for name in line.split()]
_COMPACT = r"^(?:D:)?(\d{4})(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)"  # As PDF writes a time.
DATE = re.compile(
    r"(?<![\d.])(?:(?P<numeric>\d\d?\. ?\d\d?\. ?(?:\d{4}|[0-2]\d)|\d\d?[-/]\d\d?[-/]\d{4})"
    r"|\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?"
    r"|(?P<named>\d\d?(?:\.|st|nd|rd|th|er|º)?[ -](?:de |of )?[^\W\d]{3,}\.?,?[ -](?:de )?\d{4}"
    r"|\b[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?,? (?:[\d:]+ (?:[A-Z]+ )?)?\d{4}))(?!\d)"
)


def iso_day(*stated: str | None, language: str = "en") -> str | None:
    """YYYY-MM-DD, of the first whole and unambiguous date in these fields or lines of text."""
    texts = (re.sub(_COMPACT, r"\1-\2-\3 ", text.strip()[:300]) for text in stated if text)
    for found in (found for text in texts for found in DATE.finditer(text)):
        numbers = re.findall(r"\d+", found[0])
        if found["named"]:
            numbers = [numbers[-1], max(map(_month, re.findall(r"[^\W\d]{3,}", found[0].lower()))), numbers[0]]
        elif found["numeric"]:
            day, month, year = numbers
            # With slashes, English puts the day or the month first. Other languages put the day first.
            if language == "en" and "." not in found[0]:
                if day != month and max(int(day), int(month)) <= 12:
                    continue
                month, day = sorted((day, month), key=int)
            numbers = [year if len(year) == 4 else f"20{year}", month, day]
        with suppress(ValueError):
            if 1500 <= (read := date(*map(int, numbers))).year < 2200 and read not in _PLACEHOLDERS:
                return read.isoformat()
    return None


@lru_cache(maxsize=1000)
def _month(word: str) -> int:
    """From a month's name, which may be shortened or inflected. 0 for any other word."""
    months = (
        {number for name, number in _NAMES if name == word}
        or {number for name, number in _NAMES if name.startswith(word)}
        or {number for name, number in _NAMES if word.startswith(name) and len(word) - len(name) <= 4}
    )
    return months.pop() if len(months) == 1 else 0
