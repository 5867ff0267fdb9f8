"""A worker's parts of the frontier, and joining and leaving the crawl. `trade` has its regular transaction."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from focused.documents import host_of
from focused.frontier.fairness import Fairness
from focused.frontier.fleet import Fleet
from focused.frontier.learning import Learning
from focused.frontier.lease import Follow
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
from focused.frontier.surveying import Surveying
from focused.frontier.tdm_files import TdmFiles
from focused.links import Strategy
from focused.options import Options
from focused.store import EVERY_PART, Counters, State, Store, address_id

T = TypeVar("T")
_PAGES_PER_TRANSACTION, _SITES_PER_TRANSACTION = 100, 2000


def extend_list(ledger: Ledger, name: str, values: Iterable[str]) -> None:
    """Add to a stored list, such as `trusted_hosts`, which running workers then read again."""
    old = ledger.store.fact(name, [])
    if (new := sorted({*old, *values})) != old:
        ledger.store.set_fact(name, new)
        ledger.counters.edits += 1


class Frontier:
    """Every lease ends in exactly one commit, or expires and goes back to waiting."""

    def __init__(self, store: Store, worker: str, options: Options, strategy: Strategy, scope: Scope) -> None:
        self._store = store
        self._worker = worker
        self.fleet = Fleet(store, worker, options)
        self._scope = scope
        self.politeness = Politeness(options)
        self.lookups = Lookups(options, self.politeness, store.now())
        self._options = options
        self.shapes = Shapes(store)
        self.fairness = Fairness(options)
        self.robots = robots = RobotsCache(options.user_agent, options.robots_seconds)
        self._rank_by(strategy)
        self.tdm_files = TdmFiles(options, scope, robots)
        patience = strategy.patience if options.patience is None else options.patience
        self.second_looks = SecondLooks(self.politeness, robots, options.recrawl)
        self.leasing = Leasing(
            self.fleet, options, scope, self.politeness, robots, patience, self.lookups, self.fairness
        )
        self.held: set[int] = set()
        """The tokens of the leases that this run has in flight."""
        self._edits = -1
        self.counters = Counters()
        """As of the last transaction."""

    def _rank_by(self, strategy: Strategy) -> None:
        tunnel = strategy.tunnel if self._options.tunnel is None else self._options.tunnel
        self.ranking = Ranking(strategy, self._scope, self.shapes, tunnel)
        self.linking = Linking(self.ranking, self._options.own_links)
        self.surveying = Surveying(self.linking, self.robots, strategy.judge, self._options)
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
            self.read_edits(ledger)
            result = work(ledger)
            self.linking.place(ledger)
            return result

        return transact(self._store, run, concurrent)

    def read_edits(self, ledger: Ledger) -> None:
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
            self.fleet.read(ledger)
            # An upgrade leaves the leases of the older release's workers without an owner.
            self.take_back_the_abandoned(
                ledger, self._store.leases.ask_of(self._worker)() | self._store.leases.orphaned()
            )
            # The others then read the budget again, which this worker may have raised.
            ledger.counters.edits += not alone
            ledger.write()
            self.fleet.write(ledger)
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

        self.fleet.refuse_a_twin()
        self.transact(run)
        self.fleet.has_joined = True

    def leave(self) -> bool:
        """Give back every lease. Tells whether other workers go on. The last one empties the inbox."""

        def run(ledger: Ledger) -> bool:
            self.fleet.read(ledger)
            if self.fleet.successor:
                return True
            self._take_back(ledger, self._store.leases.ask_of(self._worker)())
            self.fleet.leave()
            if self._store.leases.workers(ledger.now):
                return True
            while offers := self._store.inbox.take(EVERY_PART)():
                self.linking.accept(ledger, offers)
                self.linking.place(ledger)
                ledger.write()
            return False

        self.held.clear()
        return self.transact(run)

    def add_seeds(self, urls: Sequence[str], trusted: bool = True) -> int:
        """Gives the number that are new. The guard lets through the hosts of `trusted` seeds."""

        def run(ledger: Ledger) -> int:
            if trusted:
                self.trust(ledger, urls)
            ids = list(map(address_id, urls))
            ledger.address_rows.ask(ids)
            ledger.host_rows.ask(map(site_of, urls))
            new = sum(self.linking.add_seed(ledger, id_, url) for id_, url in zip(ids, urls, strict=True))
            for seed in ledger.addresses(ids).values():
                self.surveying.ask(ledger, seed)
            return new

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
            self.read_edits(ledger)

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
        return sum(self.transact(partial(self.tdm_files.queue_all, origins=batch)) for batch in batches) > 0

    def reconsider(self) -> None:
        """Rank again all that is undecided, after the scope, the strategy or the topic changed."""
        for batch in self._store.addresses.undecided():

            def run(ledger: Ledger, ids: Sequence[int] = tuple(address.id for address in batch)) -> None:
                found = ledger.addresses(ids).values()
                self.ranking.place(ledger, [it for it in found if it.state in (State.WAITING, State.SHELVED)])

            self.transact(run)

    def add_requests(self, ledger: Ledger, requests: Sequence[Follow]) -> None:
        """Queue a spider's requests that no page led to."""
        self.trust(ledger, (follow.url for follow in requests if follow.start))
        for follow in requests:
            self.linking.add_request(ledger, follow)

    def take_back_the_abandoned(self, ledger: Ledger, own: Mapping[int, int]) -> None:
        """The leases of dead workers, and those of our `own` that an earlier run took, or a commit that seemed lost."""
        self._take_back(ledger, {token: id_ for token, id_ in own.items() if token not in self.held})
        if self.fleet.remove_the_dead(ledger.now):
            self._take_back(ledger, self._store.leases.orphaned())

    def _take_back(self, ledger: Ledger, leases: Mapping[int, int]) -> None:
        for address in ledger.addresses(leases.values()).values():
            address.state = State.WAITING
            ledger.save(address)
            self.politeness.end(ledger.host(address.host), ledger.now)
        self._store.leases.end(leases)
