"""Each waiting address's priority, and whether it waits at all."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from focused.errors import FocusedError
from focused.frontier.lease import Lease
from focused.frontier.ledger import Ledger
from focused.frontier.scope import Scope, site_of
from focused.frontier.shapes import Shapes
from focused.links import Candidate, Evidence, Strategy
from focused.store import Address, Kind, Note, State

# A strategy's priorities lie between 0 and 1. These come before them.
SEED_PRIORITY = 1.5
FREE_PRIORITY = 2.0
"""What the budget doesn't count: revisits, and the images and style sheets of kept pages."""
INDEX_PRIORITY = 0.8

_BEST_SLICE, _HOSTS_IN_THE_SLICE, _STALEST_SLICE = 24, 3, 16
_SIBLINGS = 20
_LEAST_CHANGE = 0.03
"""A change is not written if it is a smaller share of the priority, or of that at which pages are being fetched."""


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
    return address.priority or INDEX_PRIORITY


class Ranking:
    def __init__(self, strategy: Strategy, scope: Scope, shapes: Shapes, tunnel: int) -> None:
        self._shapes = shapes
        self.strategy = strategy
        self._scope = scope
        self._tunnel = tunnel
        self._cursor = -(2**63)
        self._successes: dict[int, int] = {}
        """The latest relevant child of each parent, since the last rescoring."""
        self._slice: list[Address] = []
        self._best_hosts: list[str] = []
        self._links_of_parents: Mapping[int, Sequence[int]] = {}
        self._siblings: list[int] = []

    def note_success(self, address: Address) -> None:
        if address.parent is not None:
            self._successes[address.parent] = address.id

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

    def expect(self, ledger: Ledger, leases: Sequence[Lease]) -> None:
        """A shared store's slice is read before the pages are recorded. Its best hosts and siblings lag one batch."""
        self._slice, self._links_of_parents = [], {}
        pages = [lease.address for lease in leases if lease.address.kind == Kind.PAGE and not lease.address.revisit]
        if self.strategy.learns and pages:
            for read in self._reads_of_the_slice(ledger, pages):
                ledger.read_ahead(self._slice.extend, read)
            ledger.read_ahead(partial(setattr, self, "_best_hosts"), _best_hosts, ledger)
            parents = sorted({page.parent for page in pages if page.parent is not None})
            ledger.read_ahead(partial(setattr, self, "_links_of_parents"), ledger.store.links_of, parents)

    def _reads_of_the_slice(self, ledger: Ledger, fetched: Sequence[Address]) -> list[Callable[[], Iterable[Address]]]:
        addresses, pages = ledger.store.addresses, len(fetched)
        hosts = dict.fromkeys([*(address.host for address in fetched), *self._best_hosts])
        each, siblings = max(4, _BEST_SLICE * math.isqrt(pages) // len(hosts)), self._siblings

        def stalest() -> list[Address]:
            # Ids are hashes, so walking through them comes back to each address after the longest time.
            found = addresses.following(self._cursor, _STALEST_SLICE * pages)
            self._cursor = found[-1].id if len(found) == _STALEST_SLICE * pages else -(2**63)
            return found

        best = [partial(addresses.best, host, each) for host in hosts]
        return [*best, stalest, lambda: addresses.get_many(siblings).values()]

    def rescore(self, ledger: Ledger, fetched: Sequence[Address]) -> None:
        """Apply what was learned to a fixed slice of the frontier: best, stalest, and siblings of relevant pages."""
        successes, self._successes = self._successes, {}
        if not self.strategy.learns or not fetched:
            return
        store = ledger.store
        self._siblings = _siblings(self._links_of_parents if store.shared else store.links_of(successes), successes)
        if store.shared:
            read = [it for it in self._slice if it.id not in ledger.written and ledger.owns(it.host)]
        else:
            self._best_hosts = _best_hosts(ledger)
            read = [it for read_some in self._reads_of_the_slice(ledger, fetched) for it in read_some()]
        found = {address.id: address for address in read if address.state == State.WAITING}
        ranked = [address for address in found.values() if _fixed_priority(address) is None]
        changed: list[Address] = []
        highest: dict[str, float] = {}
        level = min(1.0, *(address.priority for address in fetched))
        for address, priority in zip(ranked, self._priorities(ranked), strict=True):
            if priority is not None and abs(priority - address.priority) > _LEAST_CHANGE * max(address.priority, level):
                highest[address.host] = max(highest.get(address.host, 0.0), address.priority, priority)
                address.priority = priority
                changed.append(address)
        store.addresses.set_priorities(changed)
        store.hosts.follow_priorities({host: it for host, it in highest.items() if host not in ledger.reordered})

    def follow_shapes(self, ledger: Ledger) -> None:
        """Rank again the best addresses of the hosts on which a shape has turned out much worse, or better."""
        while self._shapes.outdated:
            best = ledger.store.addresses.best(*self._shapes.outdated.popitem())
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


def _best_hosts(ledger: Ledger) -> list[str]:
    return [host.name for host in ledger.store.hosts.best(_HOSTS_IN_THE_SLICE, ledger.share)]


def _siblings(links_of: Mapping[int, Sequence[int]], children: Mapping[int, int]) -> list[int]:
    """The addresses that each parent links to around its child."""
    ids: list[int] = []
    for parent, child in children.items():
        links = links_of.get(parent, ())
        start = max(0, links.index(child) - _SIBLINGS // 2) if child in links else 0
        ids += links[start : start + _SIBLINGS]
    return list(dict.fromkeys(ids))


def _squashed(value: float) -> float:
    """Maps any number to between 0 and 1, keeping the order. 0 gives a half."""
    return 0.5 + 0.5 * value / (1 + abs(value))
