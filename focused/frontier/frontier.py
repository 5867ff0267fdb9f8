"""A worker's access to the frontier: joining the crawl, taking leases and ending them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol, TypeVar

from focused.documents import host_of
from focused.frontier.fairness import Fairness
from focused.frontier.fleet import Fleet
from focused.frontier.learning import Learning
from focused.frontier.lease import Follow, Grant, Lease
from focused.frontier.leasing import Leasing
from focused.frontier.ledger import Ledger, transact
from focused.frontier.linking import Linking
from focused.frontier.lookups import Lookups
from focused.frontier.politeness import Politeness
from focused.frontier.ranking import Ranking
from focused.frontier.robots import RobotsCache
from focused.frontier.scope import Scope, site_of
from focused.frontier.second_looks import SecondLooks
from focused.frontier.shapes import Shapes
from focused.frontier.tdm_files import TdmFiles
from focused.links import Strategy
from focused.options import Options
from focused.store import EVERY_PART, Address, Counters, State, Store, address_id

T = TypeVar("T")
_PAGES_PER_TRANSACTION, _SITES_PER_TRANSACTION = 100, 2000


def extend_list(ledger: Ledger, name: str, values: Iterable[str]) -> None:
    """Add to a stored list, such as `trusted_hosts`, which running workers then read again."""
    old = ledger.store.fact(name, [])
    if (new := sorted({*old, *values})) != old:
        ledger.store.set_fact(name, new)
        ledger.counters.edits += 1


class Landing(Protocol):
    """The outcomes of some leases, to be recorded. A transaction may run again, so it may call each method again."""

    leases: Sequence[Lease]

    def expect(self, ledger: Ledger) -> None:
        """Name what `record` will read, so that it all comes in one round trip."""

    def record(self, ledger: Ledger, addresses: Mapping[int, Address]) -> list[Address]:
        """Gets the addresses of the leases that have not expired, by token. Gives those that taught a lesson."""


class Frontier:
    """Every lease ends in exactly one commit, or expires and goes back to waiting."""

    def __init__(self, store: Store, worker: str, options: Options, strategy: Strategy, scope: Scope) -> None:
        self._store = store
        self._worker = worker
        self._fleet = Fleet(store, worker, options)
        self._scope = scope
        self.politeness = Politeness(options)
        self.lookups = Lookups(options, self.politeness, store.now())
        self._options = options
        self.shapes = Shapes(store)
        self.fairness = Fairness(options)
        self._rank_by(strategy)
        self.robots = robots = RobotsCache(store, options.user_agent, options.robots_seconds)
        self.tdm_files = TdmFiles(options, scope, robots)
        patience = strategy.patience if options.patience is None else options.patience
        self.second_looks = SecondLooks(self.politeness, robots, options.recrawl)
        self._leasing = Leasing(
            self._fleet, options, scope, self.politeness, robots, patience, self.lookups, self.fairness
        )
        self._held: set[int] = set()
        self._edits = -1
        self.counters = Counters()
        """As of the last transaction."""

    def _rank_by(self, strategy: Strategy) -> None:
        tunnel = strategy.tunnel if self._options.tunnel is None else self._options.tunnel
        self._ranking = Ranking(strategy, self._scope, self.shapes, tunnel)
        self.linking = Linking(self._ranking, self._options.own_links)
        self.learning = Learning(self._store, self._worker, strategy, strategy.judge)

    def set_strategy(self, strategy: Strategy) -> None:
        """Go on with a new strategy, which first learns the stored lessons."""
        self._rank_by(strategy)
        self.learning.restore()

    def set_budget(self, pages: int) -> None:
        self.fairness.budget = pages
        self._store.atomically(self._store.hosts.reopen_shares)

    def transact(self, work: Callable[[Ledger], T], concurrent: bool = False) -> T:
        def run(ledger: Ledger) -> T:
            self.linking.begin()
            self._read_edits(ledger)
            result = work(ledger)
            self.linking.place(ledger)
            return result

        return transact(self._store, run, concurrent)

    def _read_edits(self, ledger: Ledger) -> None:
        self.counters = ledger.counters
        if ledger.counters.edits != self._edits:
            self._scope.read_lists(self._store)
            self._edits = ledger.counters.edits
            ledger.undo.append(partial(setattr, self, "_edits", -1))

    def others_work(self, now: float) -> bool:
        return bool(set(self._store.leases.workers(now)) - {self._worker})

    def join(
        self, first: Callable[[bool], None] | None = None, when_alone: Callable[[Ledger], None] | None = None
    ) -> None:
        """Start to work. What this worker's last run left in flight waits again. `first` is told if it is alone."""

        def run(ledger: Ledger) -> None:
            alone = not self.others_work(ledger.now)
            if first:
                first(alone)
            self._fleet.read()
            # An upgrade leaves the leases of the older release's workers without an owner.
            self._take_back_the_abandoned(ledger, self._store.leases.of(self._worker) | self._store.leases.orphaned())
            # The others then read the budget again, which this worker may have raised.
            ledger.counters.edits += not alone
            ledger.write()
            self._fleet.write(ledger)
            if alone:
                for state in (State.HELD, State.POSTPONED):
                    self._store.addresses.retry(state)
                if not self.politeness.obeys_crawl_delay:
                    self._store.hosts.lift_crawl_delays(ledger.now)
                self._store.hosts.forgive(ledger.now)
                self._store.hosts.reopen_shares()
                if when_alone:
                    when_alone(ledger)
                    ledger.write()
                self._store.hosts.refresh_all()

        self._fleet.refuse_a_twin()
        self.transact(run)
        self._fleet.has_joined = True

    def leave(self) -> bool:
        """Give back every lease. Tells whether other workers go on. The last one empties the inbox."""

        def run(ledger: Ledger) -> bool:
            self._fleet.read()
            if self._fleet.successor:
                return True
            self._take_back(ledger, self._store.leases.of(self._worker))
            self._fleet.leave()
            if self._store.leases.workers(ledger.now):
                return True
            while offers := self._store.inbox.take(EVERY_PART):
                for offer, stored in offers:
                    ledger.know(offer.id, stored)
                    self.linking.accept(ledger, offer)
                self.linking.place(ledger)
                ledger.write()
            return False

        self._held.clear()
        return self.transact(run)

    def add_seeds(self, urls: Sequence[str], trusted: bool = True) -> int:
        """Gives the number that are new. The guard lets through the hosts of `trusted` seeds."""

        def run(ledger: Ledger) -> int:
            if trusted:
                self.trust(ledger, urls)
            ids = list(map(address_id, urls))
            ledger.expect_addresses(ids)
            for site in set(map(site_of, urls)):
                self._store.expect(self._store.hosts.get, site)
            ledger.take_answers()
            return sum(self.linking.add_seed(ledger, id_, url) for id_, url in zip(ids, urls, strict=True))

        return self.transact(run)

    def retry_seeds(self, ids: Collection[int]) -> None:
        """Queue again those of the seeds that failed."""

        def run(ledger: Ledger) -> None:
            for address in ledger.addresses(ids).values():
                failed = address.state in (State.DONE, State.POSTPONED) and not address.target
                if failed and not self._store.pages.get(address.id):
                    address.state, address.attempts = State.SHELVED, 0
                    self.linking.touch(address)

        self.transact(run)

    def trust(self, ledger: Ledger, urls: Iterable[str]) -> None:
        """The guard lets through these addresses' hosts."""
        if hosts := set(map(host_of, urls)) - self._scope.guard.trusted_hosts:
            extend_list(ledger, "trusted_hosts", hosts)
            self._read_edits(ledger)

    def reopen_paths(self, pages: Sequence[int]) -> None:
        """These pages are relevant after all, so tunnels start again from them."""

        def run(ledger: Ledger, batch: Sequence[int]) -> None:
            for page in batch:
                self.linking.reopen_paths(page, 0)

        for start in range(0, len(pages), _PAGES_PER_TRANSACTION):
            self.transact(partial(run, batch=pages[start : start + _PAGES_PER_TRANSACTION]))

    def ask_for_last_files(self) -> bool:
        """Tells whether there is more to fetch now. It takes many transactions, as a shared store ends a slow one."""
        origins, size = self.tdm_files.due_at_the_end(self._store), _SITES_PER_TRANSACTION
        batches = [origins[start : start + size] for start in range(0, len(origins), size)] or [[]]
        return sum(self.transact(partial(self.tdm_files.ask_all, origins=batch)) for batch in batches) > 0

    def reconsider(self) -> None:
        """Rank again all that is undecided, after the scope, the strategy or the topic changed."""
        for batch in self._store.addresses.undecided():

            def run(ledger: Ledger, ids: Sequence[int] = tuple(address.id for address in batch)) -> None:
                found = ledger.addresses(ids).values()
                self._ranking.place(ledger, [it for it in found if it.state in (State.WAITING, State.SHELVED)])

            self.transact(run)

    def trade(self, landing: Landing | None, wanted: Callable[[], int]) -> Grant:
        """In one transaction, record outcomes and then lease the best addresses on hosts that may be asked now.

        `wanted` gives the most that may be leased, once `counters` shows what has been recorded.
        """
        store, fleet, spent = self._store, self._fleet, 0
        ended = {lease.token for lease in landing.leases} if landing else set()

        def run(ledger: Ledger) -> Callable[[], Grant]:
            nonlocal spent
            ledger.share, ledger.tally = fleet.share, Counter() if store.shared else None
            offers = self._first_round_trip(ledger, landing)
            self._read_edits(ledger)
            fleet.read()
            fleet.give_way_to_a_twin()
            own, spent = store.leases.of(self._worker), -ledger.counters.budget_used(self._options.recrawl)
            self.learning.catch_up()
            for offer in offers:
                self.linking.accept(ledger, offer)
            ending = {token: id_ for token, id_ in own.items() if token in ended}
            addresses = ledger.addresses(ending.values())
            taught = landing.record(ledger, {token: addresses[id_] for token, id_ in ending.items()}) if landing else []
            store.leases.end(ending)
            self.linking.place(ledger)
            ledger.write_addresses()
            self._ranking.rescore(ledger, taught)
            self._ranking.follow_shapes(ledger)
            self._take_back_the_abandoned(ledger, {token: id_ for token, id_ in own.items() if token not in ended})
            ledger.write()
            spent += ledger.counters.budget_used(self._options.recrawl)
            grant = self._leasing.lease(ledger, count) if (count := wanted()) else Grant
            fleet.write(ledger)
            return grant

        share = fleet.share
        with store.batching():
            grant = transact(store, run, concurrent=True)()
        fleet.pages += max(0, spent)
        self._held = (self._held - ended) | {lease.token for lease in grant.leases}
        grant.wait = grant.wait if fleet.share == share else 0.0
        return grant

    def _first_round_trip(self, ledger: Ledger, landing: Landing | None) -> list[Address]:
        """Fetches nearly all that recording reads. Gives what other workers have found on this one's hosts."""
        store = self._store
        self.linking.begin()
        if not store.shared:
            return []
        store.expect(store.leases.of, self._worker)
        store.expect(self.learning.news)
        self._ranking.expect(ledger, landing.leases if landing else ())
        if landing:
            landing.expect(ledger)
        offers = store.inbox.take(ledger.share)
        ledger.now = store.now()
        ledger.take_answers()
        for offer, stored in offers:
            ledger.know(offer.id, stored)
        return [offer for offer, _ in offers]

    def add_requests(self, ledger: Ledger, requests: Sequence[Follow]) -> None:
        """Queue a spider's requests that no page led to."""
        self.trust(ledger, (follow.url for follow in requests if follow.start))
        for follow in requests:
            self.linking.add_request(ledger, follow)

    def _take_back_the_abandoned(self, ledger: Ledger, own: Mapping[int, int]) -> None:
        """The leases of dead workers, and those of our `own` that an earlier run took, or a commit that seemed lost."""
        self._take_back(ledger, {token: id_ for token, id_ in own.items() if token not in self._held})
        if self._fleet.remove_the_dead(ledger.now):
            self._take_back(ledger, self._store.leases.orphaned())

    def _take_back(self, ledger: Ledger, leases: Mapping[int, int]) -> None:
        for address in ledger.addresses(leases.values()).values():
            address.state = State.WAITING
            ledger.save(address)
            self.politeness.end(ledger.host(address.host), ledger.now)
        self._store.leases.end(leases)
