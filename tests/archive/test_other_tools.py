"""Exports, and what pywb and wacz make of our files."""

import gzip
import json
import subprocess
import zipfile
from dataclasses import replace

import pytest

from focused.archive import ArchiveWriter, Replay
from tests.archive.exchanges import HTML, archive, day, export_wacz, export_warc, page, read_exchanges
from tests.archive.pywb_server import archive_tool


@pytest.fixture
def crawl(tmp_path):
    folder = tmp_path / "archive"
    with ArchiveWriter(folder, "crawl") as writer:
        zipped = page("same?b=1&a=2", gzip.compress(b"same"), headers=[*HTML, ("Content-Encoding", "gzip")])
        at = {
            "old": writer.write(page("changing", b"old")),
            "same": writer.write(zipped),
            "twin": writer.write(page("twin", b"twin")),
            "shell": writer.write(page("app", b"shell")),
            "dom": writer.write_rendered("http://site.example/app", b"drawn", day(0)),
        }
    with ArchiveWriter(folder, "recrawl") as writer:
        at["new"] = writer.write(page("changing", b"new", on=1))
        at["304"] = writer.write_revisit(page("same?b=1&a=2", b"", 304, [], on=1), at["same"])
        at["identical"] = writer.write_revisit(page("twin", b"twin", on=1), at["twin"])
    return folder, at


@pytest.fixture
def package(crawl, tmp_path):
    folder, at = crawl
    pages = [
        (at["304"], "http://site.example/same?b=1&a=2", "Même", day(1)),
        (at["shell"], "http://site.example/app", "App", day(0)),
    ]
    export_wacz(folder, iter(pages), tmp_path / "out.wacz", resources=[at["dom"]])
    return tmp_path / "out.wacz"


def test_pywb_replays_versions_and_revisits(crawl, pywb):
    server = pywb(crawl[0])
    assert server.replay("http://site.example/changing", day(0)) == (200, b"old")
    assert server.replay("http://site.example/changing", day(1)) == (200, b"new")
    assert server.replay("http://site.example/app") == (200, b"shell")
    assert server.replay("http://site.example/twin", day(1)) == (200, b"twin")
    status, body = server.replay("http://site.example/same?b=1&a=2", day(1))
    assert status == 200
    assert body == b"same" or gzip.decompress(body) == b"same"
    for url in ("http://site.example/twin", "http://site.example/same?b=1&a=2"):
        assert [entry["mime"] for entry in server.captures(url)] == ["text/html", "warc/revisit"]


def test_a_warc_export_has_the_chosen_pages_and_their_originals(crawl, tmp_path):
    folder, at = crawl
    export_warc(folder, [at["new"], at["304"], at["same"]], tmp_path / "out.warc.gz")
    exported = [(exchange.content(), exchange.fetched_at) for exchange in read_exchanges(tmp_path / "out.warc.gz")]
    assert exported == [(b"new", day(1)), (b"same", day(0)), (b"same", day(1))]


def test_a_redirect_does_not_hide_an_exported_page(tmp_path):
    moved = [page(path, b"", 302, [("Location", "/a")], on=1) for path in ("", "old")]
    _, locations = archive(tmp_path, page(), *moved)
    export_warc(tmp_path, locations, tmp_path / "out.warc.gz")
    exported = [(exchange.url, exchange.status) for exchange in read_exchanges(tmp_path / "out.warc.gz")]
    assert exported == [("http://site.example/", 200), ("http://site.example/old", 302)]


def test_a_wacz_index_points_at_its_records(package):
    with zipfile.ZipFile(package) as files:
        warc, lines = files.read("archive/data.warc.gz"), files.read("indexes/index.cdx").decode().splitlines()
        pages = [json.loads(line) for line in files.read("pages/pages.jsonl").splitlines()]
    assert [line.split()[0] for line in lines][:3] == ["example,site)/app", *["example,site)/same?a=2&b=1"] * 2]
    for entry in (json.loads(line.split(" ", 2)[2]) for line in lines):
        record = gzip.decompress(warc[int(entry["offset"]) :][: int(entry["length"])])
        assert f"WARC-Target-URI: {entry['url']}\r\n".encode() in record
    assert (pages[1]["title"], pages[1]["ts"]) == ("Même", "2024-05-02T12:00:00Z")
    with Replay(package) as replay:
        assert [exchange.content() for exchange in replay] == [b"same", b"drawn"]


PATHS = [
    *("", "dir/", "a//b/", "a/./b/../c", "Caf%C3%A9/%7Eme", "100%2525", "a%2Fb%20c", "semi;colon", "empty?", "d/?x"),
    *("q?b=2&a=1&a-b=3&a", "q?next=http%3A%2F%2Fb.example%2F%3Fz%3D1%26a%3D2", "q?plus=a+b&hash=%23"),
    *(f"s?x=1&PHPSESSID={'a1' * 16}", f"t?sid={'a1' * 16}&y=2", f"(S({'b2' * 12}))/page.aspx"),
]
MULTIPART = b'--b\r\nContent-Disposition: form-data; name="q"\r\n\r\n%s\r\n--b--\r\n'
POSTS = [
    *(("application/x-www-form-urlencoded", body) for body in (b"q=caf%C3%A9+noir&a=1", b"q=tea%26milk&a=1", b"")),
    *(("application/json", b'{"q":["a",{"q":%s}],"n":2.0,"on":true}' % value) for value in (b"null", b'"b c"')),
    *(("text/plain", body) for body in (b'{"q":1}', b"no json")),
    *(("multipart/form-data; boundary=b", MULTIPART % value) for value in (b"one", b"two words")),
    ("application/octet-stream", b"\xff\x00"),
]


def test_pywb_finds_every_record_by_the_index_of_a_wacz(tmp_path, pywb):
    pages = [page(path, f"page {path}".encode()) for path in PATHS]
    pages += [replace(page(), url=url) for url in ("https://www2.site.example:8443/p/", "http://192.0.2.1/p/")]
    posts = [
        page("api", b"post %d" % number, method="POST", request_headers=[("Content-Type", kind)], request_body=body)
        for number, (kind, body) in enumerate(POSTS)
    ]
    moved = [page(path, b"", 301, [("Location", "http://site.example/dir/")]) for path in ("old", "dir")]
    _, locations = archive(tmp_path, *pages, *posts, *moved, page("api", b"get"))
    export_wacz(tmp_path, [], tmp_path / "out.wacz", resources=locations)
    server = pywb([tmp_path / "out.wacz"])
    for exchange in pages:
        assert exchange.url in [entry["url"] for entry in server.captures(exchange.url)]
    assert server.replay("http://site.example/dir/") == (200, b"page dir/")
    assert server.replay("http://site.example/old")[0] == 301
    assert server.replay("http://site.example/api") == (200, b"get")
    for post in posts:
        request = {"method": "POST", "body": post.request_body, "headers": dict(post.request_headers)}
        assert server.replay(post.url, **request) == (200, post.body)
    [entry] = server.captures("http://site.example/api?__wb_method=POST&q=1")
    assert (entry["method"], entry["requestBody"]) == ("POST", "q=1")


def test_wacz_validate_accepts_the_export(package):
    result = subprocess.run([archive_tool("wacz"), "validate", "-f", package], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Validation succeeded" in result.stdout
