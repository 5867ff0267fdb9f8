"""What the frontier promises, on both stores."""

import random
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from focused.engine.crawl import Crawl
from focused.errors import InputError
from focused.frontier.ledger import transact
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Fate, State, _schema, address_id, open_crawl, open_for_worker
from focused.topics import Topic
from tests.harness import KEYWORDS, answered, page


@pytest.fixture(params=["sqlite", "postgres"])
def stores(request, tmp_path, monkeypatch):
    """Opens workers on one crawl, whose clock the test moves."""
    shared = {}
    if request.param == "postgres":
        shared = {"store": request.getfixturevalue("postgres").address, "crawl": secrets.token_hex(4)}
        monkeypatch.setenv("FOCUSED_STORE", shared["store"])
    it = SimpleNamespace(now=4e9, shared=bool(shared), folder=tmp_path, opened=[])

    def open_worker(seeds=("http://a.test/",), **options):
        topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=tuple(seeds))
        defaults = {"delay": 0.0, "obey_robots": False, "strategy": "breadth_first"}
        crawl = Crawl(Options(tmp_path, [topic], **shared, **defaults | options))
        crawl.store.now = lambda: it.now
        it.opened.append(crawl)
        return crawl

    it.open = open_worker
    yield it
    for crawl in it.opened:
        crawl.close()


def answer(crawl, lease, links=(), status=200, headers=(), name=None):
    return answered(crawl, lease, page(name or lease.address.url, links=links), status, headers)


def urls(grant):
    return [lease.address.url for lease in grant.leases]


def test_an_address_is_leased_once_and_a_host_to_one_lease_at_a_time(stores):
    crawl = stores.open(["http://a.test/", "http://a.test/2", "http://b.test/"])
    grant = crawl.lease(10)
    assert sorted(urls(grant)) == ["http://a.test/", "http://b.test/"]
    assert not crawl.lease(10).leases
    assert crawl.lease(10).ended is None
    crawl.commit([answer(crawl, lease, ["http://a.test/", "http://b.test/#top"]) for lease in grant.leases])
    crawl.commit([answer(crawl, lease) for lease in crawl.lease(10).leases])
    assert crawl.lease(10).ended == "finished"
    assert crawl.store.pages.count_by_fate() == {Fate.KEPT: 3}


def test_leases_hold_the_budget_and_failures_give_it_back(stores):
    crawl = stores.open([f"http://h{n}.test/" for n in range(6)], pages=2)
    first, second = crawl.lease(10).leases
    crawl.commit([answer(crawl, first), answer(crawl, second, status=404)])
    [third] = crawl.lease(10).leases
    crawl.commit([answer(crawl, third)])
    assert crawl.lease(10).ended == "budget_spent"


def test_the_delay_runs_from_the_end_of_the_exchange(stores):
    crawl = stores.open(["http://a.test/", "http://a.test/2"], delay=5.0)
    [lease] = crawl.lease(10).leases
    stores.now += 3
    crawl.commit([answer(crawl, lease)])
    assert crawl.lease(10).wait == 5
    stores.now += 5
    assert urls(crawl.lease(10)) == ["http://a.test/2"]


def test_a_second_commit_of_a_lease_changes_nothing(stores):
    crawl = stores.open()
    [lease] = crawl.lease(1).leases
    assert crawl.commit([Visit(lease, Result.MISSING, "first")])
    assert not crawl.commit([Visit(lease, Result.MISSING, "second")])
    assert crawl.store.addresses.get(lease.address.id).note == "first"


def test_a_failed_commit_leaves_no_trace(stores):
    crawl = stores.open()
    [lease] = crawl.lease(1).leases
    outcome = answer(crawl, lease, ["/next"])
    with pytest.raises(AttributeError):
        crawl.commit([outcome], [None])
    assert [it.state for it in crawl.store.addresses._where("TRUE")] == [State.LEASED]
    assert crawl.store.addresses.count_waiting() == 1
    assert not crawl.store.pages.count_by_fate()


def test_a_worker_takes_back_what_its_last_run_left_in_flight(stores):
    first = stores.open()
    assert urls(first.lease(1)) == ["http://a.test/"]
    first.close()
    assert urls(stores.open().lease(1)) == ["http://a.test/"]


def test_a_dead_workers_lease_goes_to_another_and_it_cannot_commit_late(stores):
    if not stores.shared:
        stores.open()
        with pytest.raises(InputError, match="already crawling"):
            stores.open()
        return
    dead = stores.open()
    [late] = dead.lease(1).leases
    alive = stores.open()
    stores.now += 31
    alive.lease(0)
    [again] = alive.lease(1).leases
    alive.commit([answer(alive, again, name="in time")])
    dead.commit([answer(dead, late, ["/only-late"], name="late")])
    assert [found.title for found, _ in alive.store.read_pages()] == ["Page in time"]
    assert alive.store.addresses.get(address_id("http://a.test/only-late")) is None
    assert alive.store.counters().spent == 1


def test_replicas_are_found_across_commits(stores):
    crawl = stores.open(["http://a.test/x", "http://b.test/y"])
    first, second = crawl.lease(2).leases
    for lease in (first, second):
        crawl.commit([answer(crawl, lease, name="same")])
    assert [it.url for it in crawl.store.pages.replicas_of(first.address.id)] == [second.address.url]


def test_text_that_a_database_would_refuse(stores):
    crawl = stores.open()
    [lease] = crawl.lease(1).leases
    visit = answer(crawl, lease, headers=[("ETag", "\0")])
    visit.lose_to(ValueError("nul \0 and \ud800'; DROP TABLE pages; --"))
    crawl.commit([visit])
    assert "DROP TABLE" in crawl.store.pages.get(lease.address.id).reason


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_to_leases_the_books_balance(stores, seed):
    chance, budget = random.Random(seed), 40
    everything = [f"http://h{host}.test/{name}" for host in range(5) for name in "abcdefghijkl"]
    options = {"seeds": everything[::9], "pages": budget, "per_host": 2, "delay": seed * 0.5, "tunnel": 0}
    crawl, held, committed = stores.open(**options), [], Counter()
    for _ in range(150):
        stores.now += chance.choice([0, 0.3, 5, 700])
        step = chance.random()
        if step < 0.02:
            crawl.close()
            crawl, held = stores.open(**options), []
        elif step < 0.5 or not held:
            held += crawl.lease(chance.randint(1, 4)).leases
        else:
            lease = held.pop(chance.randrange(len(held)))
            status = chance.choice([200] * 6 + [301, 404, 429, 500, None, Result.UNREACHABLE, Result.STALLED])
            if isinstance(status, int):
                outcome = answer(
                    crawl, lease, chance.sample(everything, 5), status, [("Location", chance.choice(everything))]
                )
            else:
                outcome = Visit(lease, status, "no luck") if status else Visit(lease)
            crawl.commit([outcome])
            committed[lease.address.url] += status == 200

        store = crawl.store
        known = store.addresses.get_many(map(address_id, everything)).values()
        assert sorted(it.url for it in known if it.state == State.LEASED) == sorted(it.address.url for it in held)
        assert store.leases.ask_counts("")()[0] == len(held)
        assert max(committed.values(), default=0) <= 1
        assert store.counters().spent == committed.total() <= budget - len(held)
        for name, host in store.hosts.get_many({it.host for it in known}).items():
            assert host.busy == sum(it.address.host == name for it in held) <= 2
            assert host.best == max((it.priority for it in known if it.host == name and it.state == 0), default=None)
    assert committed.total() > 10


def test_a_long_list_of_seeds_is_added_while_the_crawl_runs(stores, monkeypatch):
    monkeypatch.setattr("focused.engine.seeding._SEEDS_AT_ONCE", 2)
    seeds = [f"http://10.0.0.{n}/" for n in range(9)]
    crawl, asked = stores.open(seeds), []
    assert crawl.store.addresses.count_waiting() == 2
    while not (grant := crawl.lease(10)).ended:
        asked += urls(grant)
        crawl.commit([answer(crawl, lease) for lease in grant.leases])
    assert asked == seeds


def test_a_store_is_migrated_all_or_nothing_and_a_newer_one_is_refused(stores, monkeypatch):
    crawl = stores.open()
    crawl.frontier.leave()
    crawl.close()
    released = list(_schema.MIGRATIONS)

    def add_table(database):
        database.execute("CREATE TABLE later (id INTEGER)")

    monkeypatch.setattr(_schema, "MIGRATIONS", [*released, add_table, lambda _: 1 / 0])
    with pytest.raises(ZeroDivisionError):
        open_crawl(stores.folder)
    monkeypatch.setattr(_schema, "MIGRATIONS", [*released, add_table])
    with open_crawl(stores.folder) as store:
        assert [seed.url for seed in store.addresses.seeds()] == ["http://a.test/"]
    monkeypatch.setattr(_schema, "MIGRATIONS", released)
    with pytest.raises(InputError, match="Upgrade focused"):
        open_crawl(stores.folder)


def test_workers_take_turns_whatever_the_servers_defaults(postgres, tmp_path):
    defaults = quote("-c default_transaction_isolation=serializable -c lock_timeout=1 -c statement_timeout=200")
    address, name = f"{postgres.address}?options={defaults}", secrets.token_hex(4)

    def work(folder):
        folder.mkdir()
        with open_for_worker(folder, address, name) as store:
            for _ in range(20):
                transact(store, lambda ledger: (time.sleep(0.005), ledger.next_address_seq()))
            return store.counters().addresses

    with ThreadPoolExecutor(2) as threads:
        assert max(threads.map(work, [tmp_path / "a", tmp_path / "b"])) == 40
