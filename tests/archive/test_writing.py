import gzip
import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

from focused.archive import ArchiveWriter, Location, Replay, read_at, recover
from focused.errors import FocusedError
from tests.archive.exchanges import archive, day, page, read_exchanges


def checked_records(path):
    with path.open("rb") as file:
        records = []
        for record in ArchiveIterator(file, check_digests="raise"):
            record.raw_stream.read()
            records.append(record)
        return records


def test_an_archive_is_valid_warc_1_1(tmp_path):
    with ArchiveWriter(tmp_path, "crawl") as writer:
        first = writer.write(page(ip_address="192.0.2.1"))
        writer.write_revisit(page(on=1), first)
        writer.write_revisit(page(status=304, body=b"", on=2), first)
        writer.write_rendered("http://site.example/", b"<p>Drawn", day(2))
    records = checked_records(tmp_path / first.file)
    kinds = "warcinfo response request revisit request revisit request resource"
    assert [record.rec_type for record in records] == kinds.split()
    assert {record.rec_headers.protocol for record in records} == {"WARC/1.1"}
    response, request = (record.rec_headers for record in records[1:3])
    assert response["WARC-Date"] == "2024-05-01T12:00:00.123456Z"
    assert response["WARC-IP-Address"] == "192.0.2.1"
    assert request["WARC-Concurrent-To"] == response["WARC-Record-ID"]
    assert records[1].digest_checker.passed
    check = subprocess.run([sys.executable, "-m", "warcio.cli", "check", tmp_path / first.file], capture_output=True)
    assert (check.returncode, check.stdout) == (0, b"")


def test_stored_headers_are_true_to_the_stored_bytes(tmp_path):
    body = gzip.compress(b"hello")
    headers = [
        ("Transfer-Encoding", "chunked"),
        ("content-length", "9"),
        ("Content-Encoding", "gzip"),
        ("X", "caf\xe9"),
    ]
    path, [location] = archive(tmp_path, page(body=body, headers=headers, protocol="h2"))
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nX: caf\xe9\r\nContent-Length: %d\r\n\r\n" % len(body)
    assert head + body in gzip.decompress(path.read_bytes())
    stored = read_at(tmp_path, location)
    assert (stored.header("x"), stored.content()) == ("caf\xe9", b"hello")


def test_credentials_are_never_stored(tmp_path):
    sent = [("authorization", "Basic secret"), ("Proxy-Authorization", "secret"), ("A", "secret"), ("Accept", "b")]
    exchange = page(request_headers=sent)
    exchange.url = "http://user:secret@site.example/a@b"
    path, [location] = archive(tmp_path, exchange)
    assert b"secret" not in gzip.decompress(path.read_bytes())
    stored = read_at(tmp_path, location)
    assert stored.url == "http://site.example/a@b"
    assert stored.request_headers == [("Host", "site.example"), ("Accept", "b")]


def test_a_cut_body_is_marked_and_a_whole_one_is_replayed_before_it(tmp_path):
    path, [whole, cut] = archive(tmp_path, page(), page(body=b"<p>He", on=1, truncated="disconnect"))
    marks = [record.rec_headers["WARC-Truncated"] for record in checked_records(path) if record.rec_type == "response"]
    assert marks == [None, "disconnect"]
    assert [read_at(tmp_path, location).truncated for location in (whole, cut)] == marks
    with Replay(path) as replay:
        assert replay.get("http://site.example/").body == b"<p>Hello</p>"


def test_line_breaks_add_no_header(tmp_path):
    headers = [("A", "one\r\nSet-Cookie: two\r\n\r\n"), ("B\r\nC", "three")]
    path, [location] = archive(tmp_path, page("x\r\nWARC-Type: resource", headers=headers))
    assert [record.rec_type for record in checked_records(path)] == ["warcinfo", "response", "request"]
    assert [name for name, _ in read_at(tmp_path, location).headers] == ["A", "Content-Length"]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.text(), st.binary(), st.integers(200, 599), st.lists(st.tuples(st.sampled_from("ABC"), st.text())))
def test_any_exchange_comes_back(tmp_path_factory, path, body, status, headers):
    folder = tmp_path_factory.mktemp("any")
    file, [location] = archive(folder, page(path, body, status, headers, method="POST", request_body=body))
    stored = read_at(folder, location)
    assert (stored.status, stored.body, stored.request_body, stored.fetched_at) == (status, body, body, day(0))
    assert len(checked_records(file)) == 3


def test_revisits_are_read_with_the_original_body_across_writers(tmp_path):
    _, [first] = archive(tmp_path, page())
    with ArchiveWriter(tmp_path, "crawl") as writer:
        second = writer.write_revisit(page(status=304, body=b"", headers=[], on=1), first)
        third = writer.write_revisit(page(headers=[("ETag", "new")], on=2), second)
        changed = writer.write_revisit(page(body=b"Other", on=3), third)
    assert second.file != first.file
    again = read_at(tmp_path, second)
    assert (again.status, again.body, again.fetched_at) == (200, b"<p>Hello</p>", day(1))
    assert again.header("Content-Type") == "text/html"
    assert (read_at(tmp_path, third).body, read_at(tmp_path, third).header("ETag")) == (b"<p>Hello</p>", "new")
    assert read_at(tmp_path, changed).body == b"Other"


def test_files_are_made_lazily_and_rotate_by_size(tmp_path):
    writer = ArchiveWriter(tmp_path / "archive", "crawl", max_bytes=10_000)
    assert writer.flush() == {}
    assert not list(tmp_path.iterdir())
    bodies = [random.Random(number).randbytes(3000) for number in range(6)]
    locations = [writer.write(page(str(number), body)) for number, body in enumerate(bodies)]
    sizes = {path.name: path.stat().st_size for path in writer.folder.iterdir()}
    assert len(sizes) == 3
    assert max(sizes.values()) <= 10_000
    assert writer.flush() == sizes
    assert writer.flush() == {}
    writer.close()
    assert [read_at(writer.folder, location).body for location in locations] == bodies
    assert [exchange.body for exchange in read_exchanges(writer.folder)] == bodies
    assert {checked_records(path)[0].rec_type for path in writer.folder.iterdir()} == {"warcinfo"}


def test_after_a_crash_only_torn_records_are_removed(tmp_path, caplog):
    with ArchiveWriter(tmp_path, "one") as writer, ArchiveWriter(tmp_path, "one-2") as other_worker:
        location = writer.write(page("committed"))
        committed = writer.flush()
        writer.write(page("in-flight"))
        other_worker.write(page("other"))
    with ArchiveWriter(tmp_path, "one") as later:
        unknown = later.write(page("never-committed"))
        whole = later.flush() | {location.file: (tmp_path / location.file).stat().st_size}
        later.write(page("torn", random.Random(1).randbytes(5000)))
    os.truncate(tmp_path / unknown.file, whole[unknown.file] + 2000)
    with (tmp_path / location.file).open("ab") as file:
        file.write(bytes(4096))
    (tmp_path / "one-20240101000000-00009.warc.gz").write_bytes(b"\x1f\x8b\x08")
    assert recover(tmp_path, "one", committed) == whole
    assert recover(tmp_path, "one", whole) == {}
    names = sorted(exchange.url.rpartition("/")[2] for exchange in read_exchanges(tmp_path))
    assert names == ["committed", "in-flight", "never-committed", "other"]
    assert len(list(tmp_path.iterdir())) == 3 and not caplog.records


def test_a_failed_write_raises_and_leaves_a_sound_file(tmp_path, caplog):
    pytest.importorskip("resource")
    script = """if True:
        import os, resource, sys
        from focused.archive import ArchiveWriter, Exchange
        writer = ArchiveWriter(sys.argv[1], "crawl")
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        for size in (10, 9000, 9000, 20):
            try:
                writer.write(Exchange("http://site.example/", 200, [], os.urandom(size)))
            except OSError:
                print("refused")
        writer.close()
    """
    assert subprocess.check_output([sys.executable, "-B", "-c", script, tmp_path]).split() == [b"refused"] * 2
    assert [len(exchange.body) for exchange in read_exchanges(tmp_path)] == [10, 20]
    assert not caplog.records


def test_a_wrong_location_is_named(tmp_path):
    _, [location, _] = archive(tmp_path, page(), page("next"))
    with pytest.raises(FocusedError, match="no sound record at byte"):
        read_at(tmp_path, Location(location.file, location.offset + 1))
