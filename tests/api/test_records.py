"""Provenance, rights, a collection's title, removed sites and late assets, on one real crawl."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest
from warcio import ArchiveIterator

import focused
from focused.cli import main
from focused.store import open_crawl
from tests.harness import FARMING, KEYWORDS, ROOT, Reply, Web, kept, page, records, redirect, run, shortest_gaps

BY = "https://creativecommons.org/licenses/by/4.0/"
TDM_FILE = "/.well-known/tdmrep.json"
DELAY = 0.02
SIGNALS = {
    "http://a.test/": [],
    "http://a.test/licensed": [],
    "http://a.test/meta": ["noai"],
    "http://a.test/header": ["noarchive", "tdm-reservation"],
    "http://a.test/paid/1": ["tdm-reservation"],
    "http://a.test/paid/free": [],
    "http://a.test/news/1": ["ai-train=no"],
    "http://www.b.test/": ["tdm-reservation"],
    "http://www.b.test/story": ["tdm-reservation"],
}


def site():
    style = '<link rel="stylesheet" href="/s.css">'
    paths = ["/moved", "/meta", "/header", "/paid/1", "/paid/free", "/news/1", "/hub", "http://off.test/"]
    rules = [{"location": "/paid/", "tdm-reservation": 1}]
    return {
        "http://a.test/robots.txt": Reply("User-agent: *\nAllow: /\nContent-Signal: /news/ search=yes, ai-train=no"),
        f"http://a.test{TDM_FILE}": redirect("/rights.json"),
        "http://a.test/rights.json": Reply(json.dumps(rules), headers={"Content-Type": "application/json"}),
        "http://start.test/": redirect("http://a.test/"),
        "http://a.test/": page("home", links=paths),
        "http://a.test/moved": redirect("/licensed"),
        "http://a.test/licensed": page("licensed", head=f'<link rel="license" href="{BY}">{style}'),
        "http://a.test/meta": page("meta", head='<meta name="robots" content="noai">', extra='<img src="/kept.png">'),
        "http://a.test/header": Reply(page("header"), headers={"X-Robots-Tag": "noarchive", "tdm-reservation": "1"}),
        "http://a.test/paid/1": page("paid"),
        "http://a.test/paid/free": Reply(
            page("free", head='<meta name="tdm-reservation" content="0">'), headers={"tdm-reservation": "1"}
        ),
        "http://a.test/news/1": page("news"),
        "http://a.test/hub": page("hub", FARMING, ["http://www.b.test/"], extra='<img src="/dropped.png">'),
        "http://a.test/s.css": Reply("a { background: url(/back.png) }", headers={"Content-Type": "text/css"}),
        **{
            f"http://a.test/{it}.png": Reply(b"\x89PNG", headers={"Content-Type": "image/png"})
            for it in ("kept", "back")
        },
        f"http://www.b.test{TDM_FILE}": Reply(json.dumps([{"location": "/", "tdm-reservation": 1}])),
        "http://www.b.test/": page("b", links=["/story"]),
        "http://www.b.test/story": page("story", links=["http://copy.test/"]),
        "http://copy.test/": page("story"),
        "http://off.test/": page("off", FARMING),
    }


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    out = tmp_path_factory.mktemp("records") / "out"
    with closing(Web(site())) as web, pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.environ", web.environment())
        about = {"title": "Violins <b>", "description": "On music.\r\nsoftware: other", "operator": "Zoë"}
        arguments = {"keywords": KEYWORDS, "seeds": "http://start.test/", "pages": 12, "out": out, **about}
        streamed = list(focused.stream(**arguments, settings={"DOWNLOAD_DELAY": DELAY}))
        patch.undo()
        yield SimpleNamespace(out=out, web=web, log=list(web.log), streamed=streamed)


@pytest.fixture
def pages(crawled, out, monkeypatch):
    """A copy of the crawl, to change."""
    shutil.copytree(crawled.out, out)
    monkeypatch.setattr("os.environ", crawled.web.environment())
    crawled.web.pages, crawled.web.log = site(), []
    return focused.open(out)


def by_url(pages, *names):
    return {it["url"]: it[names[0]] if len(names) == 1 else tuple(map(it.get, names)) for it in pages}


def check_locations(pages):
    for record in pages:
        with (pages.folder / "archive" / record["warc_file"]).open("rb") as file:
            file.seek(record["warc_offset"])
            found = next(iter(ArchiveIterator(file)))
            assert (found.rec_type, found.rec_headers["WARC-Target-URI"]) == ("response", record["url"])


def test_a_record_says_how_it_was_found_and_where_it_is(pages):
    paths = by_url(pages, "seed", "referrer", "depth")
    assert paths["http://a.test/"] == ("http://start.test/", None, 0)
    assert paths["http://a.test/licensed"] == ("http://start.test/", "http://a.test/", 1)
    assert paths["http://www.b.test/story"] == ("http://start.test/", "http://www.b.test/", 3)
    check_locations(pages)
    assert all(stored.items() <= record.items() for stored, record in zip(records(pages.folder), pages, strict=True))
    assert main(["review", str(pages.folder), "--yes", "http://a.test/hub"]) == 0
    assert [url for url, reviewed in by_url(pages, "reviewed").items() if reviewed] == ["http://a.test/hub"]


def test_rights_are_recorded_and_filter_any_export(crawled, pages, capsys, caplog):
    assert by_url(pages, "opt_outs") == SIGNALS
    assert by_url(crawled.streamed, "opt_outs")["http://a.test/paid/1"] == ["tdm-reservation"]
    assert by_url(pages.filter(licence="any"), "licence") == {"http://a.test/licensed": BY}
    for options, expected in {
        "--no-opt-outs": {url for url, found in SIGNALS.items() if not found},
        "--licence cc-by": {"http://a.test/licensed"},
        "--site B.test": {url for url in SIGNALS if "b.test" in url},
    }.items():
        assert main(["export", str(pages.folder), "--format", "seeds", *options.split()]) == 0
        assert set(capsys.readouterr().out.split()) == expected
    assert {hit["url"] for hit in pages.search("violin", site="b.test")} == expected
    assert "tdmrep.json" not in caplog.text
    with pytest.raises(focused.InputError, match="empty list"):
        pages.filter(licence=[])
    with pytest.raises(focused.InputError, match="belongs to the crawl"):
        pages.export(pages.folder / "crawl.sqlite-wal", "jsonl")


def test_the_tdm_file_costs_one_polite_request_on_sites_with_a_kept_page(crawled):
    assert sorted(hit.url for hit in crawled.log if hit.url.endswith(TDM_FILE)) == [
        f"http://a.test{TDM_FILE}",
        f"http://www.b.test{TDM_FILE}",
    ]
    assert min(shortest_gaps(crawled.log).values()) >= DELAY


def test_a_new_opt_out_is_a_change(crawled, pages, tmp_path):
    since = pages.export(tmp_path / "all.jsonl", no_opt_outs=True).next_since
    crawled.web.pages["http://a.test/paid/free"] = page("free")
    crawled.web.pages["http://a.test/"] = Reply(site()["http://a.test/"], headers={"X-Robots-Tag": "noai"})
    run("focused", "recrawl", pages.folder, env=crawled.web.environment())
    pages.export(tmp_path / "new.jsonl", since=since, no_opt_outs=True)
    changes = by_url(map(json.loads, (tmp_path / "new.jsonl").read_text().splitlines()), "status")
    assert changes == {"http://a.test/": "gone", "http://a.test/paid/free": "gone"}
    check_locations(pages)


def test_the_title_reaches_the_archives_and_the_report(pages, tmp_path):
    def warcinfo(file):
        return next(iter(ArchiveIterator(file))).content_stream().read().decode().splitlines()

    with next(pages.folder.glob("archive/*.warc.gz")).open("rb") as file:
        assert warcinfo(file)[-3:] == [
            "isPartOf: Violins <b>",
            "description: On music. software: other",
            "operator: Zoë",
        ]
    assert "Violins &lt;b&gt;" in pages._repr_html_()
    assert main(["report", str(pages.folder), "--title", "Fiddles", "--description", ""]) == 0
    assert '"metadata":{"title":"Fiddles","operator":"Zoë"}' in (pages.folder / "report.html").read_text("utf-8")
    pages.export(tmp_path / "a.wacz")
    with zipfile.ZipFile(tmp_path / "a.wacz") as package:
        manifest = json.loads(package.read("datapackage.json"))
        assert (manifest["title"], manifest["contributors"][0]["title"]) == ("Fiddles", "Zoë")
        assert warcinfo(package.open("archive/data.warc.gz"))[-2:] == ["isPartOf: Fiddles", "operator: Zoë"]


def test_a_removed_site_leaves_and_comes_back(pages, tmp_path):
    before, since = by_url(pages, "topic", "replicas"), pages.export(tmp_path / "all.jsonl").next_since
    assert before["http://www.b.test/story"][1] == ["http://copy.test/"]
    assert main(["add", str(pages.folder), "--block", "b.test", "--remove"]) == 0
    assert kept(pages.folder) == {url for url in SIGNALS if "b.test" not in url} | {"http://copy.test/"}
    assert pages.export(tmp_path / "new.jsonl", since=since).counts == {"gone": 2, "new": 1}
    assert not pages.search("violin", site="b.test")
    with open_crawl(pages.folder) as store:
        assert not [it for batch in store.pages.for_learning() for it in batch if "b.test" in it.url]
        assert store.counters().kept == len(pages)
    with pytest.raises(focused.InputError, match="part of a blocked domain"):
        pages.unblock("www.b.test")
    assert pages.unblock("b.test") == []
    assert by_url(pages, "score", "replicas") == by_url(records(pages.folder), "score", "replicas")
    # A correction scores every page again, also those that had kept the score that they were sent on with.
    assert by_url(pages, "topic", "replicas") == before


def test_assets_are_fetched_afterwards_for_kept_pages_only(crawled, pages, tmp_path):
    pages.add_seeds("http://unfetched.test/")
    assets = {f"http://a.test/{name}" for name in ("s.css", "back.png", "kept.png")}
    assert pages.fetch_assets() == 3
    assert sorted(crawled.web.asked) == sorted(assets)
    pages.export(tmp_path / "a.warc")
    with (tmp_path / "a.warc").open("rb") as file:
        assert assets < {record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(file)}
    with open_crawl(pages.folder) as store:
        assert (store.fact("budget"), store.addresses.count_waiting()) == (12, 1)


def test_what_an_earlier_release_never_stored_comes_from_the_archive_or_is_null(pages):
    with closing(sqlite3.connect(pages.folder / "crawl.sqlite")) as database, database:
        database.execute("UPDATE pages SET markup_rights = NULL, header_rights = NULL")
        database.execute("DELETE FROM archives")
    assert by_url(pages, "opt_outs") == SIGNALS
    assert len(pages.filter(licence=BY)) == 1
    shutil.rmtree(pages.folder / "archive")
    assert by_url(pages, "licence", "opt_outs")["http://a.test/licensed"] == (None, None)
    assert len(pages.filter(no_opt_outs=True)) == 0


def test_a_folder_of_the_first_release_opens(tmp_path, caplog):
    with zipfile.ZipFile(ROOT / "tests/store/format-1.zip") as archive:
        archive.extractall(tmp_path)
    pages = focused.open(tmp_path / "out")
    assert by_url(pages, "text") == by_url(records(pages.folder), "text")
    assert {(it["seed"], it["depth"], it["licence"], *it["opt_outs"]) for it in pages} == {
        ("http://a.test/", depth, None) for depth in (0, 1)
    }
    check_locations(pages)
    pages.filter(no_opt_outs=True).export(tmp_path / "a.jsonl", language="en")
    assert "such as http://a.test, has not been read" in caplog.text


def test_a_record_leads_to_another_workers_archive(postgres, serve, tmp_path, monkeypatch):
    """The password is only in the settings."""
    web = serve({"http://a.test/": page("home", links=["/1"]), "http://a.test/1": page(1, extra='<img src="/i.png">')})
    web.pages["http://a.test/i.png"] = Reply(b"\x89PNG", headers={"Content-Type": "image/png"})
    monkeypatch.setattr("os.environ", web.environment())
    settings = {"FOCUSED_STORE": postgres.address, "DOWNLOAD_DELAY": 0}
    arguments = {"keywords": KEYWORDS, "seeds": "http://a.test/", "crawl": "located", "settings": settings}
    assert [it["url"] for it in focused.stream(**arguments, pages=1, out=tmp_path / "one")] == ["http://a.test/"]
    pages = focused.crawl(**arguments, pages=2, out=tmp_path / "two")
    assert [(pages.folder / "archive" / it["warc_file"]).parts[-3] for it in pages] == ["one", "two"]
    check_locations(pages.filter(site="a.test"))
    assert pages.fetch_assets() == 1
