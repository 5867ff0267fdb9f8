"""Crawls of a labelled archive without Scrapy, to compare strategies and scorers."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import accumulate

from focused.archive import Replay
from focused.documents import Unreadable, address_key
from focused.engine.crawl import Crawl
from focused.engine.steps import new_item
from focused.frontier.lease import Lease
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Fate


@dataclass(frozen=True)
class Trial:
    """One crawl. The labels are only read when it has ended."""

    seeds: tuple[str, ...]
    fetched: list[str]
    """The pages' address keys, in the order of fetching."""
    kept: frozenset[str]

    def found(self, relevant: Container[str]) -> list[int]:
        """How many relevant pages it had after each page."""
        return list(accumulate(int(page in relevant) for page in self.fetched))

    def kept_f1(self, relevant: Container[str]) -> float:
        """How well the kept pages match the relevant ones among those fetched."""
        wanted = {page for page in self.fetched if page in relevant}
        return 2 * len(wanted & self.kept) / max(1, len(wanted) + len(self.kept))


def simulate(options: Options) -> Trial:
    """Crawl `options.replay` into `options.out`, in the order that a replay under Scrapy takes."""
    crawl = Crawl(options)
    try:
        crawl_archive(crawl)
        promoted = set(crawl.revise())
        pages = [page for batch in crawl.store.pages.batches() for page in batch if page.fate != Fate.INDEX]
        return Trial(
            tuple(seed.url for seed in crawl.store.addresses.seeds()),
            [address_key(page.url) for page in pages],
            frozenset(address_key(page.url) for page in pages if page.fate == Fate.KEPT or page.id in promoted),
        )
    finally:
        crawl.close()


def crawl_archive(crawl: Crawl) -> None:
    """Go on until the budget is spent, or until nothing can be fetched without waiting for a host."""
    assert crawl.replay is not None
    while (grant := crawl.lease(1)).leases or grant.wait == 0:
        for lease in grant.leases:
            crawl.commit([judged(crawl, _download(lease, crawl.replay))])


def judged(crawl: Crawl, visit: Visit) -> Visit:
    """What the default middlewares and pipelines make of an answer."""
    steps = crawl.steps
    if (visit := steps.read(visit)).is_page:
        steps.score_links(visit)
    if visit.is_page and visit.needs_verdict:
        visit.item = new_item(visit)
        steps.clean(visit)
        steps.decide(visit, steps.filter(visit) or steps.check_replica(visit) or steps.score(visit) or Fate.KEPT)
    return visit


def _download(lease: Lease, replay: Replay) -> Visit:
    wire = replay.get(lease.address.url)
    if wire is None:
        return Visit(lease, Result.REFUSED, "not in the archive")
    wire = replace(wire, url=lease.address.url)
    visit = Visit.answered(lease, wire)
    if visit.result is Result.BUSY:  # An archive's answer doesn't change with waiting.
        return replace(visit, result=Result.MISSING)
    try:
        return replace(visit, exchange=replace(wire, body=wire.content())) if visit.is_page else visit
    except Unreadable as error:
        return replace(visit, result=Result.MISSING, reason=str(error))
