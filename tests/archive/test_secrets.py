"""No password, key or cookie reaches an archive or an export."""

import gzip
import zipfile

import pytest

from focused.archive import ArchiveWriter, read_at
from tests.archive.exchanges import HTML, archive, day, export_wacz, export_warc, page
from tests.archive.test_writing import checked_records

FORM = "application/x-www-form-urlencoded"
JSON = "application/json"


def post(path, content_type, body, *headers):
    return page(path, method="POST", request_headers=[("Content-Type", content_type), *headers], request_body=body)


def signed_in(**rest):
    names = ("Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key", "Ocp-Apim-Subscription", "X-Mine")
    sent = [*((name, "hunter2") for name in names), ("Referer", "http://me:hunter2@site.example/"), ("Accept", "*/*")]
    received = [("Set-Cookie", "id=hunter2; Path=/"), ("set-cookie", "hunter2"), ("X-Auth-Token", "hunter2")]
    return page(headers=[*HTML, *received], request_headers=sent, **rest)


def test_headers(tmp_path):
    exchange = signed_in()
    with ArchiveWriter(tmp_path, "crawl") as writer:
        first = writer.write(exchange)
        writer.write_revisit(signed_in(on=1), first)
    assert b"hunter2" not in gzip.decompress((tmp_path / first.file).read_bytes())
    assert len(checked_records(tmp_path / first.file)) == 5
    stored = read_at(tmp_path, first)
    assert stored.request_headers == [("Host", "site.example"), ("Referer", "http://site.example/"), ("Accept", "*/*")]
    assert stored.header("Set-Cookie") == "id=redacted; Path=/"
    assert exchange == signed_in()  # The crawl still needs the cookies to follow a redirect.


@pytest.mark.parametrize(
    ("path", "content_type", "body", "expected"),
    [
        ("do", FORM, b"q=caf%E9&password=hunter2", b"q=caf%E9&password=redacted"),
        ("do", FORM, b"q=1&form%5BapiKey%5D=hunter2", b"q=1&form%5BapiKey%5D=redacted"),
        ("do", FORM, b"q=1&data=%7B%22pwd%22%3A%22hunter2%22%7D", b"q=1&data=redacted"),
        ("do", FORM, b"username=me&x7=hunter2", b"username=redacted&x7=redacted"),
        ("do", FORM, b"text=one\ntwo&form%5Bpass%5D=hunter2", b"redacted"),
        ("do", "", b"user=me&p=hunter2", b"user=redacted&p=redacted"),
        ("account/SignIn.aspx?next=1", FORM, b"u=me&p=hunter2", b"u=redacted&p=redacted"),
        ("do", JSON, b'{"q":1,"a":[{"client_secret":"hunter2"}]}', b'{"q": 1, "a": [{"client_secret": "redacted"}]}'),
        ("do", JSON, b'{"query":"{ go(password: \\"hunter2\\") }"}', b'{"query": "redacted"}'),
        ("do", JSON, b'[{"name":"pin","value":"hunter2"}]', b'[{"name": "redacted", "value": "redacted"}]'),
        ("do", JSON, b'{"email":"me","x":"hunter2"}', b'{"email": "redacted", "x": "redacted"}'),
        ("do", "text/xml", b'<a><wsse:Password Type="text">hunter2</wsse:Password></a>', b"redacted"),
        ("do", "multipart/form-data", b'--b\r\nContent-Disposition: form-data; name="pw"\r\n\r\nhunter2', b"redacted"),
        ("login", "application/octet-stream", b"\x01hunter2", b"redacted"),
    ],
)
def test_secret_fields(tmp_path, path, content_type, body, expected):
    file, [location] = archive(tmp_path, post(path, content_type, body))
    stored = read_at(tmp_path, location)
    assert stored.request_body == expected
    assert ("Content-Length", str(len(expected))) in stored.request_headers
    assert len(checked_records(file)) == 3


def test_a_compressed_request_body_is_left_out(tmp_path):
    _, [location] = archive(tmp_path, post("do", FORM, gzip.compress(b"pw=hunter2"), ("Content-Encoding", "gzip")))
    assert read_at(tmp_path, location).request_body == b"redacted"


@pytest.mark.parametrize(
    ("content_type", "body"),
    [(FORM, b"keyword=secret+garden&author=Burnett&compass=n"), (JSON, b'{"q":"passwords","nextPageToken":"7"}')],
)
def test_a_search_is_stored_as_it_was_sent(tmp_path, content_type, body):
    _, [location] = archive(tmp_path, post("authors/search", content_type, body))
    assert read_at(tmp_path, location).request_body == body


def test_exports_leave_out_what_an_earlier_release_archived(tmp_path, monkeypatch):
    monkeypatch.setattr("focused.archive._writer.without_secrets", lambda exchange: exchange)
    file, locations = archive(tmp_path, signed_in(), post("do", FORM, b"password=hunter2"))
    assert b"hunter2" in gzip.decompress(file.read_bytes())
    export_warc(tmp_path, locations, tmp_path / "out.warc.gz")
    assert b"hunter2" not in gzip.decompress((tmp_path / "out.warc.gz").read_bytes())
    assert len(checked_records(tmp_path / "out.warc.gz")) == 5
    export_wacz(tmp_path, [(at, "http://site.example/", "", day(0)) for at in locations], tmp_path / "out.wacz")
    with zipfile.ZipFile(tmp_path / "out.wacz") as package:
        contents = gzip.decompress(package.read("archive/data.warc.gz")) + package.read("indexes/index.cdx")
    assert b"hunter2" not in contents
    assert b"<p>Hello</p>" in contents
