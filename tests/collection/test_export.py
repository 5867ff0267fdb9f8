import bz2
import csv
import gzip
import io
import json
import lzma
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import closing
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from warcio import ArchiveIterator

from focused.collection.export import last_change
from focused.documents import address_key
from focused.store import Fate
from focused.topics import read_labels, read_seeds
from focused.zstd import zstd
from tests.archive.pywb_server import archive_tool
from tests.collection.stores import HOSTILE, Builder

A, B, C, D = (f"http://site.test/{name}" for name in "abcd")
ARTICLE = "<p>" + "The violin is the smallest member of its family, and it is played with a bow. " * 8 + "</p>"


@pytest.fixture
def varied(crawl):
    crawl.page(A, "Violins", "violin violins bow", score=0.95, published="2015-04-25", html=ARTICLE, links=[B, D])
    crawl.page(B, "Geigen", "Geige", score=0.6, language="de", published="2016-01-01", author="Zoë", html=ARTICLE)
    crawl.page(C, "Barley", "barley", topic="farming", score=0.8, html=ARTICLE)
    crawl.page(D, "Dropped", fate=Fate.OFF_TOPIC, html=ARTICLE)
    crawl.clusters({"violin, bow": [A], "geige, bow": [B]})
    return crawl


@pytest.fixture
def hostile(crawl):
    for index, text in enumerate(HOSTILE):
        crawl.page(f"http://site.test/..%2F..%2F{index}", text, text, author=text)
    return crawl


def changes(focused, crawl, since, *more):
    done = focused("export", crawl.folder, *(["--since", since] if since else []), *more)
    return {record["url"]: record["status"] for record in done.records()}, done.err.split()[-1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", [A, B, C]),
        ("--topic Farming", [C]),
        ("--topic farming,music --language DE", [B]),
        ("--cluster 2", [B]),
        ("--cluster 1,2", [A, B]),
        ("--cluster Violin", [A]),
        ("--language en-GB --language fr", [A, C]),
        ("--min-score 0,8", [A, C]),
        ("--max-score .8", [B, C]),
        ("--published-since 2015-04-26", [B]),
        ("--published-since 2015 --published-until 2015-04", [A]),
    ],
)
def test_filters(focused, varied, arguments, expected):
    assert focused("export", varied.folder, "--format", "seeds", *arguments.split()).out.split() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--topic cooking", "Choose from: music, farming"),
        ("--cluster bow", "1 (violin, bow), 2 (geige, bow)"),
        ("--cluster 9", "No cluster fits"),
        ("--language English", "such as en"),
        ("--min-score 0.9 --max-score 0.1", "Swap"),
        ("--min-score high", "--min-score=high is not valid. Give a number between 0 and 1"),
        ("--published-since 01/02/2015", "could be"),
        ("--since yesterday", "not a time"),
        ("--format docx", "jsonl, csv"),
        ("--out pages.docx", "--format"),
        ("--format markdown", "a folder"),
        ("--format csv --out .", "is a folder"),
        ("--format csv --out crawl/crawl.sqlite", "belongs to the crawl"),
        ("--out crawl/archive/x.warc.gz", "belongs to the crawl"),
        ("--out pages.jsonl.zip", ".gz, .bz2, .xz, .zst"),
        ("--out pages.wacz.gz", "can't be compressed"),
        ("--out pages.warc.xz", "can't be compressed"),
        ("--out nosuchscheme://bucket/pages.jsonl", "nosuchscheme"),
        ("--format markdown --out memory://notes", "on this machine"),
        ("--json", "--format jsonl"),
    ],
)
def test_wrong_input(focused, varied, monkeypatch, arguments, message):
    monkeypatch.chdir(varied.folder.parent)
    assert message in focused("export", "crawl", *arguments.split(), status=2).err
    assert list(varied.folder.parent.iterdir()) == [varied.folder]


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma), ("zst", zstd)])
@pytest.mark.parametrize(("name", "format_name"), [("a.jsonl", "jsonl"), ("a.csv", "csv")])
def test_the_name_tells_the_compression(focused, varied, tmp_path, name, format_name, ending, module):
    focused("export", varied.folder, "--out", path := tmp_path / f"{name}.{ending}")
    plain = focused("export", varied.folder, "--format", format_name).out
    assert module.decompress(path.read_bytes()).decode() == plain
    assert b"draft" not in path.read_bytes()


def test_an_address_gets_the_whole_export_or_nothing(focused, varied, monkeypatch):
    remote = pytest.importorskip("fsspec").filesystem("memory")
    focused("export", varied.folder, "--out", "memory://bucket/a.txt.gz")
    assert gzip.decompress(remote.cat("bucket/a.txt.gz")).decode().split() == [A, B, C]
    focused("export", varied.folder, "--out", "memory://bucket/a.wacz")
    before = remote.cat("bucket/a.wacz")
    with zipfile.ZipFile(io.BytesIO(before)) as package:
        assert archived(package.open("archive/data.warc.gz")) == [A, B, C]
    shutil.rmtree(varied.folder / "archive")
    focused("export", varied.folder, "--out", "memory://bucket/a.wacz", status=2)
    assert remote.cat("bucket/a.wacz") == before
    monkeypatch.setitem(sys.modules, "fsspec", None)
    assert "[remote]" in focused("export", varied.folder, "--out", "s3://bucket/a.csv", status=2).err


@pytest.mark.parametrize(
    "name", ["jsonl", "csv", "parquet", "xml", "markdown", "chunks", "seeds", "links", "warc", "wacz"]
)
def test_an_empty_crawl(focused, crawl, tmp_path, name):
    if name == "parquet":
        pytest.importorskip("pyarrow")
    [summary] = focused("export", crawl.folder, "--format", name, "--out", tmp_path / "a" / "b", "--json").records()
    assert summary["new"] == 0
    assert (tmp_path / "a" / "b").exists()
    crawl.page(A)
    assert changes(focused, crawl, summary["next_since"])[0] == {A: "new"}


def test_json_lines_keep_the_text_and_print_no_control(focused, hostile):
    done = focused("export", hostile.folder)
    assert [record["text"] for record in done.records()] == HOSTILE
    assert not set(done.out) & set("\x1b\x9b\u202e\u2028")


def test_since_gives_what_is_new_changed_or_gone(focused, varied):
    first = {record["url"]: record["id"] for record in focused("export", varied.folder).records()}
    _, since = changes(focused, varied, None)
    assert changes(focused, varied, since) == ({}, since)
    varied.page(A, text="rewritten")
    varied.page(B, fate=Fate.GONE)
    varied.page(D)
    varied.page(D, text="twice")
    varied.page("http://site.test/brief")
    varied.page("http://site.test/brief", fate=Fate.REJECTED)
    found, later = changes(focused, varied, since)
    assert found == {A: "changed", B: "gone", D: "new"}
    assert {"id": first[B], "status": "gone", "url": B} in focused("export", varied.folder, "--since", since).records()
    assert focused("export", varied.folder, "--since", since, "--format", "seeds").out.split() == [A, D]
    assert changes(focused, varied, later)[0] == {}
    assert changes(focused, varied, "2001-01-01")[0] == {A: "new", C: "new", D: "new"}


def test_a_page_that_leaves_the_filter_is_gone(focused, varied):
    _, since = changes(focused, varied, None, "--topic", "music")
    varied.page(A, topic="farming")
    varied.page(D, topic="farming")
    assert changes(focused, varied, since, "--topic", "music")[0] == {A: "gone"}


def test_a_page_that_crosses_a_filter_on_clusters_is_not_missed(focused, varied):
    _, since = changes(focused, varied, None, "--cluster", 1)
    varied.clusters({"violin, bow": [B], "geige, bow": [A]})
    found = changes(focused, varied, since, "--cluster", 1)[0]
    assert (found[A], found[B]) == ("gone", "changed")


def test_nothing_is_missed_when_the_crawl_writes_during_an_export(focused, varied, monkeypatch):
    def then_crawl_on(store):
        moment = last_change(store)
        varied.page(D)
        varied.page(A, text="rewritten")
        return moment

    with monkeypatch.context() as patch:
        patch.setattr("focused.collection.export.last_change", then_crawl_on)
        found, since = changes(focused, varied, None)
    assert set(found) == {A, B, C}
    assert changes(focused, varied, since)[0] == {A: "changed", D: "new"}


def test_csv_holds_no_formula(focused, hostile):
    rows = list(csv.DictReader(io.StringIO(focused("export", hostile.folder, "--format", "csv").out, newline="")))
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    assert [index for index, row in enumerate(rows) if row["title"] != HOSTILE[index]] == [2, 3, 4]
    assert [row["title"] for row in rows[2:5]] == [f"'{text}" for text in HOSTILE[2:5]]


def test_pandas_reads_csv_and_parquet_alike(focused, varied, tmp_path):
    pandas, _ = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    table, parquet = tmp_path / "pages.CSV", tmp_path / "pages.parquet"

    def export():
        for path in (table, parquet):
            focused("export", varied.folder, "--out", path)

    export()
    plain, typed = pandas.read_csv(table), pandas.read_parquet(parquet)
    assert list(plain["url"]) == [A, B, C]
    pandas.testing.assert_frame_equal(plain, typed, check_dtype=False)

    for index, text in enumerate([*HOSTILE, "\xa0- item", "2015", "a\0b"]):
        varied.page(f"http://site.test/{index}", text.replace("\0", ""), text)
    export()
    # As in docs/formats.md.
    pages = pandas.read_csv(table, dtype=object, keep_default_na=False, na_values=[""])
    pages = pages.replace(r"^'(?='*(\s*[-=+@＝＋－＠]|[\t\r]))", "", regex=True)
    pages = pages.astype(dict.fromkeys(["score", "cluster", "depth", "warc_offset", "list_chance"], float))
    pages["reviewed"] = pages["reviewed"] == "True"
    assert list(pages["text"][3:]) == [*HOSTILE, "\xa0- item", "2015", "ab"]
    pandas.testing.assert_frame_equal(pages, pandas.read_parquet(parquet), check_dtype=False)


def test_parquet_names_its_extra(focused, varied, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "[parquet]" in focused("export", varied.folder, "--out", tmp_path / "a.parquet", status=2).err


def test_xml_has_terms_and_is_well_formed(focused, varied, hostile):
    pages = ElementTree.fromstring(focused("export", varied.folder, "--format", "xml").out)
    assert len(pages) == 3 + len(HOSTILE)
    assert {term.text: term.get("count") for term in pages[0].iter("term")} == {"violin": "3", "bow": "1"}
    assert [page.findtext("text") for page in pages[3:9]] == HOSTILE[:6]


def test_markdown_stays_in_its_folder_and_stays_text(focused, hostile, tmp_path):
    markup = "<p>&lt;script&gt;x()&lt;/script&gt; [a](javascript:x) ![b](http://x.test/i) is how it goes.</p>"
    hostile.page(A, "From the archive", html=f"<article>{ARTICLE}{markup}</article>")
    focused("export", hostile.folder, "--format", "markdown", "--out", tmp_path / "notes")
    files = list(tmp_path.rglob("*.md"))
    assert len(files) == len(HOSTILE) + 1
    assert {file.parent for file in files} == {tmp_path / "notes"}
    careless = MarkdownIt()
    careless.validateLink = lambda url: True
    titles = set()
    for file in files:
        text = file.read_text("utf-8")
        front = dict(line.split(": ", 1) for line in text[4:].partition("\n---\n")[0].split("\n"))
        titles.add(json.loads(front["title"]))
        assert not [tag for tag in ("<script", "<img", "<a ", "<!--", "\x1b") if tag in careless.render(text)]
    assert titles == {*HOSTILE, "From the archive"}


def test_markdown_has_structure_and_follows_changes(focused, varied, tmp_path):
    html = (
        f"<article>{ARTICLE}<h2>Strings</h2><p>It has <a href='/b'>four strings</a>, in 5<sup>ths</sup>.</p></article>"
    )
    varied.page(A, "Violins", html=html)
    arguments = ["export", varied.folder, "--format", "md", "--out", tmp_path / "notes", "--json"]
    [summary] = focused(*arguments).records()
    [file] = tmp_path.glob("notes/site-test-a-*.md")
    assert "## Strings" in file.read_text() and f"[four strings]({B})" in file.read_text()
    assert "&lt;" not in file.read_text()
    varied.page(A, "Fiddles", "rewritten")
    varied.page(B, fate=Fate.GONE)
    focused(*arguments, "--since", summary["next_since"])
    assert file.read_text().endswith("# Fiddles\n\nrewritten\n")
    assert len(list(file.parent.iterdir())) == 2


def test_a_seed_list_is_read_back(focused, varied, tmp_path):
    focused("export", varied.folder, "--out", tmp_path / "seeds.txt")
    assert read_seeds(str(tmp_path / "seeds.txt")) == [A, B, C]


@pytest.mark.parametrize(("column", "separator"), [("label", ","), ("Answer", ";"), ("keep", "\t")])
def test_the_csv_is_read_back_with_a_column_of_answers(focused, hostile, tmp_path, column, separator):
    hostile.page(A, "#1", f'# Heading\n{B},yes\n"so"; it | goes\n' * 6000)
    hostile.clusters({"violin, bow": [A]})
    limit = csv.field_size_limit(10**6)
    header, *rows = csv.reader(io.StringIO(focused("export", hostile.folder, "--format", "csv").out, newline=""))
    csv.field_size_limit(limit)
    answers = {row[header.index("url")]: "no" if A in row else "yes" for row in rows}
    with (path := tmp_path / "answers.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([[*header, column], *([*row, answers[row[2]]] for row in rows)])
    assert read_labels(path) == {address_key(url): (answer,) for url, answer in answers.items()}


def test_links_follow_redirects(focused, varied):
    old, unfetched = "http://site.test/old", "http://site.test/unfetched"
    varied.address(old, note="redirect", target=A)
    varied.address(unfetched)
    varied.page(C, links=[old, A, unfetched, C])
    rows = csv.DictReader(io.StringIO(focused("export", varied.folder, "--format", "links").out))
    assert [(row["source"], row["target"], row["target_fate"]) for row in rows] == [
        (A, B, "kept"),
        (A, D, "off_topic"),
        (C, A, "kept"),
        (C, unfetched, ""),
    ]


def archived(file):
    records = ArchiveIterator(file, check_digests="raise")
    return [record.rec_headers["WARC-Target-URI"] for record in records if record.rec_type == "response"]


@pytest.mark.parametrize(("name", "start"), [("a.warc.gz", b"\x1f\x8b"), ("a.warc", b"WARC/")])
def test_warc_has_only_the_chosen_pages(focused, varied, tmp_path, caplog, name, start):
    varied.page("http://site.test/unarchived")
    focused("export", varied.folder, "--out", tmp_path / name, "--topic", "music")
    data = (tmp_path / name).read_bytes()
    assert data.startswith(start)
    assert archived(io.BytesIO(data)) == [A, B]
    assert "Left out 1 of 3 pages" in caplog.text


def test_warc_without_an_archive(focused, crawl, tmp_path):
    crawl.page(A)
    assert "None of the 1" in focused("export", crawl.folder, "--out", tmp_path / "a.wacz", status=2).err
    assert list(tmp_path.iterdir()) == [crawl.folder]


def test_wacz_validates(focused, varied, tmp_path):
    focused("export", varied.folder, "--out", tmp_path / "a.wacz", "--language", "en")
    with zipfile.ZipFile(tmp_path / "a.wacz") as package:
        assert archived(package.open("archive/data.warc.gz")) == [A, C]
    done = subprocess.run([archive_tool("wacz"), "validate", "-f", tmp_path / "a.wacz"], capture_output=True, text=True)
    assert done.returncode == 0 and "Validation succeeded" in done.stdout


def test_a_shared_crawl_with_two_folders(focused, postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("FOCUSED_STORE", postgres.address)
    for name, url in (("one", A), ("two", B)):
        with closing(Builder(tmp_path / name, postgres.address, "exported")) as worker:
            worker.page(url, html=ARTICLE, links=[A])
    focused("export", tmp_path / "one", "--out", tmp_path / "a.warc.gz")
    assert archived(io.BytesIO((tmp_path / "a.warc.gz").read_bytes())) == [A, B]
    found, since = changes(focused, worker, None)
    assert found == {A: "new", B: "new"}
    assert changes(focused, worker, since)[0] == {}
    assert focused("export", worker.folder, "--format", "links").out.count("kept") == 1
    assert len(focused("search", worker.folder, "violins", "--json").records()) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(focused, varied, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    focused("export", varied.folder, "--format", "warc", "--out", pipe)
    reader.join()
    assert archived(io.BytesIO(received[0])) == [A, B, C]
    assert pipe.is_fifo()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_no_escape_code(focused, crawl):
    crawl.page(A, "\x1b[2Jtitle")
    screen, terminal = os.openpty()
    focused("export", crawl.folder, "--format", "csv", "--out", os.ttyname(terminal))
    shown = b""
    while b"violin" not in shown:
        shown += os.read(screen, 4096)
    assert b"[2Jtitle" in shown and b"\x1b" not in shown
    assert (
        "not text" in focused("export", crawl.folder, "--format", "warc", "--out", os.ttyname(terminal), status=2).err
    )
    os.close(screen)
    os.close(terminal)
