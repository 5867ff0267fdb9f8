"""What a crawl hands back, through real processes."""

import json
import signal

import psutil

import focused
from focused.store import Fate
from tests.documents import files
from tests.documents.test_packed_formats import readers
from tests.harness import FARMING, Reply, crawl, fate, kept, page, prose, records, run, start_crawl, wait_until

CREDIT = "Built with Hugo and the theme Stack by Jimmy"
PDF = {"Content-Type": "application/pdf"}


def post(name, head="", html="<html>", extra=""):
    body = f"<h1>Post {name}</h1><p>{prose(name)}</p><h2>Notes</h2><p>{prose((name, 2))}</p>{extra}<p>{CREDIT}</p>"
    return f"{html}<title>Post {name} | Blog</title>{head}<article>{body}</article>"


def test_boilerplate_leaves_every_output_whenever_the_crawl_stops(serve, out, tmp_path):
    web = serve({f"/{n}": post(n) for n in range(8)})
    seeds = [f"{web.address}/{n}" for n in range(8)]
    crawl(out, seeds, pages=2)
    assert [CREDIT in record["text"] for record in records(out)] == [True, True]
    crawl(out, seeds, pages=8)
    found = {record["title"]: record["text"] for record in records(out)}
    assert found == {f"Post {n}": f"Post {n}\n{prose(n)}\nNotes\n{prose((n, 2))}" for n in range(8)}
    assert "hugo" not in (out / "clusters.json").read_text(encoding="utf-8").lower()
    assert "Post" not in run("focused", "search", out, "jimmy", status=0).stdout
    run("focused", "export", out, "--format", "markdown", "--out", tmp_path / "notes")
    bodies = {file.read_text(encoding="utf-8").partition("\n---\n\n")[2] for file in tmp_path.glob("notes/*.md")}
    assert bodies == {f"# Post {n}\n\n{prose(n)}\n\n## Notes\n\n{prose((n, 2))}\n" for n in range(8)}


def test_a_tag_page_that_shows_one_post_whole_does_not_take_its_place(serve, out, tmp_path):
    shown = post("a").replace("<h1>Post a</h1>", '<h1><a href="/a">Post a</a></h1>')
    web = serve({"/tag/jazz/": shown, "/a": post("a"), "/tag/solo/": post("b")})
    crawl(out, [f"{web.address}/tag/jazz/", f"{web.address}/tag/solo/"], {"FOCUSED_KEEP_LISTS": True})
    assert kept(out) == {f"{web.address}/a", f"{web.address}/tag/solo/"}
    assert fate(out, f"{web.address}/tag/jazz/") == "replica"


def test_content_where_sites_put_it(serve, out):
    def copy(name, of, html="<html amp>", extra=""):
        return post(name, f'<link rel="canonical" href="{of}">', html, extra)

    links = ["/a.docx", "/shown", "/site.webmanifest", "/b", "/hidden", "/other"]
    web = serve(
        {
            "/amp/a": copy("a", "/a"),
            "/a": copy("a", "/a", "<html>"),
            "/amp/c": copy("c", "/old-c", "<html ⚡>"),
            "/old-c": Reply(status=301, headers={"Location": "/c"}),
            "/c": post("c", extra=f"<p>{prose('more of c')}</p>"),
            "/print/b": copy("b", "/b", "<html>"),
            "/b": post("b"),
            "/amp/lost": copy("lost", "/lost"),
            "/misnamed": copy("misnamed", "/"),
            "/": page("front", links=links),
            "/a.docx": Reply(files.docx(prose("docx"))),
            "/shown": '<embed src="/a.epub">',
            "/a.epub": Reply(files.epub(prose("epub"))),
            "/hidden": page("hidden", head='<meta name="MuseBot" content="noindex">'),
            "/other": page("other", head='<meta name="focused" content="noindex">'),
        }
    )
    seeds = [web.address + path for path in ("/amp/a", "/amp/c", "/print/b", "/amp/lost", "/misnamed", "/")]
    crawl(out, seeds, {"USER_AGENT": "MuseBot/1.0"})
    found = {record["url"].removeprefix(web.address): record for record in records(out)}
    assert set(found) == {"/", "/a", "/b", "/c", "/amp/lost", "/misnamed", "/a.docx", "/a.epub", "/other"}
    assert [found[path]["replicas"] for path in ("/a", "/c", "/b")] == [[seed] for seed in seeds[:3]]
    assert "/site.webmanifest" not in web.asked


def test_the_user_chooses_a_site_s_content(serve, out):
    pages = {f"/{n}": post(n, extra=f'<p class="pick">Pick {n}</p><p class="pick">Always</p>') for n in range(4)}
    chosen, other = serve(pages), serve({"/": post("other")})
    seeds = [*(chosen.address + path for path in pages), other.address + "/"]
    crawl(out, seeds, {"FOCUSED_CONTENT": json.dumps({chosen.address: ".pick"})})
    texts = {record["url"]: record["text"] for record in records(out)}
    assert [texts[seed] for seed in seeds[:4]] == [f"Pick {n}\nAlways" for n in range(4)]
    assert prose("other") in texts[seeds[4]]


def test_a_page_that_is_kept_later_gets_the_chosen_content_without_an_archive(serve, out):
    web = serve(
        {"/": post("a", extra='<p class="pick">Music</p>'), "/farm": page("farm", FARMING, extra="<p class=pick>Cows")}
    )
    settings = {
        "FOCUSED_CONTENT": json.dumps({web.address: ".pick"}),
        "DOWNLOADER_MIDDLEWARES": json.dumps({"focused.middlewares.ArchiveMiddleware": None}),
    }
    crawl(out, [web.address + path for path in web.pages], settings)
    assert [record["text"] for record in records(out)] == ["Music"]
    focused.open(out).keep([f"{web.address}/farm"])
    assert sorted(record["text"] for record in records(out)) == ["Cows", "Music"]


def test_declared_fields_and_the_user_s_own_reach_every_export(serve, out, tmp_path):
    head = '<meta name="keywords" content="bow"><script type="application/ld+json">{"@type": "Recipe"}</script>'
    web = serve({"/": post("a", head, extra='<p class="price"> 12 </p><ul><li>glue<li>wood</ul>')})
    fields = {"price": ".price::text", "parts": "//li/text()", "maker": ".maker::text", "author": "h2::text"}
    crawl(out, [web.address + "/"], {"FOCUSED_FIELDS": json.dumps(fields)})
    wanted = {"price": "12", "parts": ["glue", "wood"], "maker": None, "author": "Notes", "tags": ["bow"]}
    assert records(out)[0].items() >= (wanted | {"structured": [{"@type": "Recipe"}]}).items()
    for kind in ("csv", "xml", "markdown"):
        run("focused", "export", out, "--format", kind, "--out", path := tmp_path / f"pages.{kind}")
        text = (next(path.iterdir()) if path.is_dir() else path).read_text(encoding="utf-8")
        assert all(word in text for word in ("price", "parts", "bow", "Recipe", "page_type"))


def test_german_compounds_are_kept(serve, out):
    text = "Nach dem Deichbruch fordern die Flutopfer einen besseren Hochwasserschutz für ihre Stadt an der Elbe. "
    web = serve({"/": f"<p>{text * 3}", "/no": "<p>Der Start der neuen Partei war für die Karte ein großer Erfolg."})
    crawl(out, [web.address + "/", web.address + "/no"], keywords="Hochwasser,Deich,Flut,Art")
    assert (kept(out), fate(out, web.address + "/no")) == ({web.address + "/"}, Fate.WORDING[Fate.NO_TERMS])


def test_a_pdf_bomb_holds_nothing_up(serve, out):
    bombed = serve({"/bomb.pdf": Reply(files.nested_forms_pdf(), headers=PDF)})
    sound = serve({f"/{n}": page(n, links=[f"/{n + 1}"]) for n in range(3)})
    seeds = [bombed.address + "/bomb.pdf", sound.address + "/0"]
    held = []
    sound.pages["/0"] = lambda _: wait_until(lambda: held) or page(0, links=["/1"])
    with start_crawl(out, seeds) as process:
        try:
            wait_until(lambda: readers(process.pid))
            # Frozen, it is a document that takes as long as the test wants.
            [reader] = readers(process.pid)
            reader.suspend()
            held.append(reader)
            wait_until(lambda: "/3" in sound.asked)
        finally:
            process.send_signal(signal.SIGINT)
        process.communicate(timeout=120)
    assert not psutil.pid_exists(reader.pid)
    assert len(kept(out)) == 3
    crawl(out, seeds)
    assert fate(out, seeds[0]) == "unreadable (needs more than 1024 MB of memory to read)"
