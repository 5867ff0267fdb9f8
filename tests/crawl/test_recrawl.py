import json
import os
import time
import zlib
from collections import Counter

import focused
from tests.archive.pywb_server import pywb  # noqa: F401
from tests.crawl.test_sources import XML, feed
from tests.harness import Reply, check_archive, crawl, kept, page, records, redirect, run, served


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


def test_an_advertisement_is_no_change_and_the_old_frontier_waits(serve, out):
    def version(advertisement):
        return page("home", links=["/a", "/b"], extra=f'<aside class="advertisement">{advertisement}</aside>')

    site = serve({"/": version("Buy socks today"), "/a": page("a"), "/b": page("b")})
    crawl(out, site.address, pages=1)
    site.pages["/"] = version("Cheap flights to the sun")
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


def test_any_change_of_the_main_text_is_a_change(serve, out):
    edits = [
        ("Deadline: 15 March 2027", "Deadline: 30 June 2027"),
        ("Growth: +4.5 %", "Growth: -4.5 %"),
        ("Doors open Monday 19:30", "Doors open Friday 15:00"),
        ("Output: 5 mW", "Output: 5 MW"),
        ("Only  the spacing differs", "Only the\nspacing differs"),
    ]

    def pages(at):
        return {f"/{n}": page(n).replace("</p>", f"</p><p>{edit[at]}</p>") for n, edit in enumerate(edits)}

    site = serve(pages(0))
    crawl(out, [site.address + path for path in site.pages])
    since = focused.open(out).export(out.with_name("all.jsonl")).next_since
    site.pages |= pages(1)
    run("focused", "recrawl", out)
    changes = map(json.loads, run("focused", "export", out, "--since", since).stdout.splitlines())
    assert {it["text"].splitlines()[-1] for it in changes} == {new for _, new in edits[:-1]}


def test_a_stopped_recrawl_goes_on_and_one_that_reaches_nothing_fails(serve, out):
    site = serve({f"/{n}": page(n) for n in range(12)})
    crawl(out, [site.address + path for path in site.pages])
    site.log.clear()
    assert "time limit" in run("focused", "recrawl", out, "--minutes", 0.03, "-s", "DOWNLOAD_DELAY=0.5").stdout
    assert "12 unchanged" in run("focused", "recrawl", out).stdout
    assert sorted(served(site.log)) == sorted(site.pages)
    site.pages = dict.fromkeys(site.pages, Reply(status=403))
    assert "No page could be revisited" in run("focused", "recrawl", out, status=1).stderr
