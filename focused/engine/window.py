"""How many requests may start now."""

import time
from collections.abc import Collection

from focused.documents import may_be_isolated
from focused.engine.recorder import Flight
from focused.options import SETTINGS

WINDOW = 16
_FRESH_SECONDS, _PROMPT_SECONDS = 0.1, 0.5
_SHARE_OF_THE_PAGES = 0.25
_SECONDS_A_WINDOW, _MOST_WINDOWS = 0.003, 5


def free_slots(flights: Collection[Flight], limit: int, pages: int, round_trip: float) -> int:
    """Within the default `limit`, keeps the machine busy with as few blind choices as it can.

    Every request in flight was chosen without the verdicts of the others, which costs harvest. So only a few may be new
    or wait for the processor, and those that will be answered soon are few against the `pages` already judged. A
    request to a slow host counts against the limit alone. A limit that the user set is used in full.

    A distant store, by its `round_trip`, widens the window, so that some leases are in flight while it gives the next.
    """
    if limit != SETTINGS["CONCURRENT_REQUESTS"].default:
        return limit - len(flights)
    now, window = time.monotonic(), int(WINDOW * min(1 + round_trip / _SECONDS_A_WINDOW, _MOST_WINDOWS))
    ages = [0.0 if _waits_for_the_processor(flight) else now - flight.departed for flight in flights]
    return min(
        limit - len(flights),
        window - sum(age < _FRESH_SECONDS for age in ages),
        max(WINDOW, int(_SHARE_OF_THE_PAGES * pages)) - sum(age < _PROMPT_SECONDS for age in ages),
    )


def _waits_for_the_processor(flight: Flight) -> bool:
    """Not so a PDF or the like that waits for its own process, which may take long."""
    visit = flight.visit
    return bool(visit and visit.exchange and (visit.document or not may_be_isolated(visit.exchange.body)))
