"""Crawls with `wayback` alone, which look up dead links."""

import pytest

from tests.harness import Reply, Web, crawl, fate, kept, page, records, redirect, run
from tests.wayback.archives import THEN, Wayback, without_dns

NOT_FOUND = "<html><head><title>Page not found</title></head><body><h1>Page not found</h1></body></html>"
DATED = '<meta property="article:published_time" content="2015-04-20T10:00:00Z">'
GONE_HOST = "http://gone.example"


@pytest.fixture(scope="module")
def rescue(tmp_path_factory):
    folder, site, web = tmp_path_factory.mktemp("rescue"), Web(), Web()
    site.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /forbidden",
        "/alive": page("alive"),
        "/410": Reply(status=410),
        "/soft": NOT_FOUND,
        "/moved": redirect("/moved-and-dead"),
        "/slash": redirect("/slash/"),
        "/401": Reply(status=401),
        "/403": Reply(status=403),
        "/members": redirect("/login"),
        "/login": '<title>Log in</title><form><input name="user"><input type="password"></form>',
        "/denied": "<title>403 Forbidden</title><h1>403 Forbidden</h1>",
        "/maintenance": "<title>Service temporarily unavailable</title><h1>Service temporarily unavailable</h1>",
    }
    paths = [*site.pages, "/404", "/forbidden", "/dead-by-then", "/moved-and-dead"][1:]
    captures = {site.address + path: page(f"archived {path}") for path in paths} | {
        f"{site.address}/404": {
            THEN: page("then", links=[("/deeper", "violin concert")]),
            "20240101000000": page("later"),
        },
        f"{site.address}/dead-by-then": {"20100101000000": page("early"), THEN: Reply(status=404)},
        f"{GONE_HOST}/": page("gone", links=["/next"]),
        f"{GONE_HOST}/next": page("next"),
        f"{GONE_HOST}/robots.txt": {"20220301100000": "# This domain is for sale.\nUser-agent: *\nDisallow: /"},
    }
    site.pages["/deeper"] = page("deeper")
    links = [*paths[:-1], "/lost", f"{GONE_HOST}/"]
    site.pages["/"] = page("home", links=[(link, "violin concert") for link in links], head=DATED)
    archive = Wayback(web, captures)
    archive.interfere = {f"{site.address}/slash/": redirect(f"/web/{THEN}id_/{site.address}/slash")}.get
    archive.site, archive.out, archive.settings = site, folder / "out", without_dns(folder / "names")
    # The site's four walls, asked again and again, would put it to rest.
    crawl(archive.out, f"{site.address}/", archive.settings | {"RETRY_TIMES": 0}, wayback=archive.prefix)
    archive.records = {record["url"].removeprefix(site.address): record for record in records(archive.out)}
    yield archive
    site.close()
    web.close()


def test_dead_links_are_rescued_and_live_pages_stay_live(rescue):
    rescued = {url for url, record in rescue.records.items() if record["captured_at"]}
    assert rescued == {
        "/404",
        "/410",
        "/soft",
        "/slash/",
        "/moved-and-dead",
        "/dead-by-then",
        f"{GONE_HOST}/",
        f"{GONE_HOST}/next",
    }
    assert set(rescue.records) - rescued == {"/", "/alive", "/deeper"}
    assert rescue.records["/alive"]["capture_url"] is None


def test_what_is_closed_to_us_is_not_dead(rescue):
    closed = {"/401", "/403", "/members", "/login", "/denied", "/maintenance", "/alive"}
    assert closed <= set(rescue.site.asked)
    assert "robots.txt" in fate(rescue.out, f"{rescue.site.address}/forbidden")
    looked_up = {url.removeprefix(rescue.site.address) for url in rescue.originals()}
    assert looked_up & {*closed, "/forbidden", "/410"} == {"/410"}


def test_the_lookup_is_near_the_date_of_the_linking_page(rescue):
    assert rescue.times_asked(f"{rescue.site.address}/404")[0] == "20150420120000"
    assert rescue.records["/404"]["title"] == "Page then"
    assert rescue.records["/dead-by-then"]["title"] == "Page early"


def test_a_link_that_no_archive_has_stays_dead(rescue):
    assert fate(rescue.out, f"{rescue.site.address}/lost") == "HTTP 404, then not in the web archive"
    assert rescue.site.asked.count("/lost") == 1


def test_a_recrawl_keeps_rescued_pages_until_they_live_again(rescue):
    before = kept(rescue.out)
    rescue.site.pages["/410"] = page("back again")
    run("focused", "recrawl", rescue.out, *(f"-s{name}={value}" for name, value in rescue.settings.items()))
    assert kept(rescue.out) == before
    captured = {
        record["url"].removeprefix(rescue.site.address): record["captured_at"] for record in records(rescue.out)
    }
    assert captured["/410"] is None
    assert captured["/404"] == captured["/soft"] == "2015-04-26T09:30:00Z"
