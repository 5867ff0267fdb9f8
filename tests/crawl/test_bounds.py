"""Nothing that a crawl holds or does for a page grows with the crawl."""

import asyncio
import resource
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from scrapy import Request, Spider

from focused.collection import summary
from focused.collection.outputs import write_outputs
from focused.engine import processes as heavy
from focused.engine.crawl import Crawl
from focused.engine.feeds import Feeds
from focused.engine.requests import StoredRequests
from focused.engine.thread import CrawlThread
from focused.frontier import robots
from focused.generated_web import GeneratedWeb
from focused.options import Options
from focused.store import Address, address_id
from focused.topics import Topic
from tests.harness import (
    FARMING,
    KEYWORDS,
    MUSIC,
    ROOT,
    answered,
    crawl,
    crawl_command,
    page,
    records,
    run,
    served,
)


@pytest.fixture
def open_crawl(tmp_path):
    opened = []

    def start(name="out", **options):
        topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=("http://a.test/0",))
        opened.append(Crawl(Options(tmp_path / name, [topic], delay=0.0, obey_robots=False, **options)))
        return opened[-1]

    yield start
    for it in opened:
        it.close()


def fetch(running, count=1):
    def html(url):
        return page(url, links=[(f"{url}{n}", "violin") for n in range(3)])

    return [answered(running, lease, html(lease.address.url)) for lease in running.lease(count).leases]


def add_waiting(store, count):
    urls = {f"http://h{n // 10}.test/{n}": f"h{n // 10}.test" for n in range(count)}
    rows = [Address(address_id(url), url, host, priority=1e-6, misses=9) for url, host in urls.items()]
    store.atomically(lambda: (store.addresses.save(*rows), store.hosts.refresh(set(urls.values()))))


def test_the_stores_work_for_a_page_does_not_grow_with_the_frontier(open_crawl):
    def hundreds_of_steps(waiting):
        running, steps = open_crawl(str(waiting)), []
        add_waiting(running.store, waiting)
        running.store._database._connection.set_progress_handler(lambda: steps.append(1), 100)
        for _ in range(20):
            running.commit(fetch(running, 4))
        assert running.spent >= 20
        return len(steps)

    assert 0 < hundreds_of_steps(50_000) < 1.3 * hundreds_of_steps(2000)


def test_opening_and_closing_read_no_waiting_address(open_crawl):
    running, statements = open_crawl(), set()
    connection = running.store._database._connection
    connection.set_trace_callback(statements.add)
    running.frontier.join()
    running.commit(fetch(running))
    running.store.atomically(lambda: running.store.addresses.unshelve("a.test", "why"))
    assert running.leave("finished")
    running.revise()
    write_outputs(running.store, running.judge, running.options)
    summary.describe(running.store)
    connection.set_trace_callback(None)
    about_addresses = [it for it in statements if " addresses " in it and not it.startswith("INSERT")]
    assert len(about_addresses) > 5
    for statement in about_addresses:
        assert "SCAN addresses" not in [step[3] for step in connection.execute(f"EXPLAIN QUERY PLAN {statement}")]


def test_a_crawl_may_know_more_hosts_than_it_can_hold_connections(out):
    web, files = GeneratedWeb(pages=3000, sites=600), 200
    with web.serve(direct=True) as server:
        done = run(
            *crawl_command(out, server.seeds(300), keywords=",".join(web.keywords), pages=400),
            env=server.environment(),
            cwd=ROOT,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (files, files)),
        )
    assert len({url.split("/")[2] for url in served(server.log)}) > files + 50
    assert "Fetched 400 pages" in done.output
    assert "Too many open files" not in done.output


def test_parsed_robots_files_are_bounded_by_their_size(open_crawl, monkeypatch):
    monkeypatch.setattr(robots, "_CACHED_CHARACTERS", 20_000)
    frontier = open_crawl().frontier
    rules = b"User-agent: *\n" + b"".join(b"Disallow: /private%d/\n" % n for n in range(200))
    origins = [f"http://h{n}.test" for n in range(30)]
    frontier.transact(lambda ledger: [frontier.robots.save(ledger, origin, rules) for origin in origins])
    assert not any(
        frontier.transact(partial(frontier.robots.rules, origin=origin)).allows(f"{origin}/private7/")
        for origin in origins
    )
    assert len(frontier.robots._cached) == 3
    frontier.robots._cached.clear()
    frontier.robots._cached_size, parsed, real = 0, [], robots.Rules
    monkeypatch.setattr(robots, "Rules", lambda *arguments: parsed.append(1) or real(*arguments))
    for origin in origins[:4] * 50:
        frontier.transact(partial(frontier.robots.rules, origin=origin))
    assert len(parsed) < 150, "hosts that take turns must not miss the cache every time"


def test_what_only_memory_holds_for_a_request_goes_with_the_request(open_crawl):
    running, stored = open_crawl(own_links=True, deny_domains=["b.test"], per_host=2), StoredRequests(Spider("own"))

    def follow(url, start=False):
        return stored.follow(Request(url, lambda response: None), start, {})

    def commit(outcomes, requests=()):
        running.commit(outcomes, requests)
        stored.forget_spent(running.store, outcomes, requests)

    commit([], [follow("http://a.test/0", start=True)])
    for _ in range(4):
        [outcome] = fetch(running)
        assert stored.fields(outcome.lease.address.request, "http://a.test/")["callback"]
        follows = [follow(f"http://a.test/{n}") for n in range(4)] + [follow("http://b.test/")]
        commit([replace(outcome, follows=follows)])
        assert len(stored._in_memory) == running.store.addresses.count_waiting()
    assert not stored._in_memory

    commit([], [follow("http://a.test/to-new"), follow("http://a.test/to-known")])
    for lease in running.lease(2).leases:
        target = "/new" if lease.address.url.endswith("new") else "/1"
        commit([answered(running, lease, status=302, headers=[("Location", target)])])
    [outcome] = fetch(running)
    assert (outcome.lease.address.url, len(stored._in_memory)) == ("http://a.test/new", 1)
    assert stored.fields(outcome.lease.address.request, "http://a.test/")["callback"]


def test_heavy_pages_go_to_another_process_while_its_queue_has_room(monkeypatch):
    monkeypatch.setattr(heavy, "_PAGES_BEFORE_STARTING", 0)
    readers, small = heavy.Readers(1, lambda: False), page("a").encode()
    bodies = [small, *[small + b" " * heavy.HEAVY_BYTES] * 3]

    async def titles():
        read = await asyncio.gather(*(readers.parse("http://a.test/", body, "text/html") for body in bodies))
        return [document and document.title for document in read]

    assert asyncio.run(titles()) == asyncio.run(titles()) == [None, "Page a", "Page a", None]
    readers.close()


def test_other_cores_change_no_result(serve, tmp_path):
    padding = f"<!-- {'x' * heavy.HEAVY_BYTES} -->"
    pages = {f"/{n}": page(n, FARMING if n % 4 == 0 else MUSIC, extra=padding) for n in range(40)}
    site = serve(pages | {"/broken": padding + "<b>" * 5000})
    seeds = [site.address + path for path in site.pages]

    def result(processes):
        done = crawl(tmp_path / str(processes), seeds, {"FOCUSED_PROCESSES": processes})
        assert "1 unreadable" in done.output
        return sorted((it["url"], it["title"], it["text"]) for it in records(tmp_path / str(processes)))

    alone = result(0)
    assert len(alone) == 30
    assert result(2) == alone


def test_the_crawls_thread_keeps_order_and_gives_each_caller_its_own_outcome():
    async def calls():
        thread, order = CrawlThread(), []

        def work(number):
            order.append(number)
            return next(iter([])) if number == 2 else 6 // number

        outcomes = await asyncio.gather(
            *(thread.call(work, n, can_wait=n == 0) for n in range(4)), return_exceptions=True
        )
        thread.close()
        with pytest.raises(RuntimeError):
            await thread.call(work, 5)
        return order, [type(it) if isinstance(it, Exception) else it for it in outcomes]

    assert asyncio.run(calls()) == ([1, 2, 3, 0], [ZeroDivisionError, 6, RuntimeError, 2])


@pytest.mark.parametrize(
    ("left", "mended"), [(b"1\n", b"1\n22\n"), (b"1\n2", b"1\n22\n"), (b"1\nedit\n", b"1\nedit\n"), (b"", b"")]
)
def test_the_last_batch_of_a_feed_is_completed_unless_the_file_was_edited(tmp_path, left, mended):
    feed, blobs = tmp_path / "feed", {}
    feed.write_bytes(b"1\n")
    feeds = Feeds(SimpleNamespace(blob=blobs.get), "worker")
    with feeds.writing({str(feed): b"22\n"}) as journal:
        blobs |= journal
    feed.write_bytes(left)
    feeds.mend(str(feed))
    assert feed.read_bytes() == mended
