"""Crawls with `at`."""

import gzip
import json
import zipfile
from datetime import date
from io import BytesIO
from itertools import pairwise

import pytest
from warcio.archiveiterator import ArchiveIterator

from focused.archive import Replay
from focused.documents import Document
from focused.relevance import Judge, Sample
from focused.store import open_crawl
from focused.topics import Topic
from tests.harness import (
    KEYWORDS,
    Reply,
    Web,
    check_archive,
    crawl,
    fate,
    kept,
    page,
    prose,
    records,
    redirect,
    run,
)
from tests.wayback.archives import THEN, Wayback, without_dns

A, B = "http://a.example", "https://b.example"
SHUT = "http://shut.example"
EXCLUDED = {"X-Archive-Wayback-Runtime-Error": "AdministrativeAccessControlException: Blocked Site Error"}
DELAY = 0.03


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """One crawl, in two runs, through every kind of answer that an archive gives."""
    folder, web, private = tmp_path_factory.mktemp("past"), Web(), Web({"/": page("private")}, host="127.0.0.2")
    captures = {
        f"{A}/robots.txt": f"User-agent: *\nCrawl-delay: 9000\nDisallow: /forbidden\nSitemap: {A}/map.xml",
        f"{A}/map.xml": Reply(
            f"<urlset><url><loc>{A}/violin-mapped</loc></url></urlset>", 200, {"Content-Type": "text/xml"}
        ),
        f"{A}/versions": {"20100101000000": page("old"), THEN: page("then"), "20200101000000": page("new")},
        f"{A}/to-archive": redirect(f"/web/{THEN}id_/{B}/one", 301),
        f"{A}/to-original": redirect(f"{B}/two"),
        f"{A}/to-relative": redirect("/three"),
        f"{A}/to-private": redirect(f"{private.address}/"),
        f"{A}/loop": redirect(f"{A}/pool"),
        f"{A}/pool": redirect(f"/web/{THEN}id_/{A}/loop"),
        f"{A}/was-429": Reply(status=429, headers={"Retry-After": "9000"}),
        f"{A}/was-503": Reply(status=503),
        f"{A}/was-404": Reply(page("missing"), 404),
        f"{A}/zipped": Reply(gzip.compress(page("zipped").encode()), headers={"Content-Encoding": "gzip"}),
        f"{A}/noindex": Reply(page("noindex"), headers={"X-Archive-Orig-X-Robots-Tag": "noindex"}),
        f"{A}/noai": Reply(
            page("noai"), headers={"X-Archive-Orig-X-Robots-Tag": "noai", "X-Archive-Orig-Content-Usage": "train-ai=n"}
        ),
        "http://parked.example/robots.txt": {"20220301100000": "User-agent: *\nDisallow: /"},
        "http://parked.example/": page("parked"),
        f"{A}/folder/": page("folder", links=["four"]),
        "http://www.a.example/spelt": page("spelt"),
        **{f"{A}/was-403/{n}": Reply(status=403) for n in range(21)},
        **{url: page(url) for url in (f"{B}/one", f"{B}/two", f"{A}/three", f"{A}/folder/four", f"{A}/forbidden")},
        **{url: page(url) for url in (f"{A}/violin-mapped", "http://denied.example/")},
    }
    archive = Wayback(web, captures)
    own = {
        f"{A}/spelt": redirect(f"/web/{THEN}id_/http://www.a.example/spelt"),
        f"{A}/folder": redirect(f"/web/{THEN}id_/{A}/folder/"),
        f"{A}/circle": redirect(f"/web/{THEN}id_/{A}/circle"),
        f"{A}/away": redirect(f"{private.address}/"),
        **{f"{SHUT}/{n}": Reply(status=403, headers=EXCLUDED) for n in range(21)},
    }
    archive.interfere = own.get
    hidden = ("/robots.txt", "/map.xml", "mapped", "/one", "/two", "/three", "/four", "/pool", "/folder/")
    links = [url for url in captures if not url.endswith(hidden) and "www" not in url]
    captures[f"{A}/"] = page("home", links=[*links, *own, f"{A}/never"])
    settings = without_dns(folder / "names") | {"FOCUSED_DENY_DOMAINS": "denied.example", "DOWNLOAD_DELAY": 0}
    out = folder / "out"
    seed = A.replace("//", "//me:secret@") + "/"
    crawl(out, seed, settings | {"DOWNLOAD_DELAY": DELAY}, wayback=archive.prefix, at="2015-04-25", pages=3)
    archive.first_run = list(web.log)
    archive.output = crawl(out, None, settings, keywords=None, pages=100).output
    archive.out, archive.private, archive.names = out, private, (folder / "names").read_text()
    yield archive
    web.close()
    private.close()


def test_pages_are_kept_under_their_original_addresses(past):
    paths = ("/", "/versions", "/three", "/zipped", "/folder/", "/folder/four", "/spelt", "/violin-mapped")
    assert kept(past.out) == {f"{B}/one", f"{B}/two", "http://parked.example/", *(A + it for it in (*paths, "/noai"))}
    assert "from 3 sites" in past.output


def test_no_site_is_asked_or_even_resolved_and_a_resume_needs_only_the_folder(past):
    assert len(past.web.log) > len(past.first_run)
    assert past.names == ""
    assert not any("Authorization" in hit.headers for hit in past.web.log)


def test_the_record_names_the_nearest_capture(past):
    [record] = [record for record in records(past.out) if record["url"] == f"{A}/versions"]
    assert record["title"] == "Page then"
    assert record["captured_at"] == "2015-04-26T09:30:00Z" < record["fetched_at"]
    assert record["capture_url"] == f"{past.prefix}{THEN}id_/{A}/versions"


def test_scope_and_robots_txt_go_by_the_original_site(past):
    assert fate(past.out, "http://denied.example/") == "domain denied"
    assert fate(past.out, f"{A}/forbidden") == "forbidden by robots.txt"
    assert fate(past.out, f"{A}/noindex") == "marked noindex"
    assert not past.originals() & {"http://denied.example/", f"{A}/forbidden"}


def test_an_archived_error_is_final_and_pauses_nothing(past):
    for status in (404, 429, 503):
        assert fate(past.out, f"{A}/was-{status}") == f"archived HTTP {status}"
        assert past.times_asked(f"{A}/was-{status}").count(THEN) == 1
    assert {fate(past.out, f"{A}/was-403/{n}") for n in range(21)} == {"archived HTTP 403"}


def test_a_missing_capture(past):
    assert fate(past.out, f"{A}/never") == "not in the web archive"
    assert past.times_asked(f"{A}/never") == ["20150425120000"]


def test_redirect_loops_end(past):
    assert fate(past.out, f"{A}/circle") == "too many redirects"
    assert "too many redirects" in (fate(past.out, f"{A}/loop"), fate(past.out, f"{A}/pool"))
    assert len(past.times_asked(f"{A}/circle")) == 6


def test_no_redirect_leads_into_a_private_network(past):
    assert past.private.log == []
    assert fate(past.out, f"{A}/away") == "the web archive redirects to another site"
    assert fate(past.out, f"{past.private.address}/") == "private address"


def test_every_request_waits_for_the_delay(past):
    assert min(later.time - hit.time for hit, later in pairwise(past.first_run)) >= DELAY


def test_the_warc_has_what_happened_and_the_wacz_what_was_captured(past, tmp_path):
    def responses(stream):
        found = (it for it in ArchiveIterator(stream, check_digests="raise") if it.rec_type == "response")
        return {it.rec_headers["WARC-Target-URI"]: it for it in found}

    check_archive(past.out)
    capture_url, stored = f"{past.prefix}{THEN}id_/{A}/versions", {}
    for file in (past.out / "archive").iterdir():
        stored |= responses(BytesIO(file.read_bytes()))
    assert all(url.startswith(past.prefix) for url in stored)
    assert not stored[capture_url].rec_headers["WARC-Date"].startswith("2015")
    with Replay([past.out / "archive"]) as replay:
        assert replay.get(f"{A}/versions").body == page("then").encode()

    run("focused", "export", past.out, "--format", "wacz", "--out", tmp_path / "past.wacz")
    with zipfile.ZipFile(tmp_path / "past.wacz") as package:
        exported = responses(BytesIO(package.read("archive/data.warc.gz")))
        listed = list(map(json.loads, package.read("pages/pages.jsonl").splitlines()[1:]))
    assert {(it["url"], it["ts"]) for it in listed} == {(url, "2015-04-26T09:30:00Z") for url in kept(past.out)}
    assert exported[f"{A}/versions"].rec_headers["WARC-Source-URI"] == capture_url
    assert not [url for url in exported if url.startswith(past.prefix)]
    assert exported[f"{A}/to-archive"].http_headers["Location"] == f"{B}/one"


def test_limits_by_site_count_the_original_sites(serve, out, tmp_path):
    links = [f"{site}/{n}" for site in (A, B) for n in range(6)]
    archive = Wayback(serve(), {url: page(url, links=links) for url in links})
    settings = without_dns(tmp_path / "names") | {"FOCUSED_PAGES_PER_SITE": 3, "CONCURRENT_REQUESTS_PER_DOMAIN": 4}
    crawl(out, links[0], settings, wayback=archive.prefix, at="2015")
    with open_crawl(out) as store:
        assert [store.hosts.get(name).pages for name in ("a.example", "b.example")] == [3, 3]
        assert Sample.from_bytes(next(store.read_pages())[1].sample).captured_at == "2015-04-26T09:30:00Z"


def test_a_capture_far_outside_the_window_counts_against_the_page():
    def score(captured_at, **window):
        judge = Judge([Topic("music", KEYWORDS.split(","), **window)])
        sample = judge.analyse(Document(f"{A}/", text=prose("page"), language="en", captured_at=captured_at))
        return judge.judge(Sample.from_bytes(sample.to_bytes())).score

    window = {"since": date(2015, 4, 25), "until": date(2015, 5, 25)}
    live = score(None, **window)
    assert score("2015-05-01T00:00:00Z", **window) == score("2015-08-01T00:00:00Z", **window) == live
    assert score("2014-05-01T00:00:00Z", **window) < 0.5 < live
    assert score("2019-05-01T00:00:00Z", **window) < 0.5 < score("2019-05-01T00:00:00Z")


def test_an_excluded_site_is_no_ban(past):
    assert {fate(past.out, f"{SHUT}/{n}") for n in range(21)} == {"excluded from the web archive"}


def test_a_captures_own_headers_count_and_a_robots_txt_of_another_era_does_not(past):
    opt_outs = {record["url"]: record["opt_outs"] for record in records(past.out)}
    assert (opt_outs[f"{A}/noai"], opt_outs["http://parked.example/"]) == (["noai", "train-ai=n"], [])
