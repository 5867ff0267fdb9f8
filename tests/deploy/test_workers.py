"""Several workers on one crawl in PostgreSQL."""

import json
import secrets
import time
from collections import Counter

import pytest

from focused.generated_web import GeneratedWeb
from focused.store import State, open_crawl
from tests.harness import check_archive, crawl, kept, run, served, shortest_gaps, start_crawl, wait_until
from tests.postgres_server import PASSWORD

DELAY, IN_FLIGHT = 0.3, 8


def start_workers(postgres, server, web, folder, count, pages):
    settings = {
        "FOCUSED_STORE": postgres.address,
        "FOCUSED_LEASE_SECONDS": 15,
        "FOCUSED_TUNNEL": 0,
        "DOWNLOAD_DELAY": DELAY,
        "CONCURRENT_REQUESTS": IN_FLIGHT,
    }
    arguments = {"keywords": ",".join(web.keywords), "crawl": secrets.token_hex(4), "pages": pages}
    return [
        start_crawl(folder / f"w{n}", web.seeds(20), settings, env=server.environment(), **arguments)
        for n in range(count)
    ]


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
        finish(start_workers(postgres, server, web, tmp_path, 4, pages=400))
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


def test_a_killed_worker_and_a_database_restart_lose_nothing(postgres, tmp_path, monkeypatch):
    web = GeneratedWeb(pages=1000, sites=200)
    with web.serve(latency=0.2) as server:
        workers = start_workers(postgres, server, web, tmp_path, 4, pages=10**6)
        wait_until(lambda: len(list(tmp_path.glob("*/archive/*.warc.gz"))) == 4 and len(served(server.log)) > 150)
        workers[0].kill()
        workers[0].communicate()
        so_far = len(served(server.log))
        wait_until(lambda: len(served(server.log)) > so_far + 100)
        postgres.stop()
        assert len(served(server.log)) < 1000
        time.sleep(2)
        postgres.start()
        finish(workers[1:])
    fetched = Counter(served(server.log))
    assert set(fetched) == set(web.urls())
    assert fetched.total() - len(fetched) <= IN_FLIGHT
    assert min(shortest_gaps(server.log).values()) >= DELAY
    out = the_one_with_the_files(tmp_path)
    assert len(kept(out)) > 100
    check_archive(out)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with open_crawl(out) as store:
        assert sum(store.pages.count_by_fate().values()) == 1000
        assert {it.state for it in store.addresses._where("TRUE")} <= {State.DONE, State.SHELVED}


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
    from focused.store._postgres import without_password

    assert without_password(address) == shown
