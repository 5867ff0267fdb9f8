"""A worker's one regular transaction: it gives a batch of visits, and gets new leases.

The batch's rows are loaded together, all is decided in memory, and the rows are written together. So a trade takes four
round trips to a shared store, however many pages it has.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from focused.documents import origin_of
from focused.frontier.archiving import Archiving
from focused.frontier.frontier import Frontier
from focused.frontier.lease import Follow, Grant
from focused.frontier.ledger import Ledger, transact
from focused.frontier.recording import Recording
from focused.frontier.redirects import target_of
from focused.frontier.replicas import ReplicaIndex
from focused.frontier.scope import site_of
from focused.frontier.visit import Visit
from focused.options import Options
from focused.store import Address, Asked, Fate, Kind, Store


@dataclass
class Trading:
    _store: Store
    _frontier: Frontier
    _archiving: Archiving
    _replicas: ReplicaIndex
    _options: Options

    def trade(
        self, visits: Sequence[Visit], requests: Sequence[Follow], blobs: Mapping[str, bytes], wanted: Callable[[], int]
    ) -> tuple[list[Visit], Grant]:
        """Gives the visits whose leases still held, and the best addresses on hosts that may be asked now.

        `requests` are a spider's that no page made. `wanted` gives the most that may be leased, once the frontier's
        `counters` show what has been recorded.
        """
        store, frontier, fleet = self._store, self._frontier, self._frontier.fleet
        # The archive reaches the disk first, so that the store never points past its end.
        for visit in visits:
            self._archiving.write(visit)
        lengths = self._archiving.flush() if visits else {}
        tokens, share, has_taught = {visit.lease.token for visit in visits}, fleet.share, False

        def run(ledger: Ledger) -> tuple[list[Visit], int, Asked[Grant]]:
            nonlocal has_taught
            ledger.share = fleet.share
            ledger.tally = Counter() if store.shared else None
            leases, stale = self._load(ledger, visits, requests)
            spent = ledger.counters.budget_used(self._options.recrawl)

            recording = Recording(ledger, frontier, self._replicas, self._options)
            recorded = [visit for visit in visits if visit.lease.token in leases]
            for visit in recorded:
                recording.record(visit)
            recording.add_requests(requests)
            for name, value in blobs.items():
                store.set_blob(name, value)
            store.set_archive_lengths(lengths)
            store.leases.end(tokens.intersection(leases))

            frontier.learning.teach(recording.lessons, again=has_taught)
            has_taught = True
            frontier.linking.place(ledger, stale)
            # The store has leases that this run lacks if a commit went through but seemed lost.
            frontier.take_back(ledger, {token: id_ for token, id_ in leases.items() if token not in tokens})
            ledger.write()

            grant = frontier.leasing.lease(ledger, count) if (count := wanted()) else Grant
            fleet.write(ledger)
            return recorded, ledger.counters.budget_used(self._options.recrawl) - spent, grant

        recorded, spent, asked_grant = transact(store, run, concurrent=True)
        grant = asked_grant()
        fleet.pages += spent
        fleet.held = (fleet.held - tokens) | {lease.token for lease in grant.leases}
        grant.wait = grant.wait if fleet.share == share else 0.0
        return recorded, grant

    def _load(
        self, ledger: Ledger, visits: Sequence[Visit], requests: Sequence[Follow]
    ) -> tuple[dict[int, int], list[Address]]:
        """The first round trip, with what other workers have sent. Gives this one's leases, and what to rank again."""
        frontier = self._frontier
        leases = self._store.leases.ask_of(frontier.fleet.me.name)
        news = frontier.learning.ask_news()
        offers = self._store.inbox.take(ledger.share)
        copies = self._replicas.ask_for_later_copies(visit.id for visit in visits)
        stale = frontier.ranking.ask_stale(ledger, visits, frontier.leasing.best_hosts)
        urls = [*(it.link.url for visit in visits for it in visit.links), *filter(None, map(target_of, visits))]
        follows = [*requests, *(follow for visit in visits for follow in visit.follows)]
        frontier.linking.begin()
        frontier.linking.ask(ledger, urls, [*(visit.id for visit in visits), *(it.id for it in follows)])
        sites = [*(site_of(it.url) for it in requests if it.start), *(site_of(it.url) for it in visits)]
        ledger.hosts.ask({*sites, *(visit.lease.address.host for visit in visits)})
        ledger.domains.ask(host.domain for visit in visits if (host := visit.lease.host) and host.domain)
        frontier.tdm_files.ask(ledger, {origin_of(visit.url) for visit in visits if _needs_its_sites_files(visit)})

        frontier.read_edits(ledger)
        frontier.fleet.give_way_to(frontier.fleet.read(ledger))
        frontier.learning.catch_up(news())
        frontier.linking.accept(ledger, offers())
        copies()
        return leases(), stale()


def _needs_its_sites_files(visit: Visit) -> bool:
    lease = visit.lease
    return lease.address.kind != Kind.PAGE or (visit.fate == Fate.KEPT and not (lease.host and lease.host.kept))
