"""The ends of an event's window, as people write dates."""

import calendar
import re
from datetime import date, datetime

from focused.errors import InputError

# Not calendar.month_name, which follows the locale.
_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(r"[t ]\d{1,2}:\d\d.*")


def parse_date(value: object, where: str, last: bool = False) -> date:
    """A year or a month stands for its first day, or with `last` for its last."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = _TIME.sub("", str(value).strip().lower())
    readings = set()
    for year, month, day in _readings(text):
        try:
            month = (12 if last else 1) if month is None else month
            day = (calendar.monthrange(year, month)[1] if last else 1) if day is None else day
            readings.add(date(year, month, day))
        except ValueError:
            continue
    if len(readings) > 1:
        first, second = sorted(readings)
        raise InputError(f"{where}: {value} could be {first} or {second}. Write the one that you mean in that form.")
    if not readings:
        raise InputError(f"{where}: {str(value)!r} is not a date. Write year, month and day, like 2015-04-25.")
    return readings.pop()


def _readings(text: str) -> list[tuple[int, int | None, int | None]]:
    if re.fullmatch(r"\d{8}", text):
        return [(int(text[:4]), int(text[4:6]), int(text[6:]))]
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    years = [part for part in parts if re.fullmatch(r"\d{4}", part)]
    numbers = [int(part) for part in parts if re.fullmatch(r"\d\d?", part)]
    months = [
        number
        for number, name in enumerate(_MONTHS.split(), 1)
        for part in parts
        if len(part) > 2 and name.startswith(part)
    ]
    if len(years) != 1 or len(parts) > 3 or len(parts) != 1 + len(numbers) + len(months) or len(months) > 1:
        return []
    year = int(years[0])
    if months:
        return [(year, months[0], numbers[0] if numbers else None)]
    if len(numbers) < 2:
        return [(year, numbers[0] if numbers else None, None)]
    first, second = numbers
    return [(year, first, second)] if parts[0] == years[0] else [(year, first, second), (year, second, first)]


def check_window(since: date | None, until: date | None, where: str) -> None:
    if since and until and since > until:
        raise InputError(f"{where}: since ({since}) is after until ({until}). Swap them.")
