import gzip
import random
import zipfile
import zlib

import brotli
import pytest

from focused.archive import ArchiveWriter, Replay
from focused.documents import Unreadable
from focused.errors import InputError
from focused.zstd import zstd
from tests.archive.exchanges import archive, day, page, read_exchanges

BODIES = [random.Random(number).randbytes(20_000) for number in range(4)]


@pytest.fixture
def four_pages(tmp_path):
    return archive(tmp_path / "made", *(page(str(number), body) for number, body in enumerate(BODIES)))


def bodies(path):
    return [exchange.body for exchange in read_exchanges(path)]


def warc_record(kind, url, block, fields=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2020-01-01T00:00:00Z\r\n{fields}"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


@pytest.mark.parametrize("packing", ["plain", "whole-file gzip", "members of any size", "deflated zip"])
def test_any_packing_is_read_and_replayed(four_pages, tmp_path, packing, caplog):
    plain = gzip.decompress(four_pages[0].read_bytes())
    path = tmp_path / "pages.warc"
    if packing == "deflated zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
            package.writestr("archive/data.warc", plain)
    else:
        step = {"whole-file gzip": len(plain), "members of any size": 777}.get(packing)
        members = (gzip.compress(plain[at : at + step]) for at in range(0, len(plain), step or 1))
        path.write_bytes(b"".join(members) if step else plain)
    assert bodies(path) == BODIES
    with Replay(path) as replay:
        assert [replay.get(f"http://site.example/{number}").body for number in (3, 2, 1, 0)] == BODIES[::-1]
    assert not caplog.records


def test_arc_chunks_interim_answers_and_resources(tmp_path):
    http = b"HTTP/1.0 200 OK\nContent-Type: text/plain;\n charset=ascii\n\nold"
    (tmp_path / "a.arc").write_bytes(
        b"http://a.example/ 192.0.2.1 19970101120000 text/plain %d\n%s\n" % (len(http), http)
    )
    chunked = b"HTTP/1.1 103 Early Hints\r\n\r\n"
    chunked += b"HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n2\r\nne\r\n1\r\nw\r\n0\r\n\r\n"
    (tmp_path / "b.warc").write_bytes(
        warc_record("response", "dns:b.example", b"192.0.2.1")
        + warc_record("response", "<http://b.example/>", chunked)
        + warc_record("resource", "http://c.example/", b"saved", "Content-Type: text/plain\r\n")
    )
    old, new, saved = read_exchanges(tmp_path)
    assert (old.body, old.fetched_at.year, old.header("content-type")) == (b"old", 1997, "text/plain; charset=ascii")
    assert (new.url, new.status, new.body, new.headers) == ("http://b.example/", 200, b"new", [("Content-Length", "3")])
    assert (saved.body, saved.header("Content-Type")) == (b"saved", "text/plain")
    with Replay(tmp_path) as replay:
        assert not replay.written_by_focused


def test_reading_goes_on_behind_damage_and_says_where_it_was(four_pages, caplog):
    path, locations = four_pages
    data = bytearray(path.read_bytes())
    data[locations[1].offset + 5000] ^= 0xFF
    path.write_bytes(data[: locations[3].offset + 9000])
    assert bodies(path) == [BODIES[0], BODIES[2]]
    assert len(caplog.messages) == 2
    assert f"{path} is damaged at byte {locations[1].offset}:" in caplog.messages[0]
    assert f"byte {locations[3].offset}:" in caplog.messages[1]


def test_a_cut_record_gives_its_beginning_but_replays_only_if_there_is_no_whole_one(tmp_path, caplog):
    record = warc_record("response", "http://a.example/", b"HTTP/1.1 200 OK\r\n\r\nall of it")
    (tmp_path / "a.warc").write_bytes(record + b"rubbish\r\n" + record[:-10])
    assert bodies(tmp_path) == [b"all of it", b"all"]
    assert f"byte {len(record)}: no record" in caplog.text
    assert "lacks 6 bytes" in caplog.text
    with Replay(tmp_path) as replay:
        assert replay.get("http://a.example/").body == b"all of it"


@pytest.mark.parametrize("compressed", [True, False])
def test_damage_anywhere_raises_nothing(tmp_path, compressed):
    path, _ = archive(tmp_path, *(page(str(number)) for number in range(4)))
    sound = path.read_bytes() if compressed else gzip.decompress(path.read_bytes())
    chance = random.Random(0)
    for _ in range(200):
        data, at = bytearray(sound), chance.randrange(400, len(sound))
        data[at : at + chance.randrange(20)] = chance.randbytes(chance.randrange(20))
        path.write_bytes(data)
        with Replay(path) as replay:
            assert len(list(replay)) >= 2


@pytest.mark.parametrize(
    "content", [None, b"", b"<html>one two three four five", gzip.compress(b"text"), b"PK\x03\x04"]
)
def test_what_is_no_archive_is_refused_by_name(tmp_path, content):
    path = tmp_path / "pages.warc"
    if content is not None:
        path.write_bytes(content)
    for wrong in (path, tmp_path):
        for read in (Replay, read_exchanges):
            with pytest.raises(InputError, match=wrong.name):
                read(wrong)


def test_replay_gives_the_newest_good_capture(tmp_path):
    archive(
        tmp_path,
        page("a?x=1&y=2", b"new", on=2),
        page("moved", status=301),
        page("a?x=1&y=2", b"old", on=1),
        page("a?x=1&y=2", b"busy", 503, on=3),
        page("a?x=1&y=2", b"posted", on=4, method="POST"),
        page("moved", status=500, on=1),
        page("gone", status=404),
        page("head", b"", method="HEAD"),
    )
    with Replay([tmp_path]) as replay:
        assert replay.written_by_focused
        assert replay.get("HTTP://site.example:80/%61?y=2&x=1#top").body == b"new"
        assert [exchange.status for exchange in replay] == [200, 301, 404]
        assert "http://site.example/gone" in replay
        assert "http://site.example/head" not in replay
        assert replay.get("no address") is None


def test_replay_prefers_the_dom_of_the_newest_version(tmp_path):
    headers = [("Content-Type", "text/html; charset=koi8-r"), ("X-Robots-Tag", "noindex"), ("Content-Encoding", "br")]
    with ArchiveWriter(tmp_path, "crawl") as writer:
        shell = writer.write(page(body=brotli.compress(b"shell"), headers=headers))
        writer.write_rendered("http://site.example/", b"drawn", day(0))
        writer.write_revisit(page(status=304, body=b"", on=1), shell)
        with Replay(tmp_path) as replay:
            [drawn] = replay
        writer.write(page(body=b"changed", on=2))
    assert (drawn.content(), drawn.header("X-Robots-Tag"), drawn.fetched_at) == (b"drawn", "noindex", day(1))
    assert drawn.header("Content-Type") == "text/html; charset=utf-8"
    with Replay(tmp_path) as replay:
        assert replay.get("http://site.example/").body == b"changed"


def test_a_revisit_finds_its_original_in_a_later_file_or_is_left_out(tmp_path):
    _, [first] = archive(tmp_path, page())
    with ArchiveWriter(tmp_path, "again") as writer:
        revisit = writer.write_revisit(page(on=1), first)
    assert bodies(tmp_path) == [b"<p>Hello</p>"] * 2
    assert bodies(tmp_path / revisit.file) == []
    with Replay(tmp_path / revisit.file) as replay:
        assert replay.get("http://site.example/") is None


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("gzip", gzip.compress),
        ("X-Gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + b"\n"),
        ("gzip", bytes),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("zstd", zstd.compress),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
        ("utf-8", bytes),
    ],
)
def test_content_is_decoded_up_to_a_limit(name, encode):
    exchange = page(body=encode(b"a" * 100_000), headers=[("Content-Encoding", name)])
    assert exchange.content(100_000) == b"a" * 100_000
    with pytest.raises(Unreadable, match="too large"):
        exchange.content(99_999)


@pytest.mark.parametrize("name", ["gzip", "deflate", "br", "zstd"])
def test_broken_compression_is_unreadable(name):
    with pytest.raises(Unreadable, match="broken compression"):
        page(body=b"\x1f\x8b" + b"\xff" * 50, headers=[("Content-Encoding", name)]).content()


def test_real_samples(shared, caplog):
    folder = shared / "samples/warc"
    without_answers = (".wat", ".cdx", "revisit", "not-modified", "example-digest")
    for path in folder.rglob("*.*"):
        if not any(mark in path.name for mark in without_answers):
            caplog.clear()
            assert any(exchange.content() for exchange in read_exchanges(path)), path
            assert ("damaged" in caplog.text) == (path.name in ("example-trunc.warc", "example-space-in-url.arc")), path
    heritrix = list(read_exchanges(sorted(folder.glob("warc-specifications/*heritrix*"))))
    assert [len(exchange.body) for exchange in heritrix] == [68639] * 3 + [75331] * 2
