"""Each waiting address's priority, and whether it waits at all."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from focused.errors import FocusedError
from focused.frontier.ledger import Ledger
from focused.frontier.scope import Scope, site_of
from focused.frontier.shapes import Shapes
from focused.frontier.visit import Visit
from focused.links import Candidate, Evidence, Strategy, index_priority
from focused.store import Address, Asked, Kind, Note, State

# A strategy's priorities lie between 0 and 1. These come before them.
SEED_PRIORITY = 1.5
FREE_PRIORITY = 2.0  # What the budget doesn't count: revisits, and the images and style sheets of kept pages.
QUERY_PRIORITY = 1
"""The spider's priority of a query to a site's search. It has no link that a strategy could weigh."""

_BEST_SLICE, _HOSTS_IN_THE_SLICE, _STALEST_SLICE = 24, 3, 4
_LEAST_CHANGE = 0.03
_BEFORE_EVERY_ID = -(2**63)


def candidate(it: Address) -> Candidate:
    return Candidate(it.id, it.url, site_of(it.url), it.depth, it.misses, it.parent, Evidence.from_bytes(it.evidence))


def _fixed_priority(address: Address) -> float | None:
    if address.revisit or address.probe:
        return address.priority
    if address.kind in (Kind.ASSET, Kind.TDM_FILE):
        return FREE_PRIORITY
    if address.seed:
        return SEED_PRIORITY + 0.4 * (_squashed(address.spider_priority) - 0.5)
    return None if address.kind == Kind.PAGE else address.priority or index_priority(0)


@dataclass
class Ranking:
    strategy: Strategy
    _scope: Scope
    _shapes: Shapes
    _tunnel: int
    _cursor: int = _BEFORE_EVERY_ID
    _level: float = 1.0  # The priority at which pages are being fetched.

    def tunnel_ended(self, misses: int) -> bool:
        return 0 < self._tunnel <= misses

    def ask_stale(self, ledger: Ledger, visits: Sequence[Visit], best_hosts: Sequence[str]) -> Asked[list[Address]]:
        """What a batch ranks again at a fixed cost: the best, and those that were ranked longest ago."""
        table, (sizes, self._shapes.outdated) = ledger.store.addresses, (self._shapes.outdated, {})
        fetched = [it for visit in visits if (it := visit.lease.address).kind == Kind.PAGE and not it.revisit]
        self._level, count = min([1.0, *(it.priority for it in fetched)]), len(fetched) * self.strategy.learns
        hosts = dict.fromkeys([*(it.host for it in fetched), *best_hosts[:_HOSTS_IN_THE_SLICE]] if count else ())
        for host in hosts:
            sizes[host] = sizes.get(host, 0) + max(4, _BEST_SLICE * math.isqrt(count) // len(hosts))
        best = [table.ask_best(host, size) for host, size in sizes.items()]
        # Ids are hashes, so walking through them comes back to each address after the longest time.
        following = table.ask_following(self._cursor, _STALEST_SLICE * count) if count else list

        def receive() -> list[Address]:
            stalest = following()
            if count:
                self._cursor = stalest[-1].id if len(stalest) == _STALEST_SLICE * count else _BEFORE_EVERY_ID
            return [*(address for some in best for address in some()), *stalest]

        return receive

    def place(self, ledger: Ledger, addresses: Iterable[Address], stale: Iterable[Address] = ()) -> None:
        """Let each address wait at its priority, or shelve it with the reason. The `stale` only get a new priority."""
        ranked = []
        for address in addresses:
            fixed = _fixed_priority(ledger.save(address))
            # The scope is asked again at the lease, so an address that waits needn't be checked at every link.
            refusal = None if address.state == State.WAITING and address.priority else self._scope.refusal(address)
            if not refusal and fixed is None and self.tunnel_ended(address.misses):
                refusal = Note.TUNNEL_ENDED
            address.state, address.note = State.SHELVED if refusal else State.WAITING, refusal
            if not refusal and fixed is None:
                ranked.append(address)
            elif not refusal and fixed is not None:
                address.priority = fixed
        waiting = {it.id: it for it in stale if it.state == State.WAITING and it.id not in ledger.addresses.changed}
        stale = [it for it in waiting.values() if _fixed_priority(it) is None and ledger.writes(it)]
        priorities = self._priorities(ranked + stale)
        for address, priority in zip(ranked, priorities, strict=False):
            if priority is None:
                address.state, address.note = State.SHELVED, Note.DECLINED
            else:
                address.priority = priority
        for address, priority in zip(stale, priorities[len(ranked) :], strict=True):
            # A change counts against the priority, or the level if that is higher. Near 1, against what it lacks.
            scale = min(max(address.priority, self._level), abs(1 - address.priority))
            if priority is not None and abs(priority - address.priority) > _LEAST_CHANGE * scale:
                ledger.save(address).priority = priority

    def _priorities(self, addresses: Sequence[Address]) -> list[float | None]:
        try:
            given = self.strategy.priorities(list(map(candidate, addresses))) if addresses else []
            pairs = zip(given, addresses, strict=True)
            return [None if priority is None else self._final_priority(float(priority), it) for priority, it in pairs]
        except Exception as error:
            raise FocusedError(f"The strategy {type(self.strategy).__name__} failed: {error!r}") from error

    def _final_priority(self, priority: float, address: Address) -> float:
        """The strategy's priority, lowered for a likely trap and after failures.

        A spider's own priority comes first, as in Scrapy: above 0 it outranks every link without one, and below 0 it
        goes after them all. The strategy then decides among requests with the same one.
        """
        priority = min(1.0, max(0.0, priority)) / self._shapes.penalty(address) / (1 + address.attempts)
        if not address.spider_priority:
            return priority
        rank = _squashed(address.spider_priority + priority / 2)
        return 1 + 0.3 * rank if address.spider_priority > 0 else 1e-12 * rank


def _squashed(value: float) -> float:
    """Maps any number to between 0 and 1, keeping the order. 0 gives a half."""
    return 0.5 + 0.5 * value / (1 + abs(value))
