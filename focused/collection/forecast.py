"""How many pages a crawl would keep if it fetched as many again.

The crawl's recent harvest is scaled by how the best waiting links compare with those that it lately followed. Only
that ratio of priorities is used, so it holds for any strategy. benchmarks/forecast.py checks the constants.
"""

import math
from dataclasses import dataclass
from statistics import fmean

from focused.store import Rest, Store

_LONGEST_WINDOW = 5000
# Shares are taken as angles (the arcsine of the root), on which errors are about as large for any harvest.
_INTERCEPT, _SLOPE = 0.17, 1.05
_BELOW, _ABOVE = 0.3, 0.3
_GOOD_HARVEST, _GOOD_GROWTH = 0.1, 0.3


@dataclass(frozen=True)
class Forecast:
    """From `pages` more pages, about `kept` would be kept, and most likely from `low` to `high`."""

    pages: int
    kept: int
    low: int
    high: int
    worthwhile: bool
    untried_sites: int = 0
    """Those that links lead to, and that have not been asked for anything."""

    def __str__(self) -> str:
        if not self.high:
            return "nothing more would be kept"
        more = f"{self.pages:,} more page{'s' * (self.pages != 1)}"
        return f"{more} would keep about {self.kept:,} ({self.low:,} to {self.high:,})"


def forecast(store: Store) -> Forecast:
    counters = store.counters()
    pages = counters.spent
    latest = store.browsing.latest_yield(min(max(1, pages // 2), _LONGEST_WINDOW))
    reachable = store.hosts.best(1) or any(store.hosts.resting(rest, 0.0, 1) for rest in (Rest.PAUSED, Rest.AWAY))
    if not latest or not pages or not reachable or not (waiting := store.addresses.count_waiting()):
        return Forecast(pages, 0, 0, 0, worthwhile=False)
    recent = fmean(kept for kept, _ in latest)
    followed = fmean(min(1.0, priority) for _, priority in latest)
    ahead = store.browsing.sum_of_best_priorities(pages) / pages
    outlook = recent * min(1.0, ahead / followed) if followed else recent * min(1.0, waiting / pages)
    angle = _INTERCEPT + _SLOPE * math.asin(math.sqrt(outlook))
    # The intercept stands for lucky finds, which a crawl that has kept next to nothing can't count on.
    angle = min(angle, math.asin(math.sqrt(min(1.0, max(1.25 * recent, counters.kept / pages)))))
    low, kept, high = (pages * _share(angle + offset) for offset in (-_BELOW, 0, _ABOVE))
    worthwhile = recent > 0 and kept >= max(1, min(_GOOD_HARVEST * pages, _GOOD_GROWTH * counters.kept))
    return Forecast(
        pages, round(kept), math.floor(low), math.ceil(high), worthwhile, store.browsing.count_untried_sites()
    )


def _share(angle: float) -> float:
    return math.sin(min(math.pi / 2, max(0.0, angle))) ** 2
