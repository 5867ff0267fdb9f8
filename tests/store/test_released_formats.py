"""What a release stored opens whole. The zip files are never made again."""

import json
import secrets
import sqlite3
import time
import zipfile
from pathlib import Path

import pytest

from focused.errors import FocusedError, InputError
from focused.store import Fate, State, _schema, address_id, open_crawl, open_for_worker, part_of
from tests.console.serving import Console
from tests.harness import FARMING, KEYWORDS, MUSIC, check_archive, crawl, kept, page, records, run, served

SITE = "http://a.test"
LINKS = [(f"/{subject}{n}", anchor) for n in range(8) for subject, anchor in (("m", "violin"), ("f", "barley"))]
PAGES = {f"{SITE}/": page("home", links=LINKS)} | {
    SITE + path: page(path, MUSIC if anchor == "violin" else FARMING) for path, anchor in LINKS
}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    """A crawl of 12 of `PAGES` in `out`, its `topic.toml`, and an SVM `model` of music against farming."""
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_a_crawl_gives_the_same_pages_and_goes_on(stored, serve):
    out, web = stored / "out", serve(PAGES)
    before = records(out)
    (out / "pages.jsonl").unlink()
    with open_crawl(out) as store:
        assert [it.score for it, _ in store.read_pages([Fate.KEPT])] == [old.pop("score") for old in before]
    # The report judges the pages again, with this release's scorer.
    run("focused", "report", out)
    assert [{name: new[name] for name in before[0]} for new in records(out)] == before
    crawl(out, None, topic=stored / "topic.toml", pages=100, env=web.environment())
    assert len(served(web.log)) == len(PAGES) - 12
    assert kept(out) == {url for url in PAGES if "/f" not in url}
    check_archive(out)


def test_a_copy_of_a_stored_page_is_a_replica(stored, serve):
    out, original = stored / "out", min(url for url in kept(stored / "out") if "/m" in url)
    web = serve({"http://b.test/": PAGES[original]})
    crawl(out, "http://b.test/", topic=stored / "topic.toml", pages=13, env=web.environment())
    assert {it["url"]: it["replicas"] for it in records(out) if it["replicas"]} == {original: ["http://b.test/"]}


def test_keywords_edited_in_the_console_judge_it_again(stored):
    out = stored / "out"
    before = kept(out)
    console = Console(stored / "log", "serve", out)
    try:
        (topic,) = console.get("state")["overview"]["topics"]
        console.post("keywords", topic=topic["name"], shown=KEYWORDS, keywords="tractor, barley, plough")
        console.until(lambda state: not state["busy"])
        with open_crawl(out) as store:
            farming = {it.url for it in store.browsing.pages() if "/f" in it.url}
        # The home page links to both subjects.
        assert kept(out) - {f"{SITE}/"} == farming != set()
        console.post("undo", number=1)
        console.until(lambda state: not state["busy"])
        assert kept(out) == before
    finally:
        console.kill()


def test_a_model_gives_the_same_verdicts(stored):
    done = run("focused", "classify", stored / "out/archive", "--model", stored / "model")
    verdicts = {row["url"]: row["kept"] for row in map(json.loads, done.stdout.splitlines())}
    assert len(verdicts) == 12
    assert verdicts == {url: "/f" not in url for url in verdicts}


def heartbeat_of(is_format_1):
    rest = "?" if is_format_1 else "'elsewhere', 0, ?, 0, 0, 0, 0, 0, 4096, '{}'"
    return f"INSERT INTO workers VALUES ('older', {rest})"


def test_a_shared_crawl_is_upgraded_and_goes_on(stored, serve, postgres):
    from focused.store._postgres import Postgres

    out, name, web = stored / "out", secrets.token_hex(4), serve(PAGES)
    file, server = sqlite3.connect(out / "crawl.sqlite"), Postgres(postgres.address, name)
    server.create_schema()
    for step in _schema.MIGRATIONS[: int(file.execute("SELECT value FROM facts WHERE name = 'format'").fetchone()[0])]:
        step(server)
    for (table,) in file.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        kinds = [bool if column[2] == "BOOLEAN" else None for column in file.execute(f"PRAGMA table_info({table})")]
        rows = [
            [kind(value) if kind and value is not None else value for kind, value in zip(kinds, row, strict=True)]
            for row in file.execute(f"SELECT * FROM {table}")
        ]
        server.execute_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(kinds))})", rows)
    file.close()
    (out / "crawl.sqlite").unlink()
    is_format_1 = not server.has_table("inbox")
    server.execute(heartbeat_of(is_format_1), server.now() + 600)
    if not is_format_1:
        server.execute("SELECT setval('page_numbers', max(seq)) FROM pages")
        server.execute("SELECT setval('lesson_numbers', max(seq)) FROM lessons")
        server.execute("UPDATE hosts SET part = ?", part_of("a.test"))
    with pytest.raises(InputError, match="Workers of an older release are running"):
        open_for_worker(out, postgres.address, name)
    # It is killed with a request in flight.
    flying = address_id(min(url for (url,) in server.execute("SELECT url FROM addresses WHERE state = 0")))
    server.execute(f"UPDATE addresses SET state = {State.LEASED} WHERE id = ?", flying)
    server.execute("INSERT INTO leases VALUES (1, ?, 'older', TRUE)", flying)
    server.execute("UPDATE hosts SET busy = 1")
    server.execute("UPDATE workers SET expires = 0")
    open_for_worker(out, postgres.address, name).close()
    assert server.execute("SELECT part FROM hosts") == [(part_of("a.test"),)]
    # One that was only frozen can't go on.
    with pytest.raises(FocusedError, match="not-null"):
        server.execute("INSERT INTO workers VALUES (?, CAST(? AS DOUBLE PRECISION))", "older", server.now())
    server.close()
    settings = {"FOCUSED_STORE": postgres.address}
    crawl(out, None, settings, topic=stored / "topic.toml", pages=100, minutes=1, crawl=name, env=web.environment())
    assert len(served(web.log)) == len(PAGES) - 12
    assert kept(out) == {url for url in PAGES if "/f" not in url}


def test_a_file_is_not_upgraded_under_an_older_crawl_that_runs(stored):
    out = stored / "out"
    older = sqlite3.connect(out / "crawl.sqlite", isolation_level=None)
    older.execute("PRAGMA journal_mode = WAL")
    is_format_1 = len(older.execute("PRAGMA table_info(workers)").fetchall()) == 2
    heartbeat = heartbeat_of(is_format_1).replace("INSERT", "INSERT OR REPLACE"), [time.time() + 600]
    older.execute(*heartbeat)
    assert "Workers of an older release are running" in run("focused", "status", out, status=2).output
    older.execute(*heartbeat)
    # Once it has been killed, nobody need wait for its row to expire.
    older.close()
    with open_crawl(out) as store:
        assert len(list(store.read_pages())) == 12


def test_a_crawl_that_cannot_be_written_is_read_without_changing_it(stored, monkeypatch):
    before = (stored / "out/crawl.sqlite").read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)
    with open_crawl(stored / "out") as store:
        assert len(list(store.read_pages())) == 12
    assert (stored / "out/crawl.sqlite").read_bytes() == before
