"""A running crawl's figures, in one line."""

import time
from collections import deque
from datetime import timedelta

from focused.frontier.visit import Result, Visit
from focused.store import Fate, Kind

_RECENT_PAGES = 100
_RECENT_SECONDS = 30.0
_FINE = (Result.FETCHED, Result.NOT_MODIFIED, Result.REDIRECTED, Result.UNTRIED)
_OPTIONAL = (Kind.ROBOTS, Kind.TDM_FILE)


class Pace:
    def __init__(self, minutes: float | None) -> None:
        self._deadline = None if minutes is None else time.monotonic() + 60 * minutes
        self._recent: deque[tuple[bool, str]] = deque(maxlen=_RECENT_PAGES)
        self._readings: deque[tuple[float, int]] = deque()
        self._errors = 0

    def add(self, visits: list[Visit]) -> None:
        for visit in visits:
            address, previous = visit.lease.address, visit.lease.previous
            if fate := visit.fate or (previous.fate if previous else None):
                self._recent.append((fate == Fate.KEPT, address.host))
            if visit.fate == Fate.ERROR or (visit.result not in _FINE and address.kind not in _OPTIONAL):
                self._errors += 1

    def line(self, spent: int, budget: int, kept: int) -> str:
        now = time.monotonic()
        self._readings.append((now, spent))
        while len(self._readings) > 2 and now - self._readings[1][0] > _RECENT_SECONDS:
            self._readings.popleft()
        then, spent_then = self._readings[0]
        rate = (spent - spent_then) / (now - then) if now > then else 0.0
        estimates = [(budget - spent) / rate] if rate else []
        estimates += [] if self._deadline is None else [self._deadline - now]
        left = timedelta(seconds=round(max(0.0, min(estimates)))) if estimates else "?"
        harvest = sum(was_kept for was_kept, _ in self._recent) / max(1, len(self._recent))
        hosts = len({host for _, host in self._recent})
        return (
            f"{spent:,}/{budget:,} pages, {kept:,} kept, lately {harvest:.0%} | {rate:.1f}/s, "
            f"{hosts} hosts, {self._errors:,} errors | {left} left"
        )
