"""How an archive is treated when it is slow, busy or down. Most tests drive a `Crawl` by a clock of their own."""

import secrets
from collections import namedtuple
from dataclasses import replace
from datetime import date
from itertools import pairwise

import pytest
from scrapy.settings import Settings

from focused.engine.arguments import read_options
from focused.engine.crawl import Crawl
from focused.errors import InputError
from focused.frontier.lease import FinishReason
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Note, open_crawl
from focused.topics import Topic
from tests.harness import FARMING, KEYWORDS, Reply, answered, page, start_crawl, wait_until
from tests.wayback.archives import Wayback, without_dns

FIRST, SECOND = "http://first.example/web/", "http://second.example/all/"
SEEDS = [f"http://site{n}.example/" for n in range(6)]
CAPTURED = [("Memento-Datetime", "Sun, 26 Apr 2015 09:30:00 GMT")]
Failure = namedtuple("Failure", "result reason")
REFUSED = Failure(Result.UNREACHABLE, "connection refused")
NO_NAME = Failure(Result.UNREACHABLE, Note.NO_SUCH_HOST)


@pytest.fixture
def clock(monkeypatch):
    now = [1_700_000_000.0]
    monkeypatch.setattr("focused.store._sqlite.Sqlite.now", lambda _: now[0])
    return now


@pytest.fixture
def options(out):
    topics = [Topic("music", KEYWORDS.split(","), seeds=SEEDS)]
    return Options(out, topics, wayback=[FIRST], at=date(2015, 4, 25), obey_robots=False, lease_seconds=10**6)


def play(options, clock, answer, workers=1):
    """Crawl to the end. `answer(address asked)` gives a status, a `Failure`, HTML, or None for any page.

    Gives each request's time and address, the reason for the end, and each seed's fate.
    """
    crawls = [Crawl(replace(options, out=options.out / str(n))) for n in range(workers)]
    asked, ended = [], None
    try:
        while not ended:
            grants = [(it, it.lease(8)) for it in crawls]
            for worker, grant in grants:
                for lease in grant.leases:
                    asked.append((clock[0], url := lease.capture_url or lease.address.url))
                    worker.commit([outcome(worker, lease, answer(url))])
            ended = all(grant.ended for _, grant in grants) and grant.ended
            clock[0] += grant.wait or 0.01
            assert len(asked) < 200
        store = crawls[0].store
        return asked, ended, [store.fate_of(seed) for seed in sorted(store.addresses.seeds(), key=lambda it: it.url)]
    finally:
        for worker in crawls:
            worker.leave(FinishReason.SHUTDOWN)
            worker.close()


def outcome(worker, lease, reply):
    if isinstance(reply, Failure):
        return Visit(lease, *reply)
    if isinstance(reply, str):
        return answered(worker, lease, reply)
    if reply:
        return answered(worker, lease, status=reply, headers=[("Retry-After", "50")] * (reply == 429))
    return answered(worker, lease, page(lease.address.url), headers=CAPTURED if lease.capture_url else ())


def gaps(asked):
    return [round(later[0] - earlier[0], 2) for earlier, later in pairwise(asked)]


def test_an_archive_has_one_rate_for_all_sites(options, clock):
    asked, _, fates = play(replace(options, per_host=4), clock, lambda url: None)
    assert fates == ["kept"] * 6
    assert min(gaps(asked)) >= options.delay


def test_workers_share_that_rate_and_a_pause(options, clock, postgres, monkeypatch):
    monkeypatch.setattr("focused.store._postgres.Postgres.now", lambda _: clock[0])
    replies = iter([None, 429])
    shared = replace(options, store=postgres.address, crawl=secrets.token_hex(4))
    asked, _, fates = play(shared, clock, lambda url: next(replies, None), workers=2)
    assert fates == ["kept"] * 6
    assert min(gaps(asked)) >= options.delay
    assert gaps(asked)[1] >= 50


def test_a_429_pauses_the_archive_and_costs_the_address_nothing(options, clock):
    replies = iter([429] * 7)
    one_seed = replace(options, topics=[replace(options.topics[0], seeds=SEEDS[:1])])
    asked, _, fates = play(one_seed, clock, lambda url: next(replies, None))
    assert fates == ["kept"]
    assert min(gaps(asked)) >= 50


@pytest.mark.parametrize("failure", [REFUSED, 407, 503, 200, Failure(Result.STALLED, "timed out")])
def test_an_outage_loses_no_address(options, clock, failure):
    short = iter([None, *[failure] * 3, None])
    _, ended, fates = play(options, clock, lambda url: next(short, failure))
    assert (ended, fates.count("kept")) == (FinishReason.HOSTS_UNAVAILABLE, 2)
    asked, ended, fates = play(options, clock, lambda url: None)
    assert (ended, fates, len(asked)) == (FinishReason.FINISHED, ["kept"] * 6, 4)


def test_one_broken_capture_holds_up_no_other(options, clock):
    _, ended, fates = play(options, clock, lambda url: 503 if "site0" in url else None)
    assert (ended, fates) == (FinishReason.FINISHED, ["HTTP 503 from the web archive"] + ["kept"] * 5)


def test_archives_are_tried_in_order(options, clock):
    def answer(url):
        return 404 if "site0" in url or ("site1" in url and url.startswith(FIRST)) else None

    asked, _, fates = play(replace(options, wayback=[FIRST, SECOND]), clock, answer)
    assert fates == ["not in the web archive"] + ["kept"] * 5
    assert [url.partition("id_/")[2] for _, url in asked if url.startswith(SECOND)] == SEEDS[:2]
    assert len(asked) == 8


def test_the_second_archive_stands_in_and_what_it_lacks_waits_for_the_first(options, clock):
    both = replace(options, wayback=[FIRST, SECOND])
    _, _, fates = play(both, clock, lambda url: REFUSED if url.startswith(FIRST) else 404 if "site0" in url else None)
    assert fates == ["connection refused"] + ["kept"] * 5
    asked, _, fates = play(both, clock, lambda url: None)
    assert fates == ["kept"] * 6
    assert [url for _, url in asked] == [f"{FIRST}20150425120000id_/{SEEDS[0]}"]


@pytest.mark.parametrize("obey_robots", [True, False])
def test_a_fault_in_our_own_dns_makes_no_site_dead(options, clock, obey_robots):
    rescue = replace(options, at=None, obey_robots=obey_robots)
    asked, _, _ = play(rescue, clock, lambda url: NO_NAME)
    assert any(url.startswith(FIRST) for _, url in asked)
    asked, _, fates = play(rescue, clock, lambda url: None)
    assert fates == ["kept"] * 6
    assert not any(url.startswith(FIRST) for _, url in asked)


def test_only_a_promising_dead_link_is_looked_up(options, clock):
    site = SEEDS[0]
    live = {site: page("home", links=["/farm", "/dead-music"]), f"{site}farm": page("farm", FARMING, ["/dead-farm"])}
    rescue = replace(options, at=None, strategy="best_first")
    asked, _, _ = play(rescue, clock, lambda url: 404 if "dead" in url else live.get(url))
    assert f"{site}dead-farm" in [url for _, url in asked]
    assert [url.partition("id_/")[2] for _, url in asked if url.startswith(FIRST)] == [f"{site}dead-music"]


def test_an_archive_that_is_no_longer_named_is_not_asked(options, clock):
    rescue = replace(options, at=None)
    play(rescue, clock, lambda url: REFUSED if url.startswith(FIRST) else 404)
    asked, _, fates = play(replace(rescue, wayback=[]), clock, lambda url: None)
    assert (asked, fates) == ([], ["HTTP 404"] * 6)
    assert play(replace(rescue, wayback=[SECOND]), clock, lambda url: None)[2] == ["kept"] * 6


def test_a_429_that_names_no_pause_gets_a_minute(serve, out, tmp_path):
    archive = Wayback(serve(), {})
    archive.interfere = lambda url: Reply(status=429)
    process = start_crawl(out, SEEDS, without_dns(tmp_path / "names"), wayback=archive.prefix, at="2015")
    try:
        wait_until(lambda: archive.web.log)
        with open_crawl(out) as store:
            name = archive.web.address.removeprefix("http://")
            wait_until(lambda: store.hosts.get(name).failures)
            host = store.hosts.get(name)
        assert host.ready_at - host.leased_at >= 60
        assert len(archive.web.log) == 1
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"wayback": "ftp://first.example/"}, "replay prefix"),
        ({"wayback": f"{FIRST}2015/http://example.org/"}, "replay prefix"),
        ({"wayback": f"{FIRST}2015/"}, "replay prefix"),
        ({"wayback": "http://me:secret@first.example/"}, "can't hold a password"),
        ({"wayback": FIRST, "at": "soon"}, "not a date"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        read_options(arguments | {"keywords": KEYWORDS}, Settings(), "focused", own_links=False)


def test_a_seed_that_is_a_capture_stands_for_its_original():
    copied = [f"{FIRST}20150426093000/{SEEDS[0]}a?b=1", f"{SECOND}2015id_/{SEEDS[1]}", SEEDS[1], SEEDS[2]]
    arguments = {"keywords": KEYWORDS, "seeds": copied, "wayback": f"{FIRST}, {SECOND}", "at": "2015"}
    settings = Settings({"USER_AGENT": "focused"})
    [topic] = read_options(arguments, settings, "focused", own_links=False).topics
    assert list(topic.seeds) == [f"{SEEDS[0]}a?b=1", *SEEDS[1:3]]


def test_a_folder_holds_one_date(options, clock):
    with pytest.raises(InputError, match="needs a web archive"):
        Crawl(replace(options, wayback=[]))
    assert not options.out.exists()
    play(options, clock, lambda url: None)
    stored = replace(options, out=options.out / "0")
    with pytest.raises(InputError, match="as it was on 2015-04-25"):
        Crawl(replace(stored, at=date(2016, 1, 1)))
    with pytest.raises(InputError, match="recrawl"):
        Crawl(replace(stored, at=None, wayback=[], recrawl=True))
