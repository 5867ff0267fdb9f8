"""What recording a batch is likely to read, so that a shared store sends it all in one round trip.

A read that is missing here costs a round trip of its own, and changes no result.
"""

from collections.abc import Sequence

from focused.documents import origin_of, registrable_domain
from focused.frontier import redirects
from focused.frontier.frontier import Frontier
from focused.frontier.lease import Follow
from focused.frontier.ledger import Ledger
from focused.frontier.scope import site_of
from focused.frontier.visit import Result, Visit
from focused.store import Fate, Kind


def expect_reads(ledger: Ledger, frontier: Frontier, outcomes: Sequence[Visit], requests: Sequence[Follow]) -> None:
    store, urls, ids, first_kept = ledger.store, [], [follow.id for follow in requests], []
    for site in {site_of(follow.url) for follow in requests if follow.start}:
        store.expect(store.hosts.get, site)
    for outcome in outcomes:
        lease, download, address = outcome.lease, outcome, outcome.lease.address
        ids += [address.id, *(follow.id for follow in outcome.follows)]
        urls += [link.url for link in outcome.links]
        if download.result is Result.REDIRECTED and download.exchange:
            urls += filter(None, [redirects.target_of(download.exchange)])
        site = site_of(address.url)
        for name in {address.host, site}:
            store.expect(store.hosts.get, name)
        if download.reply:
            store.expect(store.replies.get, address.id)
        if outcome:
            store.expect(store.domains.get, registrable_domain(site))
        if outcome and outcome.added_fields:
            store.expect(store.fact, "added_fields")
        if lease.previous:
            store.expect(store.pages.get, address.id)
            store.expect(store.contents.get, address.id)
        if is_first_kept := outcome.fate == Fate.KEPT and not (lease.host and lease.host.kept):
            first_kept.append(origin_of(address.url))
        if is_first_kept or address.seed or address.kind == Kind.ROBOTS:
            frontier.robots.expect(site)
        if address.kind in (Kind.ROBOTS, Kind.TDM_FILE):
            files = store.robots if address.kind == Kind.ROBOTS else store.tdm_files
            store.expect(files.get, address.target or origin_of(address.url))
        if address.kind == Kind.ROBOTS and not download.exchange:
            for scheme in ("http:", "https:"):
                store.expect(store.addresses.any_waits, address.host, scheme)
    frontier.tdm_files.expect_asking(ledger, first_kept)
    frontier.linking.expect(ledger, urls, ids)
