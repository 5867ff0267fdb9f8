"""Whether and when a browser may have an address fetched, by the rules and the store that pages go by."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from focused.frontier.frontier import Frontier
from focused.frontier.lease import Lease
from focused.frontier.ledger import Ledger
from focused.frontier.robots import Rules
from focused.frontier.scope import Scope, site_of
from focused.frontier.visit import Result, Visit
from focused.store import Address, Host, Kind, Rest

_HOLD_SECONDS = 5.0  # How long an unfinished request keeps others from its host.
_POLL_SECONDS = 0.1


class Turn(NamedTuple):
    site: str
    wait: float
    held_until: float | None  # What `ready_at` was set to. None where there is no delay to keep.
    failures: int


class Closed(Exception):
    """The host can't be asked in the time that is left."""


def side_lease(url: str, kind: str = Kind.ASSET) -> Lease:
    """Stands in for a lease, for an address that has no row in the store."""
    return Lease(0, Address(0, url, site_of(url), kind))


class SideRequests:
    """Called in the crawl's thread.

    A turn is no lease, so a crash leaves nothing to take back: it moves the host's `ready_at` on, which every worker
    heeds. A page's lease keeps its host busy while it is rendered, so no turn waits long for a lease to end.
    """

    def __init__(self, frontier: Frontier, scope: Scope) -> None:
        self._scope, self._robots, self._politeness = scope, frontier.robots, frontier.politeness
        self._transact = partial(frontier.transact, concurrent=True)
        self._rendering: Counter[str] = Counter()

    def page_arrived(self, site: str) -> None:
        """The delay after a page runs from now, and not from its commit."""
        self._transact(lambda ledger: self._politeness.keep_delay(ledger.host(site), ledger.now))
        self._rendering[site] += 1

    def page_rendered(self, site: str) -> None:
        self._rendering -= Counter([site])

    def refusal(self, lease: Lease) -> str | None:
        return self._scope.refusal(lease.address)

    def rules(self, origin: str) -> Rules | None:
        """None if robots.txt has to be fetched."""
        return self._transact(partial(self._robots.fresh_rules, origin=origin))

    def save_rules(self, origin: str, body: bytes) -> Rules:
        def run(ledger: Ledger) -> Rules:
            rules = self._robots.save(ledger, origin, body)
            self._politeness.keep_delay(ledger.host(site_of(origin)), ledger.now)
            return rules

        return self._transact(run)

    def reserve(self, site: str, seconds_left: float) -> Turn | float:
        """The host's next turn, or the seconds after which to ask again. Raises Closed."""

        def run(ledger: Ledger) -> Turn | float:
            host, now = ledger.host(site), ledger.now
            wait, delay = max(0.0, host.ready_at - now), self._politeness.delay(host)
            if wait >= seconds_left or (wait and host.rest >= Rest.FAILING):
                raise Closed
            if not delay:
                return wait or Turn(site, 0.0, None, host.failures)
            in_use = host.busy > self._rendering[site] and now < host.leased_at + _HOLD_SECONDS
            if in_use or wait > delay:
                return min(_POLL_SECONDS, delay)
            # Taken ahead of its time, or the host's waiting pages would always come first.
            host.ready_at = now + wait + delay + _HOLD_SECONDS
            return Turn(site, wait, host.ready_at, host.failures)

        return self._transact(run)

    def stands(self, turn: Turn) -> bool:
        """After the wait: whether no other exchange with the host has ended meanwhile."""
        return self._transact(lambda ledger: _untouched(ledger.host(turn.site), turn))

    def record(self, turn: Turn, lease: Lease, download: Visit) -> None:
        """End a turn. The delay starts again, and a 429 or a failure pauses the host as it would for a page."""

        def run(ledger: Ledger) -> None:
            host = ledger.host(turn.site)
            if _untouched(host, turn):
                host.ready_at = ledger.now
            # A long poll or one broken script must not put a working site's pages out of reach.
            works = (host.pages or self._rendering[turn.site]) and lease.address.kind != Kind.ROBOTS
            harmless = works and download.result in (Result.STALLED, Result.BROKEN)
            # Politeness ends a lease, and this request had none.
            host.busy += 1
            self._politeness.record(ledger, replace(download, result=Result.MISSING) if harmless else download)

        self._transact(run)


def _untouched(host: Host, turn: Turn) -> bool:
    return host.ready_at == turn.held_until and host.failures == turn.failures
