"""A console on a finished crawl, without a browser."""

import io
import json
import zipfile
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from focused.cli import main
from focused.console.server import DOWNLOADS
from focused.engine.crawl import Crawl
from focused.options import Options
from focused.store import Fate, address_id, open_crawl, public_id
from focused.topics import Topic
from tests.console.chromium import SEARCHES, TITLES
from tests.console.serving import Console
from tests.harness import FARMING, KEYWORDS, MUSIC, Web, answered, environment, kept, page, wait_until

URLS = [f"http://a.test/{number}" for number in range(12)]


def crawl_into(out, **options):
    """Twelve pages, of which the last four are on farming."""
    topic = Topic("music", tuple(KEYWORDS.split(",")), seeds=(URLS[0],))
    with closing(Crawl(Options(out, [topic], delay=0.0, obey_robots=False, **options))) as crawl:
        while leases := crawl.lease(1).leases:
            number = URLS.index(url := leases[0].address.url)
            html = page(url, FARMING if number >= 8 else MUSIC, URLS[1:] * (number == 0), extra="<p>A concert.</p>")
            html = html.replace(f"Page {url}", TITLES[number]) if number < len(TITLES) else html
            crawl.commit([answered(crawl, leases[0], html)])
        crawl.leave("finished")
    return out


def open_console(request, folder):
    options, env = {}, environment()
    if request.param == "postgres":
        options = {"store": request.getfixturevalue("postgres").address, "crawl": folder.name}
        env["FOCUSED_STORE"] = options["store"]
    console = Console(folder / "log", "serve", crawl_into(folder / "out", **options), env=env)
    console.out = folder / "out"
    yield console
    console.process.terminate()
    assert console.process.wait() == 0
    assert "Traceback" not in console.log.read_text()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def console(request, tmp_path_factory):
    """For the tests that change nothing."""
    yield from open_console(request, tmp_path_factory.mktemp("shared"))


@pytest.fixture(params=["sqlite", "postgres"])
def own_console(request, tmp_path_factory):
    yield from open_console(request, tmp_path_factory.mktemp("own"))


def listed(console, **query):
    return [URLS.index(row[1]) for row in console.get("pages", count=50, **query)["pages"]]


def ids(*numbers):
    return [public_id(address_id(URLS[number])) for number in numbers]


def test_only_its_own_page_may_ask(console):
    host = urlsplit(console.address).netloc
    body = {"ids": ids(1), "keep": False}
    assert host.startswith("127.0.0.1:")
    for path in ("/", "/api/state", "/wrong/api/state", f"{urlsplit(console.address).path[:-2]}/api/state", "/%ff"):
        status, answer, _ = console.request(path)
        assert (status, urlsplit(console.address).path.strip("/").encode() in answer) == (403, False)
    for headers in (
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        assert console.request("api/state", **headers)[0] == console.request("api/answer", body, **headers)[0] == 403
    assert console.request("api/answer", body, Content_Type="text/plain")[0] == 415
    assert console.request("api/stop")[0] == 405
    assert console.get("state")["history"] == []
    status, _, headers = console.request("", Origin=f"http://{host}", Sec_Fetch_Site="same-origin")
    assert (status, headers["Content-Security-Policy"]) == (200, "frame-ancestors 'none'")


def test_views(console):
    for words, found in SEARCHES.items():
        assert listed(console, words=words, order="fetched") == found, words
    assert sorted(listed(console, fate="not kept")) == [8, 9, 10, 11]
    assert listed(console, order="latest", start=2) == listed(console, order="fetched")[-3::-1]
    assert console.get("sites") == [["a.test", 8, 12]]
    assert console.get("seeds") == [[URLS[0], None, "kept", "kept"]]
    assert console.get("addresses", kind="failed", why="HTTP 404", count=5) == []
    assert [step["url"] for step in console.get("page", id=ids(3)[0])["path"]] == [URLS[0], URLS[3]]
    assert console.get("page", id="0" * 16) is None


@pytest.mark.parametrize(
    ("action", "body", "message"),
    [
        ("answer", [], "needs `ids`"),
        ("answer", {"ids": [5], "keep": True}, "hexadecimal"),
        ("answer", {"ids": ["0" * 16], "keep": True}, "Only pages that the scorer judged"),
        ("undo", {"number": 1}, "nothing to undo"),
        ("block", {"site": "not a site", "remove": False}, "is not a domain"),
        ("unblock", {"site": "\0"}, "not text"),
        ("seeds", {"seeds": "file:///seeds.txt"}, "not an http or https address"),
        ("keywords", {"topic": "music", "shown": KEYWORDS, "keywords": " , "}, "at least one keyword"),
        ("keywords", {"topic": "music", "shown": KEYWORDS, "keywords": "violin, ?"}, "no letter or digit"),
        ("keywords", {"topic": "cars", "shown": "", "keywords": "wheel"}, "no topic 'cars'"),
        ("stop", {}, "not running"),
        ("go-on", {"budget": -1}, "Give a budget from 1"),
        ("block", {"site": "a.tset", "remove": True}, "has no site a.tset"),
        ("export", {"format": "csv", "ids": [], "list": "unknown"}, "out of date"),
        ("export", {"format": "../x", "ids": ids(1)}, "no such format"),
        ("export", {"format": "csv", "ids": ids(11)}, "the selection has none"),
    ],
)
def test_bad_input_is_named(console, action, body, message):
    status, answer, _ = console.request(f"api/{action}", body)
    assert status == 400
    assert message in answer.decode()


def test_every_export_of_a_selection(console):
    files, chosen = {}, console.get("pages", words="flute")["name"]
    for name in DOWNLOADS:
        status, files[name], _ = console.request("api/export", {"format": name, "ids": [], "list": chosen})
        assert status == 200, (name, files[name])
    assert sorted(json.loads(line)["url"] for line in files["jsonl"].splitlines()) == [URLS[0], URLS[2]]
    table = pytest.importorskip("pyarrow.parquet").read_table(io.BytesIO(files["parquet"]))
    assert sorted(table["title"].to_pylist()) == [TITLES[0], TITLES[2]]
    assert len(zipfile.ZipFile(io.BytesIO(files["markdown"])).namelist()) == 2


def test_corrections_reach_the_files_and_are_undone_in_turn(own_console):
    console = own_console

    def settled():
        console.until(lambda state: not state["busy"])
        return {URLS.index(url) for url in kept(console.out)}

    console.post("answer", ids=ids(8, 9, 10, 11), keep=True)
    # Or the "no" to one page on music would rightly teach the scorer to drop its likes.
    console.post("answer", ids=ids(*range(8)), keep=True)
    console.post("answer", ids=ids(1, 8), keep=False)
    assert settled() == set(range(12)) - {1, 8}
    # Doing a thing twice does it once.
    assert console.post("answer", ids=ids(1, 8), keep=False)["message"] == "Dropped already: 2 pages."
    for _ in range(2):
        console.post("block", site="a.test", remove=False)
        console.post("block", site="http://A.test/", remove=True)
    assert [it["number"] for it in console.get("state")["history"]] == [1, 2, 3, 4, 5]
    assert settled() == set()
    assert b"later correction first" in console.request("api/undo", {"number": 4})[1]
    console.post("undo", number=5)
    assert b"no longer stands" in console.request("api/undo", {"number": 5})[1]
    assert console.until(lambda state: not state["busy"])["overview"]["blocked"] == ["a.test"]
    for number in (4, 3, 2, 1):
        console.post("undo", number=number)
    assert settled() == set(listed(console, fate="kept")) == set(range(8))
    state = console.get("state")
    assert (state["kept"], state["overview"]["blocked"], state["error"]) == (8, [], None)


def test_a_port_in_use_and_a_folder_without_a_crawl(serve, tmp_path, capsys):
    assert main(["serve", str(tmp_path)]) == 2
    assert main(["serve", str(crawl_into(tmp_path / "out")), "--port", str(urlsplit(serve().address).port)]) == 2
    errors = capsys.readouterr().err
    assert "holds no crawl" in errors
    assert "another program uses it" in errors


def test_a_crawl_that_fails_at_once_still_has_its_console(tmp_path):
    with closing(Web()) as web:
        words = ["crawl", "--keywords", "violin", "--seeds", "http://a.test/", "--out", tmp_path / "out", "--serve"]
        console = Console(tmp_path / "log", *words, env=web.environment())
        try:
            wait_until(lambda: "It stays open" in console.log.read_text())
            assert console.address in console.log.read_text().partition("No seed could be fetched")[2]
            assert console.get("seeds") == [["http://a.test/", None, "failed", "HTTP 404"]]
        finally:
            console.kill()


def test_review_in_the_terminal_has_an_undo(tmp_path, monkeypatch, capsys):
    replies = iter(["u", "n", "u", "y", "q"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(replies))
    assert main(["review", str(crawl_into(tmp_path))]) == 0
    shown = capsys.readouterr().out
    assert (shown.count("\n1/30"), shown.count("Took 1 answer "), shown.count("no answer to take back")) == (3, 1, 1)
    with open_crawl(tmp_path) as store:
        assert [(it.answer, it.fate) for it in store.browsing.pages() if it.answer is not None] == [(True, Fate.KEPT)]
