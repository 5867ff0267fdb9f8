"""Whatever state its hosts are in, a crawl with nothing in flight leases or ends, unless every host with work rests."""

import random

import pytest

from focused.engine.crawl import Crawl
from focused.engine.simulation import judged
from focused.frontier import leasing, politeness
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.topics import Topic
from tests.harness import FARMING, KEYWORDS, answered, page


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


def test_sitemaps_that_lead_to_ever_new_sites_end_with_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(leasing, "_INDEXES_PER_SITE", 3)
    topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=("http://h0.test/map.xml",))
    crawl, asked = Crawl(Options(tmp_path, [topic], pages=5, delay=0.0, obey_robots=False)), 0
    while asked < 50 and not (grant := crawl.lease(1)).ended:
        for lease in grant.leases:
            asked += 1
            index = f"<sitemapindex><sitemap><loc>http://h{asked}.test/map.xml</loc></sitemap></sitemapindex>"
            crawl.commit([answered(crawl, lease, index)])
    assert asked == 3 + 5
    crawl.close()


def test_a_better_path_to_an_address_does_not_undo_its_release_by_robots_txt(tmp_path):
    topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=("http://a.test/",))
    crawl = Crawl(Options(tmp_path, [topic], delay=0.0, patience=0.0, strategy="breadth_first"))
    pages = {"/": page("home", links=["/farm"]), "/farm": page("farm", FARMING, ["http://b.test/x", "/near"])}

    def outcome(lease):
        path = lease.address.url.removeprefix("http://a.test")
        return answered(
            crawl, lease, pages.get(path) or page(path, links=["http://b.test/x"]), 404 if "." in path else 200
        )

    asked = []
    while not (grant := crawl.lease(4)).ended:
        asked += (lease.address.url for lease in grant.leases)
        crawl.commit([outcome(lease) for lease in sorted(grant.leases, key=lambda it: it.address.kind != "robots")])
    assert "http://b.test/x" in asked
    crawl.close()
