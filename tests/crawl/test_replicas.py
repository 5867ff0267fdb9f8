"""A replica says nothing of its own."""

from tests.harness import Reply, crawl, page, prose, records

SHOP, MIRROR = "http://shop.test", "http://mirror.test"


def with_line(name, line):
    return page(name).replace("</p>", f"</p><p>{line}</p>")


def test_forms_are_kept_and_copies_are_not_however_many_pages_share_their_text(serve, out):
    def paper(number):
        text = f"{prose('preamble', length=600)}\n{prose(number, length=600)}"
        return Reply(text, headers={"Content-Type": "text/plain"})

    own = {f"/sheet{n}": with_line("sheet", f"The violin weighs {400 + n} grams.") for n in range(60)}
    own |= {f"/{it}": with_line("letter", f"The concert licence is {it}.") for it in ("approved", "refused")}
    own |= {f"/paper{n}.txt": paper(n) for n in range(12)}
    copies = {path: own[path] for path in ("/sheet0", "/sheet31", "/sheet59", "/refused", "/paper1.txt", "/paper7.txt")}
    copies["/paper3.txt"] = Reply(f"Reprinted with permission.\n{paper(3).body}", headers=paper(3).headers)
    web = serve({site + path: it for site, pages in ((SHOP, own), (MIRROR, copies)) for path, it in pages.items()})
    for site, paths in ((SHOP, own), (MIRROR, copies)):
        crawl(out, [site + path for path in paths], env=web.environment())
    found = {record["url"]: record["replicas"] for record in records(out)}
    assert found == {SHOP + path: [MIRROR + path] if path in copies else [] for path in own}
