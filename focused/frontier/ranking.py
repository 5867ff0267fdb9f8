"""Each waiting address's priority, and whether it waits at all."""

import math
from array import array
from collections import OrderedDict
from collections.abc import Iterable, Sequence

from focused.errors import FocusedError
from focused.frontier.ledger import Ledger
from focused.frontier.scope import Scope, site_of
from focused.frontier.shapes import Shapes
from focused.links import Candidate, Evidence, Strategy, index_priority
from focused.store import Address, Asked, Kind, Note, State

# A strategy's priorities lie between 0 and 1. These come before them.
SEED_PRIORITY = 1.5
FREE_PRIORITY = 2.0
"""What the budget doesn't count: revisits, and the images and style sheets of kept pages."""

_BEST_SLICE, _HOSTS_IN_THE_SLICE, _STALEST_SLICE = 24, 3, 16
_SIBLINGS, _PAGES_WITH_LINKS = 20, 3000
_LEAST_CHANGE = 0.03
"""A change is not written if it is a smaller share of the priority, or of that at which pages are being fetched.
Near 1, the share is of what the priority lacks."""


def candidate(address: Address) -> Candidate:
    return Candidate(
        address.id,
        address.url,
        site_of(address.url),
        address.depth,
        address.misses,
        address.parent,
        Evidence.from_bytes(address.evidence),
    )


def _fixed_priority(address: Address) -> float | None:
    if address.revisit:
        return address.priority
    if address.kind in (Kind.ASSET, Kind.TDM_FILE):
        return FREE_PRIORITY
    if address.seed:
        return SEED_PRIORITY + 0.4 * (_squashed(address.spider_priority) - 0.5)
    if address.kind == Kind.PAGE:
        return None
    return address.priority or index_priority(0)


class Ranking:
    def __init__(self, strategy: Strategy, scope: Scope, shapes: Shapes, tunnel: int) -> None:
        self._shapes = shapes
        self.strategy = strategy
        self._scope = scope
        self._tunnel = tunnel
        self._cursor = -(2**63)
        self._links: OrderedDict[int, Sequence[int]] = OrderedDict()
        """Those of the latest pages."""

    def note_links(self, page: int, ids: Sequence[int]) -> None:
        self._links[page] = array("q", ids)
        if len(self._links) > _PAGES_WITH_LINKS:
            self._links.popitem(last=False)

    def tunnel_ended(self, misses: int) -> bool:
        return 0 < self._tunnel <= misses

    def place(self, ledger: Ledger, addresses: Iterable[Address]) -> None:
        """Let each address wait at its priority, or shelve it with the reason."""
        ranked = []
        for address in addresses:
            ledger.save(address)
            fixed = _fixed_priority(address)
            # The scope is asked again at the lease, so an address that waits needn't be checked at every link.
            known_to_be_in_scope = address.state == State.WAITING and address.priority > 0
            refusal = None if known_to_be_in_scope else self._scope.refusal(address)
            if not refusal and fixed is None and self.tunnel_ended(address.misses):
                refusal = Note.TUNNEL_ENDED
            if refusal:
                address.state, address.note = State.SHELVED, refusal
            elif fixed is not None:
                address.state, address.note, address.priority = State.WAITING, None, fixed
            else:
                ranked.append(address)
        for address, priority in zip(ranked, self._priorities(ranked), strict=True):
            if priority is None:
                address.state, address.note = State.SHELVED, Note.DECLINED
            else:
                address.state, address.note, address.priority = State.WAITING, None, priority

    def ask_slice(
        self, ledger: Ledger, fetched: Sequence[Address], relevant: Iterable[Address], best_hosts: Sequence[str]
    ) -> Asked[list[Address]]:
        """What a batch ranks again, at a fixed cost: the best, the stalest, and the siblings of relevant pages."""
        if not (self.strategy.learns and fetched):
            return list
        addresses, pages = ledger.store.addresses, len(fetched)
        hosts = dict.fromkeys([*(address.host for address in fetched), *best_hosts[:_HOSTS_IN_THE_SLICE]])
        best = [addresses.ask_best(host, max(4, _BEST_SLICE * math.isqrt(pages) // len(hosts))) for host in hosts]
        # Ids are hashes, so walking through them comes back to each address after the longest time.
        following = addresses.ask_following(self._cursor, _STALEST_SLICE * pages)
        siblings = addresses.ask_many({id_ for address in relevant for id_ in self._siblings(address)})

        def receive() -> list[Address]:
            stalest = following()
            self._cursor = stalest[-1].id if len(stalest) == _STALEST_SLICE * pages else -(2**63)
            return [*(address for some in best for address in some()), *stalest, *siblings().values()]

        return receive

    def _siblings(self, address: Address) -> Sequence[int]:
        """The addresses that its parent links to around it."""
        links = self._links.get(address.parent or 0, ())
        start = max(0, links.index(address.id) - _SIBLINGS // 2) if address.id in links else 0
        return links[start : start + _SIBLINGS]

    def rescore(self, ledger: Ledger, addresses: Iterable[Address], fetched: Sequence[Address]) -> None:
        """Apply what was learned to those of the addresses that the batch has not ranked already."""
        waiting = {it.id: it for it in addresses if it.state == State.WAITING and it.id not in ledger.written}
        ranked = [it for it in waiting.values() if _fixed_priority(it) is None and ledger.owns(it.host)]
        level, changed = min([1.0, *(address.priority for address in fetched)]), []
        for address, priority in zip(ranked, self._priorities(ranked), strict=True):
            scale = min(max(address.priority, level), abs(1 - address.priority))
            if priority is not None and abs(priority - address.priority) > _LEAST_CHANGE * scale:
                address.priority = priority
                changed.append(address)
                ledger.reordered.add(address.host)
        ledger.store.addresses.set_priorities(changed)

    def follow_shapes(self, ledger: Ledger) -> None:
        """Rank again the best addresses of the hosts on which a shape has turned out much worse, or better."""
        while self._shapes.outdated:
            best = ledger.store.addresses.ask_best(*self._shapes.outdated.popitem())()
            self.place(ledger, [it for it in best if _fixed_priority(it) is None])

    def _priorities(self, addresses: Sequence[Address]) -> list[float | None]:
        if not addresses:
            return []
        try:
            given = self.strategy.priorities([candidate(address) for address in addresses])
            return [
                None if priority is None else self._final_priority(min(1.0, max(0.0, float(priority))), address)
                for address, priority in zip(addresses, given, strict=True)
            ]
        except Exception as error:
            raise FocusedError(f"The strategy {type(self.strategy).__name__} failed: {error!r}") from error

    def _final_priority(self, priority: float, address: Address) -> float:
        """The strategy's priority, lowered for a likely trap and after failures.

        A spider's own priority comes first, as in Scrapy: above 0 it outranks every link without one, and below 0 it
        goes after them all. The strategy then decides among requests with the same one.
        """
        priority *= self._shapes.discount(address) / (1 + address.attempts)
        if not address.spider_priority:
            return priority
        rank = _squashed(address.spider_priority + priority / 2)
        return 1 + 0.3 * rank if address.spider_priority > 0 else 1e-12 * rank


def _squashed(value: float) -> float:
    """Maps any number to between 0 and 1, keeping the order. 0 gives a half."""
    return 0.5 + 0.5 * value / (1 + abs(value))
