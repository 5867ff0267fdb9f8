"""Crawls of a labelled archive without Scrapy, to compare strategies and scorers."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import accumulate

from focused.archive import Replay
from focused.collection.judging import fate_of
from focused.collection.revision import SCORE_DIGITS
from focused.documents import Unreadable, address_key
from focused.engine.crawl import Crawl
from focused.frontier.download import Download, Result
from focused.frontier.lease import Lease
from focused.frontier.outcome import Analysis, Decision, Outcome
from focused.links import score_links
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
            crawl.commit([outcome_of(crawl, lease, _download(lease, crawl.replay))])


def outcome_of(crawl: Crawl, lease: Lease, download: Download) -> Outcome:
    """What the default middlewares and pipelines make of a download, up to the scorer."""
    download, reading = crawl.read(lease, download)
    if not download.is_page(lease):
        return Outcome(lease, download)
    judge, address, document = crawl.judge, lease.address, reading.document
    outcome = Outcome(lease, download, reading, score_links(judge, document) if document else ())
    if document is None or not reading.needs_verdict:
        return outcome
    analysis = Analysis(document.text, judge.analyse(document), document.title)
    decision = Decision(Fate.NO_TERMS, None, document, analysis=analysis)
    if judge.in_dictionary(analysis.sample):
        if original := crawl.replicas.check(address.id, address.url, analysis):
            decision = replace(decision, fate=Fate.REPLICA, original=original)
        else:
            judge.observe(analysis.sample, seed=address.seed, key=address.id)
            fate, verdict = fate_of(judge, analysis.sample, None, filtered=False)
            score = round(verdict.score, SCORE_DIGITS)
            decision = replace(decision, fate=fate, score=score, topic=verdict.topic, learned=True)
    return replace(outcome, decision=decision)


def _download(lease: Lease, replay: Replay) -> Download:
    wire = replay.get(lease.address.url)
    if wire is None:
        return Download(Result.REFUSED, "not in the archive")
    wire = replace(wire, url=lease.address.url)
    download = Download.answered(lease, wire)
    if download.result is Result.BUSY:  # An archive's answer doesn't change with waiting.
        return replace(download, result=Result.MISSING)
    try:
        return replace(download, exchange=replace(wire, body=wire.content())) if download.is_page(lease) else download
    except Unreadable as error:
        return replace(download, result=Result.MISSING, reason=str(error))
