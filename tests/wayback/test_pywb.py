"""The whole way against real pywb: its index, a crawl of the past, and the export replayed by another pywb."""

from datetime import date

import pytest

from focused.archive import ArchiveWriter, Exchange, WebArchive
from focused.topics import Topic
from focused.topics.discovery import seeds_from_index
from tests.archive.pywb_server import archive_tool, serving
from tests.harness import KEYWORDS, crawl, fate, page, records, run
from tests.wayback.archives import THEN, moment, without_dns

SITE = "http://news.example"


@pytest.mark.parametrize("redirect_to_exact", [False, True])
def test_from_the_index_to_a_replayed_export(out, tmp_path, redirect_to_exact):
    archive_tool("wayback")
    home = page("home", links=["/moved", "/folder", "/limited", "/never"])
    with ArchiveWriter(tmp_path / "held", "held") as writer:
        for path, time, status, headers, body in [
            ("/violin", THEN, 200, [], home),
            ("/violin", "20200101000000", 200, [], page("later")),
            ("/violin-concert", "20200101000000", 200, [], page("too late")),
            ("/moved", THEN, 301, [("Location", "/target")], ""),
            ("/target", THEN, 200, [], page("target")),
            ("/folder/", THEN, 200, [], page("folder")),
            ("/limited", THEN, 429, [("Retry-After", "9000")], ""),
        ]:
            headers = [("Content-Type", "text/html"), *headers]
            writer.write(Exchange(SITE + path, status, headers, body.encode(), moment(time)))
    (first := tmp_path / "first").mkdir()
    (first / "config.yaml").write_text(f"redirect_to_exact: {redirect_to_exact}\n")
    with serving(tmp_path / "held", first) as pywb:
        prefix = f"http://127.0.0.1:{pywb.port}/crawl/"
        topic = Topic("music", KEYWORDS.split(","), since=date(2015, 4, 1), until=date(2015, 4, 26))
        seeds = [seed.url for seed in seeds_from_index([topic], [WebArchive(prefix)], "news.example", 9, None, 0)]
        assert seeds == [f"{SITE}/violin", f"{SITE}/target", f"{SITE}/folder/"]
        crawl(out, seeds[0], without_dns(tmp_path / "names"), wayback=prefix, at="2015-04-25")
    assert {it["url"]: it["capture_url"] for it in records(out)} == {url: f"{prefix}{THEN}id_/{url}" for url in seeds}
    assert fate(out, f"{SITE}/limited") == "archived HTTP 429"
    assert fate(out, f"{SITE}/never") == "not in the web archive"
    assert (tmp_path / "names").read_text() == ""
    if redirect_to_exact:
        return

    run("focused", "export", out, "--format", "wacz", "--out", tmp_path / "past.wacz")
    (second := tmp_path / "second").mkdir()
    with serving([tmp_path / "past.wacz"], second) as pywb:
        assert pywb.replay(f"{SITE}/violin", THEN) == (200, home.encode())
        assert [capture["timestamp"] for capture in pywb.captures(f"{SITE}/violin")] == [THEN]
