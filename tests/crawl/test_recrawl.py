import os
import time
import zlib
from collections import Counter

import pytest

from focused.engine.changes import same_text
from tests.archive.pywb_server import pywb  # noqa: F401
from tests.crawl.test_sources import XML, feed
from tests.harness import Reply, check_archive, crawl, kept, page, prose, records, redirect, run, served


def with_validators(pages):
    def answer(request):
        if (body := pages.get(request.url)) is None:
            return None
        tag = f'"{zlib.crc32(body.encode())}"'
        headers = {"ETag": tag} | (XML if request.url == "/rss" else {})
        return (
            Reply(status=304, headers=headers)
            if request.headers["If-None-Match"] == tag
            else Reply(body, headers=headers)
        )

    return answer


def test_recrawl_reports_exactly_what_happened(serve, out):
    size = int(os.environ.get("FOCUSED_TEST_RECRAWL_PAGES", 100))
    changed, gone, new = (size * share // 100 for share in (5, 2, 3))
    pages, site = {f"/{n}": page(n) for n in range(size)}, serve()
    pages["/rss"] = feed(site.address + path for path in pages)
    site.fallback = with_validators(pages)
    crawl(out, f"{site.address}/rss", pages=size)
    assert len(kept(out)) == size

    pages |= {f"/{n}": page(n).replace("</p>", " The encore was a surprise.</p>") for n in range(changed)}
    for n in range(changed, changed + gone):
        del pages[f"/{n}"]
    fresh = [f"/new{n}" for n in range(new)]
    pages |= {path: page(path) for path in fresh} | {"/rss": feed(site.address + path for path in fresh)}
    site.log.clear()
    done = run("focused", "recrawl", out)
    assert f"{new} new, {changed} changed, {size - changed - gone} unchanged, {gone} gone" in done.stdout
    assert sorted(served(site.log)) == sorted(["/rss", *fresh, *(f"/{n}" for n in range(changed))])
    assert kept(out) == {site.address + path for path in pages if path != "/rss"}
    assert sum("encore" in record["text"] for record in records(out)) == changed
    assert f"0 new, 0 changed, {size - gone + new} unchanged, 0 gone" in run("focused", "recrawl", out).stdout
    check_archive(out)


def test_pywb_replays_both_versions_a_revisit_and_an_image(serve, out, pywb):  # noqa: F811
    pages = {"/news": page("first", extra='<img src="/a.png">'), "/still": page("still")}
    site = serve({"/a.png": Reply(b"\x89PNG picture", headers={"Content-Type": "image/png"})})
    site.fallback, first = with_validators(pages), pages["/news"]
    crawl(out, [site.address + path for path in pages], {"FOCUSED_ARCHIVE_ASSETS": True})
    pages["/news"] = page("second")
    time.sleep(1)  # pywb tells captures apart by the second.
    run("focused", "recrawl", out)

    viewer = pywb(out / "archive")

    def versions(path):
        url = site.address + path
        return [viewer.replay(url, capture["timestamp"]) for capture in viewer.captures(url)]

    assert versions("/news") == [(200, first.encode()), (200, pages["/news"].encode())]
    assert versions("/still") == [(200, pages["/still"].encode())] * 2
    assert viewer.captures(f"{site.address}/still")[1]["mime"] == "warc/revisit"
    assert versions("/a.png") == [(200, b"\x89PNG picture")]


def test_a_date_or_an_advertisement_is_no_change_and_the_old_frontier_waits(serve, out):
    def version(date, advertisement):
        html = page("home", links=["/a", "/b"], extra=f'<aside class="advertisement">{advertisement}</aside>')
        return html.replace("<p>", f"<p>Updated {date}</p><p>", 1)

    site = serve({"/": version("3 May 2024, 10:15", "Buy socks today"), "/a": page("a"), "/b": page("b")})
    crawl(out, site.address, pages=1)
    site.pages["/"] = version("14 June 2024, 08:00", "Cheap flights to the sun")
    assert "0 new, 0 changed, 1 unchanged, 0 gone" in run("focused", "recrawl", out).stdout
    assert set(served(site.log)) == {"/"}
    crawl(out, site.address, pages=3)
    assert len(kept(out)) == 3


def test_a_bad_day_loses_no_page_and_an_edit_frees_no_replica(serve, out):
    good = {f"/{name}": page(name) for name in ("upkeep", "blank", "original", "headline", "moved")}
    site = serve(good | {"/copy": good["/original"]})
    crawl(out, [site.address + path for path in site.pages])
    assert kept(out) == {site.address + path for path in good}
    site.pages |= {
        "/upkeep": "<title>Back soon</title><p>We are doing scheduled maintenance.</p>",
        "/blank": Reply(b""),
        "/original": good["/original"].replace("</p>", " One name was misspelt.</p>"),
        "/headline": good["/headline"].replace("Page headline", "Violinist found"),
        "/moved": redirect("/headline"),
    }
    said = run("focused", "recrawl", out).stdout
    assert "0 new, 2 changed, 0 unchanged, 0 gone. Not reached, and kept as before: 3." in said
    assert kept(out) == {site.address + path for path in good}
    site.pages |= {path: good[path] for path in ("/upkeep", "/blank")}
    assert "0 new, 0 changed, 4 unchanged, 1 gone." in run("focused", "recrawl", out).stdout


def test_watch_visits_more_often_what_changes_more_often(serve, out):
    site = serve({"/still": page("still"), "/live": lambda _: page(f"live {len(site.log)}")})
    crawl(out, [site.address + path for path in site.pages])
    site.log.clear()
    done = run("focused", "recrawl", out, "--watch", "--every", 0.01, "--minutes", 0.4)
    visits = Counter(served(site.log))
    assert visits["/live"] > visits["/still"] >= 1
    assert done.stdout.count("Recrawl:") >= visits["/live"]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("Monday, May 6, 2024 at 9:15 pm", "Tuesday, May 7th, 2024 at 10:00 am", True),
        ("2024-05-06T10:00:00Z", "2024-06-01T11:30:12+02:00", True),
        ("posted 3 hours ago", "posted a day ago", True),
        ("Mis à jour le 12 février 2026 à 14h30", "Mis à jour le 1er mars 2026 à 9h05", True),
        ("12 people were hurt", "13 people were hurt", False),
        (
            "The concert takes place on 12 March 2027 at 19:30",
            "The concert takes place on 19 June 2027 at 15:00",
            False,
        ),
    ],
)
def test_what_counts_as_a_change(old, new, same):
    assert same_text(f"{old}\n{prose(1)}", f"{new}\n{prose(1)}") is same


def test_a_stopped_recrawl_goes_on_and_one_that_reaches_nothing_fails(serve, out):
    site = serve({f"/{n}": page(n) for n in range(12)})
    crawl(out, [site.address + path for path in site.pages])
    site.log.clear()
    assert "time limit" in run("focused", "recrawl", out, "--minutes", 0.03, "-s", "DOWNLOAD_DELAY=0.5").stdout
    assert "12 unchanged" in run("focused", "recrawl", out).stdout
    assert sorted(served(site.log)) == sorted(site.pages)
    site.pages = dict.fromkeys(site.pages, Reply(status=403))
    assert "No page could be revisited" in run("focused", "recrawl", out, status=1).stderr
