"""How many pages a crawl would keep if it fetched as many again.

It goes by the crawl's harvest, by how the best waiting links compare with those that it lately followed, and by the
sites not yet tried. Only a ratio of priorities is used, so it holds for any strategy. The weights are a regression on
simulated crawls, and benchmarks/forecast.py checks them.
"""

import math
from dataclasses import dataclass
from statistics import fmean

from focused.frontier.ranking import FREE_PRIORITY
from focused.store import Rest, Store

# Shares are taken as angles (the arcsine of the root), on which errors are about as large for any harvest.
_INTERCEPT, _OF_THE_LAST_QUARTER, _OF_ALL, _OF_THE_OUTLOOK, _OF_UNTRIED_SITES = 0.04, 0.31, 0.2, 0.44, 0.06
_LUCK = 0.22
"""How far the forecast may lie above what the waiting links promise."""
_ERROR, _WIDEST = 0.27, 0.34
"""The range is this angle to either side, but at most this share of the pages: a wider one decides nothing."""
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
    latest = store.browsing.latest_yield(pages)
    rests = Rest.PAUSED, Rest.AWAY
    # A recrawl sets the waiting addresses aside until the next ordinary run.
    parked = store.fact("recrawling", False)
    reachable = parked or store.hosts.best(1) or any(store.hosts.resting(it, 0.0, 1) for it in rests)
    if not latest or not pages or not reachable or not (waiting := store.addresses.count_waiting()):
        return Forecast(pages, 0, 0, 0, worthwhile=False)
    recent, last = (fmean(kept for kept, _ in some) for some in (latest, latest[len(latest) // 2 :]))
    # A revisit has replaced the priority at which its page was first fetched.
    before_revisits = store.fact("followed", 0.0)
    followed = fmean(min(1.0, priority) if priority < FREE_PRIORITY else before_revisits for _, priority in latest)
    ahead = store.browsing.sum_of_best_priorities(pages, parked) / pages
    outlook = _angle(recent * min(1.0, ahead / followed if followed else waiting / pages))
    untried = store.browsing.count_untried_sites()
    angle = _INTERCEPT + _OF_THE_LAST_QUARTER * _angle(last) + _OF_ALL * _angle(counters.kept / pages)
    angle = min(angle + _OF_THE_OUTLOOK * outlook + _OF_UNTRIED_SITES * min(1.0, untried / pages), _LUCK + outlook)
    error = min(_ERROR, math.asin(_WIDEST / max(_WIDEST, math.sin(2 * angle))) / 2)
    low, kept, high = (round(pages * _share(angle + offset)) for offset in (-error, 0, error))
    worthwhile = recent > 0 and kept >= max(1, min(_GOOD_HARVEST * pages, _GOOD_GROWTH * counters.kept))
    return Forecast(pages, kept, low, max(1, high), worthwhile, untried)


def _angle(share: float) -> float:
    return math.asin(math.sqrt(min(1.0, share)))


def _share(angle: float) -> float:
    return math.sin(min(math.pi / 2, max(0.0, angle))) ** 2
