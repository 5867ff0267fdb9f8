"""A worker's one regular transaction: it gives a batch of visits, and gets new leases.

The batch's rows are loaded together, all is decided in memory, and the rows are written together. So a trade takes four
round trips to a shared store, however many pages it has.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from focused.documents import origin_of
from focused.frontier import redirects
from focused.frontier.archiving import Archiving
from focused.frontier.frontier import Frontier
from focused.frontier.lease import Follow, Grant
from focused.frontier.ledger import Ledger, transact
from focused.frontier.recording import Recording
from focused.frontier.replicas import ReplicaIndex
from focused.frontier.scope import site_of
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Address, Asked, Fate, Kind, Page, Store


class Trading:
    def __init__(
        self, store: Store, frontier: Frontier, archiving: Archiving, replicas: ReplicaIndex, options: Options
    ) -> None:
        self._store = store
        self._frontier = frontier
        self._archiving = archiving
        self._replicas = replicas
        self._options = options

    def trade(
        self, visits: Sequence[Visit], requests: Sequence[Follow], blobs: Mapping[str, bytes], wanted: Callable[[], int]
    ) -> tuple[list[Visit], Grant]:
        """Gives the visits whose leases still held, and the best addresses on hosts that may be asked now.

        `requests` are a spider's that no page made. `wanted` gives the most that may be leased, once the frontier's
        `counters` show what has been recorded.
        """
        store, frontier, fleet = self._store, self._frontier, self._frontier.fleet
        # The archive reaches the disk first, so that the store never points past its end.
        archived = {visit: self._archiving.write(visit) for visit in visits}
        lengths = self._archiving.flush() if visits else {}
        tokens, share, has_taught = {visit.lease.token for visit in visits}, fleet.share, False

        def run(ledger: Ledger) -> tuple[list[Visit], int, Asked[Grant]]:
            nonlocal has_taught
            ledger.share, ledger.tally = fleet.share, Counter() if store.shared else None
            leases, to_rank_again = self._load(ledger, visits, requests)
            spent = ledger.counters.budget_used(self._options.recrawl)

            recording = Recording(ledger, frontier, self._replicas, self._options)
            recorded = [visit for visit in visits if visit.lease.token in leases]
            for visit in recorded:
                recording.record(visit, archived[visit])
            frontier.add_requests(ledger, requests)
            for name, value in blobs.items():
                store.set_blob(name, value)
            store.set_archive_lengths(lengths)
            store.leases.end(tokens.intersection(leases))

            frontier.learning.teach(recording.lessons, again=has_taught)
            has_taught = True
            frontier.linking.place(ledger)
            ledger.write_addresses()
            frontier.ranking.rescore(ledger, to_rank_again, [visit.lease.address for visit in recorded])
            frontier.ranking.follow_shapes(ledger)
            frontier.take_back_the_abandoned(ledger, {it: id_ for it, id_ in leases.items() if it not in tokens})
            ledger.write()

            grant = frontier.leasing.lease(ledger, count) if (count := wanted()) else Grant
            fleet.write(ledger)
            return recorded, ledger.counters.budget_used(self._options.recrawl) - spent, grant

        recorded, spent, asked_grant = transact(store, run, concurrent=True)
        grant = asked_grant()
        fleet.pages += spent
        frontier.held = (frontier.held - tokens) | {lease.token for lease in grant.leases}
        grant.wait = grant.wait if fleet.share == share else 0.0
        return recorded, grant

    def _load(
        self, ledger: Ledger, visits: Sequence[Visit], requests: Sequence[Follow]
    ) -> tuple[dict[int, int], list[Address]]:
        """The first round trip, with what other workers have sent. Gives this one's leases and the slice to rank."""
        store, frontier = self._store, self._frontier
        frontier.linking.begin()
        leases = store.leases.ask_of(frontier.fleet.me.name)
        news = frontier.learning.ask_news()
        offers = store.inbox.take(ledger.share)
        copies = self._replicas.ask_for_later_copies(visit.id for visit in visits)
        fetched = [it for it in visits if it.lease.address.kind == Kind.PAGE and not it.lease.address.revisit]
        to_rank_again = frontier.ranking.ask_slice(
            ledger,
            [visit.lease.address for visit in fetched],
            (it.lease.address for it in fetched if it.score >= Page.RELEVANT_FROM and it.fate != Fate.REPLICA),
            frontier.leasing.best_hosts,
        )
        self._ask_for_rows(ledger, visits, requests)

        frontier.read_edits(ledger)
        frontier.fleet.read(ledger)
        frontier.fleet.give_way_to_a_twin()
        frontier.learning.catch_up(news())
        frontier.linking.accept(ledger, offers())
        copies()
        return leases(), to_rank_again()

    def _ask_for_rows(self, ledger: Ledger, visits: Sequence[Visit], requests: Sequence[Follow]) -> None:
        urls = [link.url for visit in visits for link in visit.links]
        redirected = (it.exchange for it in visits if it.exchange and it.result is Result.REDIRECTED)
        urls += filter(None, map(redirects.target_of, redirected))
        follows = [*requests, *(follow for visit in visits for follow in visit.follows)]
        self._frontier.linking.ask(ledger, urls, [*(visit.id for visit in visits), *(it.id for it in follows)])
        starts = (site_of(follow.url) for follow in requests if follow.start)
        ledger.host_rows.ask(
            [*starts, *(it for visit in visits for it in (visit.lease.address.host, site_of(visit.url)))]
        )
        ledger.domain_rows.ask(host.domain for visit in visits if (host := visit.lease.host) and host.domain)
        # A site's own files matter until it has given a kept page.
        young = (
            it for it in visits if not (it.lease.host and it.lease.host.kept) or it.lease.address.kind != Kind.PAGE
        )
        origins = {origin_of(it.url) for it in young if it.fate == Fate.KEPT or it.lease.address.kind != Kind.PAGE}
        self._frontier.tdm_files.ask(ledger, origins)
