"""Nothing of the user's is lost, and a command that was cut short is finished by running it again."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import focused
from focused.collection import editing
from tests.harness import Reply, Web, command, crawl, kept, page, records, run, served

A, PORT, B = "http://a.test", "http://b.test:8080/", "http://b.test/"
LISTED = [f"{A}/violin-concert-{name}" for name in "abcd"]
ENTRIES = "".join(f"<url><loc>{url}</loc></url>" for url in LISTED)
SITEMAP = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{ENTRIES}</urlset>'
PAGES = {url: page(url) for url in (*LISTED, PORT, B)} | {
    f"{A}/": page("home", links=[PORT, B], extra='<img src="/a.png">'),
    f"{A}/robots.txt": Reply(f"User-agent: *\nContent-Signal: ai-train=no\nSitemap: {A}/map.xml"),
    f"{A}/map.xml": Reply(SITEMAP, headers={"Content-Type": "text/xml"}),
}
OWN_FILES = [".env.backup.20240101", ".pages.jsonl.1", "notes.txt", "archive/mine.warc.gz"]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A crawl in two runs, in a folder with files of the user's, and the store as the first run left it."""
    out, web = tmp_path_factory.mktemp("crawled"), Web(PAGES)
    (out / "archive").mkdir()
    for name in OWN_FILES:
        (out / name).write_text("mine")
    crawl(out, A, pages=1, env=web.environment())
    backup = (out / "crawl.sqlite").read_bytes()
    crawl(out, A, pages=100, env=web.environment())
    assert kept(out) == {f"{A}/", PORT, B, *LISTED}
    yield SimpleNamespace(out=out, backup=backup, web=web)
    web.close()


@pytest.fixture
def out(crawled, tmp_path):
    return shutil.copytree(crawled.out, tmp_path / "out")


def test_the_users_files_stay(crawled):
    assert [(crawled.out / name).read_text() for name in OWN_FILES] == ["mine"] * len(OWN_FILES)


def test_a_folder_where_a_file_would_be_overwritten_is_refused(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "report.html" in crawl(tmp_path, "http://127.0.0.1:9/", status=2).output
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_restored_store_leaves_the_later_archive_and_a_replay_gets_it_all_back(crawled, out, tmp_path):
    archive = {path.name: path.read_bytes() for path in (out / "archive").iterdir()}
    (out / "crawl.sqlite").write_bytes(crawled.backup)
    crawl(out, A, pages=1, env=crawled.web.environment())
    assert {name: (out / "archive" / name).read_bytes() for name in archive} == archive
    crawl(tmp_path / "again", A, replay=out / "archive")
    replayed, first = ({it["url"]: it["opt_outs"] for it in records(at)} for at in (tmp_path / "again", crawled.out))
    assert replayed == first and first[LISTED[0]] == ["ai-train=no"]


@pytest.mark.parametrize(("site", "removed"), [("b.test:8080", {PORT}), ("b.test:80", {B}), ("B.test", {PORT, B})])
def test_a_port_names_one_host(out, site, removed):
    before = kept(out)
    focused.open(out).block(site, remove=True)
    assert before - kept(out) == removed


def test_a_blocked_port_leaves_the_others_open(crawled, out):
    (out / "crawl.sqlite").write_bytes(crawled.backup)
    focused.open(out).block("http://b.test:8080/page")
    crawled.web.log.clear()
    crawl(out, A, pages=100, env=crawled.web.environment())
    assert {B, PORT} & set(served(crawled.web.log)) == {B}


@pytest.mark.parametrize("step", ["apply_exclusions", "judge_again", "write_outputs"])
def test_an_interrupted_unblock_is_finished_by_the_same_command(out, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    before, pages = kept(out), focused.open(out)
    pages.block("b.test", remove=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(editing, step, interrupt)
        pages.unblock("b.test")
    assert kept(out) != before
    pages.unblock("b.test")
    assert kept(out) == before


def test_two_markdown_exports_share_a_folder(out, tmp_path):
    words = ["focused", "export", out, "--format", "markdown", "--out", tmp_path / "notes", "--site"]
    exports = [subprocess.Popen(command(*words, site)) for site in ("a.test", "b.test")]
    assert [export.wait() for export in exports] == [0, 0]
    files = list((tmp_path / "notes").iterdir())
    assert len(files) == len(kept(out)) and all(file.stem[-16:] in file.read_text() for file in files)


def test_opening_a_finished_crawl_waits_for_another_program_that_is_writing(out):
    other = sqlite3.connect(out / "crawl.sqlite", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.5, other.close).start()
    assert len(focused.open(out)) == len(kept(out))


@pytest.mark.parametrize("name", ["a.warc", "a.wacz"])
def test_the_next_export_clears_what_a_killed_one_left(out, tmp_path, name):
    path = tmp_path / "exports" / name
    script = "import os, sys, focused; os.fsync = lambda _: os._exit(9); focused.open(sys.argv[1]).export(sys.argv[2])"
    assert subprocess.run([sys.executable, "-c", script, out, path]).returncode == 9
    assert not path.exists() and list(path.parent.iterdir())
    focused.open(out).export(path)
    assert list(path.parent.iterdir()) == [path]


def test_a_wacz_export_counts_the_pages_without_their_images(crawled, out, tmp_path, caplog):
    focused.open(out).export(tmp_path / "a.wacz")
    assert "1 of 7 pages lack their images" in caplog.text and f"focused assets {out}" in caplog.text
    run("focused", "assets", out, env=crawled.web.environment())
    caplog.clear()
    focused.open(out).export(tmp_path / "a.wacz")
    assert "images" not in caplog.text


@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_can_be_read(out, tmp_path, killed):
    (disk := tmp_path / "disk").mkdir()
    mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=2m tmpfs "$0" && "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare, for a small file system")
    if killed:
        script = """if True:
            import os, sqlite3, sys
            store = sqlite3.connect(sys.argv[1])
            store.executescript("PRAGMA journal_mode = WAL; UPDATE pages SET title = 'Only in the log'")
            os._exit(0)
        """
        subprocess.run([sys.executable, "-c", script, out / "crawl.sqlite"], check=True)
        (out / "crawl.sqlite-shm").unlink()
    script = """if True:
        import contextlib, shutil, sys
        from focused.cli import main
        out = shutil.copytree(sys.argv[1], f"{sys.argv[2]}/out")
        with contextlib.suppress(OSError), open(f"{sys.argv[2]}/filler", "wb") as file:
            file.write(bytes(3 << 20))
        for name, *more in (["export"], ["export", "--format=chunks"], ["status"], ["search", "violin"]):
            assert main([name, out, *more]) == 0, name
    """
    done = subprocess.run([*mount, sys.executable, "-c", script, out, disk], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(url in done.stdout for url in kept(out)) and ("Only in the log" in done.stdout) == killed
