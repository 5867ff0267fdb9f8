"""More than HTML behind plain links."""

import gzip

from focused.archive import Replay
from focused.generated_web import GeneratedWeb
from tests.discovery.services import SearchServices
from tests.harness import FARMING, Reply, crawl, fate, kept, page, prose, records, run, served

XML = {"Content-Type": "application/xml"}


def sitemap(urls, tag="url", root="urlset"):
    entries = "".join(f"<{tag}><loc>{url}</loc></{tag}>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def feed(urls):
    items = "".join(f"<item><title>Violin concert</title><link>{url}</link></item>" for url in urls)
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def pdf(text, link=None):
    lines = "".join(f"({text[at : at + 80]}) Tj T* " for at in range(0, len(text), 80))
    stream = f"BT /F1 9 Tf 12 TL 30 750 Td {lines}ET"
    annotation = f"/Annots[<</Subtype/Link/Rect[0 0 99 99]/A<</S/URI/URI({link})>>>>]" if link else ""
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{font}{annotation}>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{it}\nendobj\n" for number, it in enumerate(objects, 1))
    return Reply(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF", headers={"Content-Type": "application/pdf"})


def test_sites_of_pdfs_of_a_sitemap_and_of_a_feed_are_collected(serve, out):
    bare = "<title>Welcome</title>{}<p>Welcome.</p>"
    mapped, fed = [f"http://map.test/{n}" for n in range(3)], [f"http://feed.test/{n}" for n in range(3)]
    web = serve({url: page(url) for url in mapped + fed})
    web.pages |= {
        "http://pdf.test/": bare.format("".join(f'<a href="{to}">.</a>' for to in ("a.pdf", "torn.pdf", "notes.txt"))),
        "http://pdf.test/a.pdf": pdf(prose("a"), "http://pdf.test/b.pdf"),
        "http://pdf.test/b.pdf": pdf(prose("b")),
        "http://pdf.test/torn.pdf": Reply(b"%PDF-1.4 and no more"),
        "http://pdf.test/notes.txt": Reply(prose("notes"), headers={"Content-Type": "text/plain"}),
        "http://map.test/": bare.format(""),
        "http://map.test/robots.txt": Reply("Sitemap: http://map.test/index.xml\nSitemap: http://map.test/bomb.xml.gz"),
        "http://map.test/index.xml": Reply(
            sitemap(["http://map.test/1.xml.gz"], "sitemap", "sitemapindex"), headers=XML
        ),
        "http://map.test/1.xml.gz": Reply(gzip.compress(sitemap(mapped).encode())),
        "http://map.test/bomb.xml.gz": Reply(gzip.compress(sitemap([" " * 90_000_000]).encode())),
        "http://feed.test/": bare.format(
            "".join(f'<link rel="alternate" type="application/rss+xml" href="{to}">' for to in ("/rss", "/torn"))
        ),
        "http://feed.test/rss": Reply(feed(fed), headers=XML),
        "http://feed.test/torn": Reply('<?xml version="1.0"?><rss><chan', headers=XML),
    }
    seeds = ["http://pdf.test/", "http://map.test/", "http://feed.test/"]
    done = crawl(out, seeds, env=web.environment(), pages=15)  # The two broken indexes count.
    assert kept(out) == {*mapped, *fed, *(f"http://pdf.test/{name}" for name in ("a.pdf", "b.pdf", "notes.txt"))}
    assert {record["kind"] for record in records(out)} == {"html", "pdf", "text"}
    assert "PDF" in fate(out, "http://pdf.test/torn.pdf")
    assert "Could not read http://map.test/bomb.xml.gz" in done.output
    assert "Could not read http://feed.test/torn" in done.output


def test_a_large_sitemap_does_not_flood_the_crawl(serve, out):
    dull = [f"http://a.test/item/{n}" for n in range(20_000)]
    good = [f"http://a.test/violin-concert-{name}" for name in "abcde"]
    linked = [f"http://a.test/story-{name}" for name in "abcde"]
    web = serve({url: page(url) for url in good + linked})
    web.fallback = lambda request: page(request.url, FARMING)
    web.pages["http://a.test/robots.txt"] = Reply("Sitemap: /map.xml")
    web.pages["http://a.test/map.xml"] = Reply(sitemap(dull + good), headers=XML)
    web.pages["http://a.test/"] = page("home", links=[(url, "orchestra") for url in linked])
    crawl(out, "http://a.test/", env=web.environment(), pages=14)
    assert kept(out) == {"http://a.test/", *good, *linked}


def test_assets_are_archived_outside_the_budget_and_only_kept_pages_on_request(serve, out):
    head, css = '<link rel="stylesheet" href="/s.css">', {"Content-Type": "text/css"}
    site = serve({"/": page("home", links=["/off"], head=head, extra='<img src="/a.png">')})
    site.pages |= {
        "/off": page("off", FARMING, extra='<img src="/off.png">'),
        "/s.css": Reply("p{background:url(b.png)}", headers=css),
    }
    site.pages |= {
        f"/{name}.png": Reply(b"\x89PNG", headers={"Content-Type": "image/png"}) for name in ("a", "b", "off")
    }
    crawl(out, site.address, {"FOCUSED_ARCHIVE_ASSETS": True, "FOCUSED_ARCHIVE_KEPT_ONLY": True}, pages=2)
    assert sorted(served(site.log)) == ["/", "/a.png", "/b.png", "/off", "/s.css"]
    run("focused", "export", out, "--out", out / "chosen.wacz")
    for path in (out / "archive", out / "chosen.wacz"):
        with Replay([path]) as archive:
            assert sorted(it.url.removeprefix(site.address) for it in archive) == ["/", "/a.png", "/b.png", "/s.css"]


def test_a_search_service_does_as_well_as_good_seeds(tmp_path):
    web, harvests = GeneratedWeb(pages=4000, sites=16), []
    for name, seeds, search in [("seeds", web.seeds(3), None), ("search", None, "http://search.test/")]:
        with web.serve(intercept=SearchServices(web)) as server:
            crawl(
                tmp_path / name,
                seeds,
                env=server.environment(),
                keywords=",".join(web.keywords),
                search=search,
                pages=200,
            )
        harvests.append(sum(map(web.is_relevant, served(server.log))) / 200)
    print("harvest from seeds and from search:", harvests)
    assert harvests[1] >= 0.9 * harvests[0]


def test_a_search_service_that_is_down(serve, out):
    web = serve({"http://a.test/": page("a")})
    web.fallback = lambda request: Reply(status=500) if "search.test" in request.url else None
    done = crawl(out, None, env=web.environment(), search="http://search.test/", status=1)
    assert "The search service" in done.output
    assert "Traceback" not in done.output
    assert (
        "The search service" in crawl(out, "http://a.test/", env=web.environment(), search="http://search.test/").output
    )
    assert kept(out) == {"http://a.test/"}


def test_an_event_is_told_from_another_by_place_and_date_and_explain_says_so(serve, out):
    def report(name, place, day):
        head = f'<meta property="article:published_time" content="{day}">'
        return page(name, head=head).replace("</p>", f" It was in {place}." * 8 + "</p>")

    cases = {"here": ("Mali", "2024-05-02"), "people": ("Malian towns", "2024-05-03")}
    cases |= {"elsewhere": ("Malibu", "2024-05-02"), "earlier": ("Mali", "2010-01-01")}
    site = serve({f"/{name}": report(name, *case) for name, case in cases.items()})
    crawl(out, [site.address + path for path in site.pages], places="Mali", since="2024-05-01", until="2024-05-31")
    assert kept(out) == {f"{site.address}/here", f"{site.address}/people"}
    assert "its date is outside the window" in run("focused", "explain", out, f"{site.address}/earlier").stdout
