"""Several workers on one crawl in PostgreSQL."""

import json
import os
import random
import secrets
import signal
import time
from collections import Counter
from itertools import count

import pytest

from focused.generated_web import GeneratedWeb
from focused.store import Fate, State, open_crawl
from tests.harness import check_archive, crawl, kept, page, run, served, shortest_gaps, start_crawl, wait_until
from tests.postgres_server import PASSWORD

DELAY, IN_FLIGHT, LEASE_SECONDS = 0.3, 8, 15


def starter(postgres, server, web, folder, pages):
    """Gives a function that starts another worker on one crawl."""
    settings = {
        "FOCUSED_STORE": postgres.address,
        "FOCUSED_LEASE_SECONDS": LEASE_SECONDS,
        "FOCUSED_TUNNEL": 0,
        "DOWNLOAD_DELAY": DELAY,
        "CONCURRENT_REQUESTS": IN_FLIGHT,
    }
    arguments, numbers = {"keywords": ",".join(web.keywords), "crawl": secrets.token_hex(4), "pages": pages}, count()
    return lambda: start_crawl(
        folder / f"w{next(numbers)}", web.seeds(20), settings, env=server.environment(), **arguments
    )


def finish(workers):
    for worker in workers:
        output = worker.communicate(timeout=400)[0]
        assert worker.returncode == 0, output[-3000:]
        assert PASSWORD not in output


def the_one_with_the_files(folder):
    [file] = folder.glob("*/pages.jsonl")
    return file.parent


def test_the_budget_is_exact_and_every_command_works_on_a_shared_crawl(postgres, tmp_path):
    web = GeneratedWeb(pages=3000, sites=200)
    with web.serve(latency=0.2) as server:
        start = starter(postgres, server, web, tmp_path, pages=400)
        finish([start() for _ in range(4)])
        assert len(served(server.log)) == len(set(served(server.log))) == 400
        assert min(shortest_gaps(server.log).values()) >= DELAY
        assert len(list(tmp_path.glob("*/archive/*.warc.gz"))) > 1
        out = the_one_with_the_files(tmp_path)
        pages = kept(out)
        assert PASSWORD not in (out / "store.json").read_text()

        def focused(*arguments):
            return run("focused", *arguments, env=server.environment() | {"PGPASSWORD": PASSWORD}).stdout

        other = next(folder for folder in tmp_path.iterdir() if folder != out)
        one = min(pages)
        assert json.loads(focused("status", other, "--json"))["kept"] == len(pages)
        assert "http://site-" in focused("search", other, web.keywords[0])
        assert one in focused("explain", other, one)
        focused("export", other, "--out", tmp_path / "all.warc.gz")
        run("warcio.cli", "check", tmp_path / "all.warc.gz")
        focused("review", other, "--no", one)
        assert one not in kept(other)
        unchanged = len(kept(other))
        assert f"0 changed, {unchanged} unchanged, 0 gone" in focused("recrawl", other)


def test_workers_are_killed_frozen_and_added_and_the_database_restarts(postgres, tmp_path, monkeypatch):
    """FOCUSED_TEST_SEED gives another order of events."""
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    chance, budget = random.Random(os.environ.get("FOCUSED_TEST_SEED", "1")), 600
    web, frozen = GeneratedWeb(pages=1000, sites=150), []

    def go_on(pages):
        so_far = len(served(server.log))
        wait_until(lambda: len(served(server.log)) >= min(budget, so_far + pages))

    def members():
        with open_crawl(tmp_path / "w0") as store:
            return {int(worker.place.rpartition(":")[2]) for worker in store.workers.all()}

    def victim():
        return workers.pop(workers.index(chance.choice([it for it in workers if it.pid in members()])))

    def kill():
        (worker := victim()).kill()
        worker.communicate()

    def freeze():
        frozen.append(victim())
        frozen[0].send_signal(signal.SIGSTOP)

    def restart():
        postgres.stop()
        time.sleep(1)
        postgres.start()

    def add():
        workers.append(start())
        # A worker that finds the database away at its start is refused.
        wait_until(lambda: workers[-1].pid in members() or workers[-1].poll() is not None)

    with web.serve(latency=0.2) as server:
        start = starter(postgres, server, web, tmp_path, budget)
        workers = [start() for _ in range(3)]
        try:
            wait_until(lambda: served(server.log) and len(members()) == 3)
            for event in chance.sample([kill, freeze, restart, add], 4):
                go_on(chance.randint(20, 60))
                event()
            assert len(served(server.log)) < budget
            wait_until(lambda: frozen[0].pid not in members())
            frozen[0].send_signal(signal.SIGCONT)
            finish(workers + frozen)
        finally:
            for worker in workers + frozen:
                worker.kill()
    fetched = Counter(served(server.log))
    assert min(shortest_gaps(server.log).values()) >= DELAY
    out = max(tmp_path.glob("*/pages.jsonl"), key=os.path.getmtime).parent
    check_archive(out)
    with open_crawl(out) as store:
        pages = store.browsing.pages()
        assert len(pages) == len({page.seq for page in pages}) == store.counters().spent == budget
        assert kept(out) == {page.url for page in pages if page.fate == Fate.KEPT}
        # Only what the killed and the frozen worker had in flight was asked for in vain.
        assert {page.url for page in pages} <= set(fetched)
        assert fetched.total() - budget <= 2 * IN_FLIGHT
        assert not store.addresses._where("state = ?", State.LEASED)
        assert not store.hosts._where("busy > 0")
        linked = {id_ for links in store.links_of([page.id for page in pages]).values() for id_ in links}
        assert linked == set(store.addresses.get_many(linked)), "a link was lost"


@pytest.mark.parametrize("password", ["wrong-secret", "wrong@secret", "wrong/secret", "wrong%secret"])
def test_a_wrong_password_is_not_shown(postgres, out, serve, password):
    store = postgres.address.replace(PASSWORD, password)
    done = crawl(out, serve().address, {"FOCUSED_STORE": store}, crawl="x", status=2)
    assert "FOCUSED_STORE" in done.output
    assert "secret" not in done.output
    assert "Traceback" not in done.output


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://me:secret@db.test:5/c?sslmode=require", "postgresql://me@db.test:5/c?sslmode=require"),
        ("postgres://me@db.test/c?password=top@secret", "postgresql://me@db.test/c"),
        ("postgresql:///c?host=/run/postgresql", "postgresql:///c?host=%2Frun%2Fpostgresql"),
    ],
)
def test_an_address_without_its_password(address, shown):
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    from focused.store._connecting import without_password

    assert without_password(address) == shown


def test_a_database_that_is_not_utf_8_is_refused_by_name(postgres, out):
    import psycopg

    with psycopg.connect(postgres.address, autocommit=True) as connection:
        connection.execute("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    settings = {"FOCUSED_STORE": postgres.address.rpartition("/")[0] + "/latin"}
    said = crawl(out, "http://a.test/", settings, crawl="latin", status=2).output
    assert "encoding LATIN1" in said and "Traceback" not in said


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_pooler_works_in_session_mode_and_is_refused_by_name_in_transaction_mode(postgres, serve, out, mode):
    site = serve({"/": page("home", links=["/a"]), "/a": page("a")})
    with postgres.pooler(mode) as address:
        status = 0 if mode == "session" else 2
        said = crawl(out, site.address, {"FOCUSED_STORE": address}, crawl=mode, status=status).output
    assert len(kept(out)) == 2 if mode == "session" else "pooler in transaction mode" in said
