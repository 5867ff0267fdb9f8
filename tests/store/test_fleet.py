"""Workers whose transactions overlap. They are driven by hand, so that each race happens for certain."""

import json
import random
import secrets
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pytest

from focused.cli import main
from focused.collection import editing
from focused.engine.crawl import Crawl
from focused.errors import InputError
from focused.frontier.learning import Learning
from focused.frontier.lease import FinishReason
from focused.frontier.ledger import transact
from focused.generated_web import GeneratedWeb
from focused.options import Options
from focused.store import Fate, State, address_id, open_crawl
from focused.topics import Topic
from tests.harness import KEYWORDS, answered, page

HOSTS = [f"h{n}.test" for n in range(24)]
SEEDS = [f"http://{host}/" for host in HOSTS]


@pytest.fixture
def fleet(postgres, tmp_path, monkeypatch):
    """Opens workers, each of which knows of the others."""
    monkeypatch.setenv("FOCUSED_STORE", postgres.address)
    name, opened = secrets.token_hex(4), []

    def start(count, seeds=SEEDS, keywords=KEYWORDS, **given):
        topic = Topic("music", tuple(keywords.split(",")), seeds=tuple(seeds))
        options = {"delay": 0.0, "obey_robots": False, "strategy": "breadth_first", "lease_seconds": 600}
        options |= {"concurrency": 128} | given
        for _ in range(count):
            opened.append(Crawl(Options(tmp_path, [topic], store=postgres.address, crawl=name, **options)))
        for worker in opened:
            worker.lease(0)
        return opened

    yield start
    for worker in opened:
        worker.close()


def just_before_the_commit(worker, action):
    """`action` runs once, when the worker's next trade has read all and has yet to commit. Gives the list of tries."""
    fleet, tries = worker.frontier.fleet, []
    write = fleet.write

    def interrupted(ledger):
        tries.append(None if tries else action())
        write(ledger)

    fleet.write = interrupted
    return tries


def answer(worker, lease, links=(), name=None):
    return answered(worker, lease, page(name or lease.address.url, links=links))


def test_workers_divide_the_hosts_and_commit_side_by_side(fleet):
    one, other = fleet(2, replica_threshold=None)  # These pages have so few words that some share a key.
    ours, theirs = one.lease(30).leases, other.lease(30).leases
    assert ours and theirs
    assert sorted(lease.address.host for lease in ours + theirs) == sorted(HOSTS)
    tries = just_before_the_commit(one, lambda: other.commit([answer(other, lease, SEEDS) for lease in theirs]))
    one.commit([answer(one, lease, SEEDS) for lease in ours])
    assert len(tries) == 1
    assert one.store.counters().spent == len(HOSTS)
    # A reader that has seen the other's pages must find ours after them.
    later = one.store.browsing.pages_after(len(theirs))
    assert [it.url for it in later] == [lease.address.url for lease in ours]
    assert later[-1].seq == one.store.counters().pages


def test_a_link_reaches_its_hosts_worker_and_keeps_the_crawl_going(fleet):
    one, other = fleet(2)
    ours, theirs = one.lease(30).leases, other.lease(30).leases
    link = theirs[0].address.url + "new"
    other.commit([answer(other, lease) for lease in theirs])
    one.commit([answer(one, lease, [link]) for lease in ours])
    assert one.lease(5).ended is None
    [lease] = other.lease(5).leases
    assert (lease.address.url, lease.address.depth, lease.address.parent) == (link, 1, ours[0].address.id)
    other.commit([answer(other, lease)])
    assert one.lease(5).ended == other.lease(5).ended == "finished"


def test_two_workers_cannot_both_take_the_last_pages(fleet):
    one, other = fleet(2, pages=3)
    tries = just_before_the_commit(one, lambda: other.lease(2).leases)
    assert (len(one.lease(2).leases), len(tries[0])) == (1, 2)


def test_a_block_of_the_budget_comes_back_from_a_worker_that_has_no_use_for_it(fleet):
    idle, busy = fleet(2, pages=40)
    idle.commit([answer(idle, lease) for lease in idle.lease(30).leases])
    assert sum(worker.quota for worker in idle.store.workers.all()) > 0
    for _ in range(40):
        busy.commit([answer(busy, lease, [lease.address.url + "x"]) for lease in busy.lease(8).leases])
        idle.lease(8)
    assert (busy.lease(8).ended, busy.spent) == ("budget_spent", 40)


def test_a_worker_that_joins_with_a_larger_budget_raises_it_for_all(fleet):
    [first] = fleet(1, pages=2)
    first.commit([answer(first, lease) for lease in first.lease(30).leases])
    fleet(1, pages=100)
    assert first.lease(30).leases


def test_a_copy_of_a_running_workers_folder_is_refused(fleet, postgres, tmp_path_factory, monkeypatch):
    [worker], copy, done = fleet(1), tmp_path_factory.mktemp("copy"), threading.Event()
    leases = worker.lease(3).leases
    shutil.copytree(worker.store.folder, copy, dirs_exist_ok=True)
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")

    def keep_working():
        while not done.wait(0.1):
            worker.lease(0)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(keep_working)
        try:
            with pytest.raises(InputError, match="is a copy of the folder of the worker"):
                Crawl(replace(worker.options, out=copy))
        finally:
            done.set()
    assert len(worker.commit([answer(worker, lease) for lease in leases])) == 3
    # The folder may move once that worker has died.
    Crawl(replace(worker.options, out=copy)).close()


def test_a_worker_stops_when_a_copy_of_its_folder_has_taken_its_place(fleet, tmp_path_factory, monkeypatch):
    [frozen], copy = fleet(1), tmp_path_factory.mktemp("copy")
    late = [answer(frozen, lease) for lease in frozen.lease(3).leases]
    shutil.copytree(frozen.store.folder, copy, dirs_exist_ok=True)
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    with closing(Crawl(replace(frozen.options, out=copy))) as twin:
        leases = twin.lease(5).leases
        with pytest.raises(InputError, match=r"The worker elsewhere:\d+ runs on a copy of"):
            frozen.commit(late)
        assert not frozen.leave(FinishReason.STOPPED)
        assert len(twin.commit([answer(twin, lease) for lease in leases])) == twin.spent == 5


def test_a_worker_that_missed_the_databases_restart_gives_the_others_time_to_come_back(fleet, postgres):
    first, slow = fleet(2, lease_seconds=4)
    leases = slow.lease(30).leases
    postgres.stop()
    time.sleep(4)
    postgres.start()
    # Neither the one whose first try to connect succeeds, nor one that starts now, has seen the server away.
    first.lease(0)
    fleet(1, lease_seconds=4)
    assert len(slow.commit([answer(slow, lease) for lease in leases])) == len(leases) > 0


def test_status_shows_no_rate_for_a_silent_worker(fleet, tmp_path, capsys):
    store = fleet(2)[0].store
    silent, busy = store.workers.all()
    rows = replace(silent, rate=9.0, seen=store.now() - 20), replace(busy, rate=9.0, seen=store.now() + 60)
    store.atomically(lambda: store.workers.save(*rows))
    assert main(["status", str(tmp_path), "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)["fleet"]
    assert [(it["rate"], it["silent_seconds"] >= 20) for it in shown] == [(0.0, True), (9.0, False)]
    assert sum(it["hosts"] for it in shown) == len(HOSTS)


def test_of_two_copies_that_are_committed_at_once_one_is_a_replica(fleet):
    one, other = fleet(2)
    [ours], [theirs] = one.lease(1).leases, other.lease(1).leases
    outcomes = answer(one, ours, name="same"), answer(other, theirs, name="same")
    just_before_the_commit(one, lambda: other.commit([outcomes[1]]))
    one.commit([outcomes[0]])
    assert [it.url for it in one.store.pages.replicas_of(theirs.address.id)] == [ours.address.url]


def test_two_workers_that_take_a_host_for_theirs_ask_it_once(fleet):
    one, other = fleet(2, seeds=["http://a.test/1", "http://a.test/2"])
    one.frontier.fleet.share = other.frontier.fleet.share = range(4096)
    tries = just_before_the_commit(one, lambda: other.lease(5).leases)
    assert len(one.lease(5).leases + tries[0]) == 1


def test_a_worker_that_freezes_in_a_transaction_holds_up_no_other(fleet):
    frozen, other = fleet(2)
    ours, frozen_now, thaw = frozen.lease(30).leases, threading.Event(), threading.Event()
    # It holds its rows' locks by then, as it has gone on to look for leases.
    just_before_the_commit(frozen, lambda: (frozen_now.set(), thaw.wait(60)))
    with ThreadPoolExecutor(1) as thread:
        late = thread.submit(frozen.trade, [answer(frozen, lease, name="late") for lease in ours], (), 5)
        try:
            assert frozen_now.wait(60)
            assert other.commit([answer(other, lease) for lease in other.lease(30).leases])
            with open_crawl(other.store.folder) as store:
                assert editing.add_seeds(store, ["http://added.test/"]) == 1
            now = other.store.now
            other.store.now, other.store._database._frozen_after = lambda: now() + 601, 0.1
            other.lease(0)
            again = other.lease(30).leases
            assert {it.address.url for it in again} >= {it.address.url for it in ours}
            other.commit([answer(other, lease) for lease in again])
        finally:
            thaw.set()
        assert late.result()[0] == []
    assert other.store.counters().spent == len(HOSTS) + 1
    assert "Page late" not in {it.title for it in other.store.browsing.pages()}


def test_an_edit_that_keeps_losing_to_workers_gets_its_turn(fleet):
    [worker], tries = fleet(1), []

    def edit(ledger):
        ledger.host(HOSTS[0]).kept += 1
        tries.append(thread.submit(worker.frontier.transact, lambda it: it.count_kept(HOSTS[0], 1), True))
        # The worker gets through at once, until the edit shuts it out.
        if len(tries) < 5:
            tries[-1].result()

    with open_crawl(worker.store.folder) as store, ThreadPoolExecutor(1) as thread:
        transact(store, edit)
    assert worker.store.hosts.get(HOSTS[0]).kept == len(tries) + 1 == 6


def test_a_trade_takes_a_few_round_trips_however_many_pages_it_has(fleet):
    web = GeneratedWeb(pages=4000, sites=40)
    [worker] = fleet(1, web.seeds(40), ",".join(web.keywords), strategy=None, obey_robots=True, patience=0, pages=9999)
    trips, leases, execute = [], [], worker.store._database._start

    def counted(*arguments):
        """The first result that is read after a statement was sent costs a round trip."""
        rows = execute(*arguments)
        sent.append(number := len(sent))

        def read():
            if not trips or number >= trips[-1]:
                trips.append(len(sent))
            return rows()

        return read

    sent, worker.store._database._start = [], counted
    for turn in range(8):
        outcomes = [answered(worker, it, web.html(it.address.url) or "") for it in leases]
        per_page, leases = len(trips), worker.trade(outcomes, (), 32)[1].leases
        if turn > 4:
            assert len(outcomes) > 20
            # The commit is one more.
            assert len(trips) - per_page <= 4


@pytest.mark.parametrize("seed", range(2))
def test_whatever_the_interleaving_the_books_balance(fleet, seed):
    budget, delay = 120, 0.02
    everything = [f"http://{host}/{name}" for host in HOSTS[:12] for name in "abcdefghijklmnopqrst"]
    workers = fleet(3, everything[::20], pages=budget - 20, delay=delay, tunnel=0)
    asked, served, ordered = [], Counter(), threading.Event()

    def work(worker):
        chance, outcomes = random.Random(f"{seed} {workers.index(worker)}"), []
        while not (grant := worker.trade(outcomes, (), chance.randint(1, 6))[1]).ended or not ordered.is_set():
            outcomes = []
            for lease in grant.leases:
                url, status = lease.address.url, chance.choice([200] * 8 + [301, 404])
                asked.append((lease.address.host, lease.host.leased_at))
                served[url] += status == 200
                html = page(url, links=chance.sample(everything, 8))
                outcomes.append(answered(worker, lease, html, status, [("Location", chance.choice(everything))]))
            # For one trade it meddles with the others' hosts.
            worker.frontier.fleet.share = range(4096) if chance.random() < 0.1 else worker.frontier.fleet.share
        return grant.ended

    with ThreadPoolExecutor(3) as threads, open_crawl(workers[0].store.folder) as store:
        endings = threads.map(work, workers)
        try:
            editing.set_budget(store, store.fact("budget") + 20)
            editing.add_seeds(store, everything[1::40])
        finally:
            ordered.set()
        assert set(endings) == {"budget_spent"}
        fates = store.pages.count_by_fate()
        assert served.total() == len(+served) == sum(fates.values()) == store.counters().spent == budget
        assert store.counters().kept == fates[Fate.KEPT]
        known = store.addresses.get_many(map(address_id, everything)).values()
        for name, host in store.hosts.get_many(HOSTS).items():
            waiting = [it.priority for it in known if it.host == name and it.state == State.WAITING]
            assert (host.busy, host.best) == (0, max(waiting, default=None))
            assert host.pages == sum(count for url, count in served.items() if name in url.split("/"))
    assert all(a[0] != b[0] or b[1] - a[1] >= delay for a, b in pairwise(sorted(asked)))


def while_a_worker_starts(monkeypatch, action):
    """`action` runs once, when the next worker has checked its set-up and has yet to join."""
    restore = Learning.restore

    def interrupted(learning):
        monkeypatch.setattr(Learning, "restore", restore)
        action()
        restore(learning)

    monkeypatch.setattr(Learning, "restore", interrupted)


def test_workers_that_start_together_agree_on_the_higher_budget(fleet, monkeypatch):
    while_a_worker_starts(monkeypatch, lambda: fleet(1, pages=5000))
    first, second = fleet(1, pages=10)
    assert (first.store.fact("budget"), second.options.pages) == (5000, 5000)


def test_workers_that_start_together_must_share_their_scope(fleet, monkeypatch):
    while_a_worker_starts(monkeypatch, lambda: fleet(1, depth=1))
    with pytest.raises(InputError, match="another topic, model or scope"):
        fleet(1, depth=5)
