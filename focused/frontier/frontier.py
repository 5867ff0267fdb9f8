"""A worker's parts of the frontier, and joining and leaving the crawl. `trade` has its regular transaction."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from focused.documents import host_of
from focused.frontier.fairness import Fairness
from focused.frontier.fleet import Fleet
from focused.frontier.learning import Learning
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
from focused.store import EVERY_PART, Counters, State, Store, address_id

T = TypeVar("T")


def extend_list(ledger: Ledger, name: str, values: Iterable[str]) -> None:
    """Add to a stored list, such as `trusted_hosts`, which running workers then read again."""
    old = ledger.store.fact(name, [])
    if (new := sorted({*old, *values})) != old:
        ledger.store.set_fact(name, new)
        ledger.counters.edits += 1


def _batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """For long work, which takes many transactions because a shared store ends a slow one."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Frontier:
    """Every lease ends in exactly one commit, or expires and goes back to waiting."""

    def __init__(self, store: Store, worker: str, options: Options, strategy: Strategy, scope: Scope) -> None:
        self._store, self._options, self._scope = store, options, scope
        self._edits = -1
        self.counters = Counters()  # As of the last transaction.
        self.fleet = fleet = Fleet(store, worker, options)
        self.politeness = politeness = Politeness(options)
        self.lookups = Lookups(options, politeness, store.now())
        self.shapes = Shapes(store, worker)
        self.fairness = Fairness(options)
        self.robots = robots = RobotsCache(options.user_agent, options.robots_seconds)
        self.tdm_files = TdmFiles(options, scope, robots)
        self.second_looks = SecondLooks(politeness, robots, options.recrawl)
        patience = strategy.patience if options.patience is None else options.patience
        self.leasing = Leasing(fleet, options, scope, politeness, robots, patience, self.lookups, self.fairness)
        self._rank_by(strategy)

    def _rank_by(self, strategy: Strategy) -> None:
        tunnel = strategy.tunnel if self._options.tunnel is None else self._options.tunnel
        self.ranking = Ranking(strategy, self._scope, self.shapes, tunnel)
        self.linking = Linking(self.ranking, self.robots, self._options)
        self.learning = Learning(self._store, self.fleet.me.name, strategy)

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
        return bool(set(self._store.leases.workers(now)) - {self.fleet.me.name})

    def join(
        self, first: Callable[[bool], None] = lambda _: None, when_alone: Callable[[Ledger], None] = lambda _: None
    ) -> None:
        """Start to work. What this worker's last run left in flight waits again. `first` is told if it is alone."""
        store = self._store

        def run(ledger: Ledger) -> None:
            alone = not self.others_work(ledger.now)
            first(alone)
            self.fleet.read(ledger)
            # An upgrade leaves the leases of the older release's workers without an owner.
            self.take_back(ledger, store.leases.ask_of(self.fleet.me.name)() | store.leases.orphaned())
            # The others then read the budget again, which this worker may have raised.
            ledger.counters.edits += not alone
            ledger.write()
            self.fleet.write(ledger)
            if alone:
                store.addresses.retry(State.HELD)
                store.addresses.retry(State.POSTPONED)
                if not self.politeness.obeys_crawl_delay:
                    store.hosts.lift_crawl_delays(ledger.now)
                store.hosts.forgive(ledger.now)
                store.hosts.reopen_shares()
                when_alone(ledger)
                ledger.write()
                store.hosts.refresh_all()

        self.fleet.refuse_a_twin()
        self.transact(run)
        self.fleet.has_joined = True

    def leave(self) -> bool:
        """Give back every lease. Tells whether other workers go on. The last one empties the inbox."""

        def run(ledger: Ledger) -> bool:
            if self.fleet.read(ledger):  # A twin has taken over this worker's leases.
                return True
            self.take_back(ledger, self._store.leases.ask_of(self.fleet.me.name)())
            self.fleet.remove(self.fleet.me)
            self.shapes.save()
            if self.others_work(ledger.now):
                return True
            while offers := self._store.inbox.take(EVERY_PART)():
                self.linking.accept(ledger, offers)
                self.linking.place(ledger)
                ledger.write()
            return False

        self.fleet.held.clear()
        return self.transact(run)

    def take_back(self, ledger: Ledger, leases: Mapping[int, int]) -> None:
        """Those of the `leases` that this run doesn't have in flight wait again, and so do those of dead workers."""
        abandoned = {token: id_ for token, id_ in leases.items() if token not in self.fleet.held}
        if self.fleet.remove_the_dead(ledger.now):
            abandoned |= self._store.leases.orphaned()
        for address in ledger.addresses.get_many(abandoned.values()).values():
            ledger.save(address).state = State.WAITING
            self.politeness.end(ledger.host(address.host), ledger.now)
        self._store.leases.end(abandoned)

    def add_seeds(self, urls: Sequence[str], trusted: bool = True) -> int:
        """Gives the number that are new. The guard lets through the hosts of `trusted` seeds."""
        ids = list(map(address_id, urls))

        def run(ledger: Ledger) -> int:
            self.trust(ledger, urls if trusted else ())
            ledger.addresses.ask(ids)
            ledger.hosts.ask(map(site_of, urls))
            new = sum(self.linking.add_seed(ledger, id_, url) for id_, url in zip(ids, urls, strict=True))
            for seed in ledger.addresses.get_many(ids).values():
                self.linking.add_searches(ledger, seed)
            return new

        return self.transact(run)

    def retry_seeds(self, ids: Collection[int]) -> None:
        """Queue again those of the seeds that failed."""

        def run(ledger: Ledger) -> None:
            fetched = self._store.pages.ask_scores(list(ids))()
            for seed in ledger.addresses.get_many(ids).values():
                if seed.state in (State.DONE, State.POSTPONED) and not seed.target and seed.id not in fetched:
                    seed.state, seed.attempts = State.SHELVED, 0
                    self.linking.touch(seed)

        self.transact(run)

    def trust(self, ledger: Ledger, urls: Iterable[str]) -> None:
        """The guard lets through these addresses' hosts."""
        if hosts := set(map(host_of, urls)) - self._scope.guard.trusted_hosts:
            extend_list(ledger, "trusted_hosts", hosts)
            self.read_edits(ledger)

    def reopen_paths(self, pages: Sequence[int]) -> None:
        """These pages are relevant after all, so tunnels start again from them."""
        for batch in _batches(pages, 500):
            self.transact(partial(self.linking.reopen_paths, pages=dict.fromkeys(batch, 0)))

    def ask_for_last_files(self) -> bool:
        """Tells whether there is more to fetch now."""
        batches = _batches(self.tdm_files.due_at_the_end(self._store), 2000)
        # Even without a batch, a transaction reads the counters anew.
        return sum(self.transact(partial(self.tdm_files.queue_all, origins=it)) for it in list(batches) or [[]]) > 0

    def reconsider(self) -> None:
        """Rank again all that is undecided, after the scope, the strategy or the topic changed."""

        def run(ledger: Ledger, ids: list[int]) -> None:
            found = ledger.addresses.get_many(ids).values()
            self.ranking.place(ledger, [it for it in found if it.state in (State.WAITING, State.SHELVED)])

        for batch in self._store.addresses.undecided():
            self.transact(partial(run, ids=[address.id for address in batch]))
