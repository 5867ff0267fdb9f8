"""Whatever state its hosts are in, a crawl with nothing in flight leases or ends, unless every host with work rests."""

import random

import pytest

from focused.engine.crawl import Crawl
from focused.engine.simulation import judged
from focused.frontier import politeness
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.topics import Topic
from tests.harness import KEYWORDS, answered, page


@pytest.mark.parametrize("seed", range(12))
def test_hosts_that_fail_do_not_stall_the_last_pages(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(politeness, "_FIRST_BACKOFF", 0.0)
    chance = random.Random(seed)
    budget, connections = chance.randint(3, 8), chance.randint(2, 6)
    topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=("http://sound.test/",))
    crawl = Crawl(Options(tmp_path, [topic], pages=budget, delay=0.0, concurrency=connections))

    def outcome(lease):
        url = lease.address.url
        if lease.address.host != "sound.test":
            return judged(crawl, Visit(lease, Result.UNREACHABLE, "no connection"))
        if url.endswith("/robots.txt"):
            return answered(crawl, lease, status=404)
        dead = [(f"http://dead-{chance.randrange(1000)}.test/violin", "violin concert") for _ in range(10)]
        return answered(crawl, lease, page(url, links=[*dead, f"{url}a", f"{url}b"]))

    while not (grant := crawl.lease(connections)).ended:
        assert grant.leases or grant.wait == 0
        crawl.commit([outcome(lease) for lease in grant.leases])
    assert (grant.ended, crawl.spent) == ("budget_spent", budget)
    crawl.close()


@pytest.mark.parametrize(("budget", "tries", "ending"), [(4, 1, "budget_spent"), (50, 3, "finished")])
def test_an_unknown_host_that_cannot_be_reached_is_tried_again_last(tmp_path, monkeypatch, budget, tries, ending):
    monkeypatch.setattr(politeness, "_FIRST_BACKOFF", 0.0)
    topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=("http://sound.test/",))
    crawl, asked = Crawl(Options(tmp_path, [topic], pages=budget, delay=0.0, patience=0.0)), []

    def outcome(lease):
        asked.append(url := lease.address.url)
        if lease.address.host != "sound.test":
            return judged(crawl, Visit(lease, Result.UNREACHABLE, "no connection"))
        if not url.endswith(("/", "a")) or url.endswith("aaaaaa"):
            return answered(crawl, lease, status=404)
        return answered(crawl, lease, page(url, links=["http://dead.test/violin", f"{url}a"]))

    while not (grant := crawl.lease(4)).ended:
        crawl.commit([outcome(lease) for lease in grant.leases])
    assert (asked.count("http://dead.test/robots.txt"), grant.ended) == (tries, ending)
    crawl.close()
