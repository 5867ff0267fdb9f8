"""How many pages a crawl would keep if it fetched as many again.

It goes by the crawl's harvest, by how the best waiting links compare with those that it lately followed, and by the
sites not yet tried. Only a ratio of priorities is used, so it holds for any strategy. The weights are a regression on
simulated crawls, which benchmarks/forecast.py repeats.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from statistics import fmean

from focused.frontier.revisits import priority_followed
from focused.store import Rest, Store

_WEIGHTS = 0.00, 0.41, -0.05, 0.61, 0.07
"""Of the `predictors`. Shares are taken as angles, on which errors are about as large for any harvest."""
_LUCK = 0.22
"""How far the forecast may lie above what the waiting links promise."""
_ERROR, _WIDEST = 0.37, 0.35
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
    """Those that links lead to, and that have given no page yet."""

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
    if not (latest and pages and reachable and (waiting := store.addresses.count_waiting())):
        return Forecast(pages, 0, 0, 0, worthwhile=False)
    ahead, followed = store.browsing.sum_of_best_priorities(pages, parked), priority_followed(store, latest)
    verdicts, untried = [was_kept for was_kept, _ in latest], store.browsing.count_untried_sites()
    promise = (ahead / followed if followed else waiting) / pages
    low, kept, high = estimate(pages, predictors(verdicts, counters.kept / pages, promise, untried / pages))
    enough = max(1, min(_GOOD_HARVEST * pages, _GOOD_GROWTH * counters.kept))
    return Forecast(pages, kept, low, high, kept >= enough and any(verdicts), untried)


def predictors(verdicts: Sequence[bool], harvest: float, promise: float, untried: float) -> list[float]:
    """Given the latest pages' verdicts, the waiting links' priority against theirs, and the untried sites per page."""
    outlook = fmean(verdicts) * min(1.0, promise)
    return [1.0, angle(fmean(verdicts[len(verdicts) // 2 :])), angle(harvest), angle(outlook), min(1.0, untried)]


def estimate(pages: int, given: Sequence[float], weights: Sequence[float] = _WEIGHTS) -> tuple[int, int, int]:
    """The least, the likeliest and the most pages kept."""
    middle = min(sum(map(mul, weights, given)), _LUCK + given[3])
    error = min(_ERROR, math.asin(_WIDEST / max(_WIDEST, math.sin(2 * middle))) / 2)
    low, kept, high = (round(pages * _share(middle + offset)) for offset in (-error, 0, error))
    return low, kept, max(1, kept, min(high, low + int(_WIDEST * pages)))


def angle(share: float) -> float:
    return math.asin(math.sqrt(min(1.0, share)))


def _share(angle: float) -> float:
    return math.sin(min(math.pi / 2, max(0.0, angle))) ** 2
