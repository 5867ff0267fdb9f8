"""`Collection`, on stores that are written directly."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import focused as api
from focused.store import Address, Content, Fate, Page, address_id
from tests.collection.stores import HOSTILE, Builder
from tests.harness import ROOT, prose

A, B, C = "http://a.test/1", "http://www.a.test:8080/2", "http://nota.test/3"


@pytest.fixture
def pages(crawl):
    crawl.page(A, HOSTILE[0], score=0.9, published="2020-05-01")
    crawl.page(B, "$x$", language="de", score=0.6)
    crawl.page(C, score=0.7)
    crawl.clusters({HOSTILE[1]: [A, B], "bow": [C]})
    return api.open(crawl.folder)


def urls(pages):
    found = [record["url"] for record in pages]
    assert len(found) == len(pages)
    return found


def test_filters_add_up_and_leave_the_collection_as_it_was(pages, focused):
    assert urls(pages.filter(site="A.test")) == [A, B]
    assert urls(pages.filter(site=["www.a.test:8080", "https://nota.test/"])) == [B, C]
    assert urls(pages.filter(site="www.a.test:81")) == []
    assert urls(pages.filter(site="a.test").filter(site="www.a.test,nota.test")) == [B]
    assert urls(pages.filter(cluster=1, published_since=2020)) == [A]
    assert [hit["url"] for hit in pages.filter(min_score=0.65).search("violins", site="a.test")] == [A]
    assert [(it["pages"], it["size"]) for it in pages.filter(language="de").clusters()] == [([B], 1)]
    assert list(pages) == focused("export", pages.folder).records()


@pytest.mark.parametrize(
    "filters", [{"colour": "red"}, {"topic": "cooking"}, {"min_score": "high"}, {"site": "a b"}, {"licence": ""}]
)
def test_a_wrong_filter_is_refused_at_once(pages, filters):
    with pytest.raises(api.InputError):
        pages.filter(**filters)


def test_a_dataframe_has_every_field(pages):
    pytest.importorskip("pandas")
    assert set(pages.to_pandas()) == set(pages.filter(language="fr").to_pandas()) == set(next(iter(pages)))
    assert pages.to_pandas(["url", "score"]).values.tolist() == [[A, 0.9], [B, 0.6], [C, 0.7]]


def test_the_summary_shows_crawled_text_as_text(pages):
    html = pages._repr_html_()
    assert "&lt;/script&gt;" in html and "&lt;img" in html
    assert not [markup for markup in ("<script", "<img", "$x$") if markup in html]


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
@pytest.mark.parametrize("state", ["closed", "indexed", "left in WAL mode"])
def test_search_and_export_work_on_a_folder_that_is_really_read_only(state):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with closing(Builder(folder)) as crawl:
            # More than a search reads at once, so that it leaves some unread.
            for url in [A, *(f"{C}/{number}" for number in range(250))]:
                crawl.page(url, "Violins" if url == A else "")
        if state == "indexed":
            api.open(folder).search("violin")
        elif state == "left in WAL mode":
            with closing(sqlite3.connect(folder / "crawl.sqlite")) as database:
                database.execute("PRAGMA journal_mode = WAL")
        for path in (*folder.iterdir(), folder):
            path.chmod(0o555)
        # Permissions don't bind root. The imports come first, as another user may be unable to read them.
        code = (
            "import os, sys, focused.cli._reading, focused.collection.search, "
            "focused.collection.export, focused.api.collection; os.getuid() or os.setuid(65534); "
            "sys.exit(focused.cli.main(['search', sys.argv[1], 'violin']) or focused.cli.main(['export', sys.argv[1]]))"
        )
        done = subprocess.run([sys.executable, "-c", code, name], cwd=ROOT, capture_output=True, text=True)
        folder.chmod(0o755)
    assert (done.returncode, done.stdout.count(A)) == (0, 2), done.stderr
    assert "closed database" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_iterating_over_100_000_pages_takes_under_200_mb(crawl):
    urls = [f"http://site{number % 5000}.test/articles/{number}/on-the-violin" for number in range(100_000)]
    ids, content, store = list(map(address_id, urls)), Content(0), crawl.store
    content.text = prose("long")

    def fill():
        for number, (id_, url) in enumerate(zip(ids, urls, strict=True)):
            parent, host = ids[number // 2] if number else None, url.split("/")[2]
            store.addresses.save(Address(id_, url, host, seed=not number, parent=parent))
            store.pages.save(Page(id_, number, url, host, Fate.KEPT, "", markup_rights="", header_rights=""))
            store.contents.save(Content(id_, content.packed_text))

    store.atomically(fill)
    crawl.clusters({"violin": urls})
    code = (
        "import focused, re, sys; print(sum(len(page['text']) for page in focused.open(sys.argv[1]))); "
        r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
    )
    characters, kilobytes = map(
        int, subprocess.check_output([sys.executable, "-c", code, crawl.folder], cwd=ROOT).split()
    )
    print(f"{kilobytes / 1024:.0f} MB for {characters / 1e6:.0f} million characters")
    assert characters > 150e6
    assert kilobytes < 200 * 1024


def test_a_switch_given_as_text_means_what_it_says(pages):
    assert len(pages.filter(no_opt_outs="false")) == 3
    with pytest.raises(api.InputError, match="True or False"):
        pages.filter(no_opt_outs="noai")


def test_opposite_answers_in_one_command_are_refused(pages, focused):
    assert "both --yes and --no" in focused("review", pages.folder, "--yes", A, "--no", f"{A}#top", status=2).err
    assert len(pages) == 3


@pytest.mark.parametrize("arguments", [["status"], ["search", "violin"], ["explain", A]])
def test_commands_that_only_read_load_no_slow_library(pages, arguments):
    script = "import sys; from focused.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, arguments[0], str(pages.folder), *arguments[1:]]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {"warcio", "fsspec", "scrapy", "sklearn", "scipy"}.isdisjoint(loaded)
