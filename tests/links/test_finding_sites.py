"""Finding what the seeds don't link to: other sites, and pages that only a site's sitemap or search knows."""

import json
import random
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from focused.cli import main
from focused.frontier.ranking import FREE_PRIORITY
from focused.frontier.revisits import priority_followed
from focused.store import open_crawl
from tests import harness
from tests.harness import FILLER, MUSIC, Reply, Web, page

HOME = "http://home.test/"
HIDDEN = [f"{HOME}item/{number}" for number in range(20)]
FORM = '<form action="/find"><input type="hidden" name="in" value="all"><input type="search" name="text"></form>'
TEMPLATE = f"{HOME}find?in=all&text={{%s}}"
ACTION = {"@type": "WebSite", "potentialAction": {"@type": "SearchAction", "target": TEMPLATE % "search_term_string"}}
DESCRIPTION = f"""<?xml version="1.0"?><OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
<Url type="application/x-suggestions+json" template="{HOME}suggest?q={{searchTerms}}"/>
<Url type="text/html" template="{(TEMPLATE % "searchTerms").replace("&", "&amp;")}"/></OpenSearchDescription>"""


def word(seed):
    return "".join(random.Random(seed).choices("bcdfgklmnprtaeiou", k=8))


def searchable(offer):
    """An endless site on other matters. Only its search, ten results a page, leads to the pages on the topic."""

    def web(url):
        if url.endswith("/search.xml"):
            return DESCRIPTION
        if url in HIDDEN:
            return page(url, MUSIC, [HOME])
        if urlsplit(url).path == "/find":
            query = parse_qs(urlsplit(url).query)
            [text], [number] = query["text"], query.get("page", ["1"])
            found = [(it, word(it)) for it in HIDDEN[10 * int(number) - 10 :][:10]] if text in MUSIC else []
            more = [(f"/find?in=all&text={text}&page=2", "Next")] * (number == "1")
            return page(f"Results for {text}", MUSIC, found + more)
        return page(url, FILLER, [(f"/{word(url + str(n))}", word(url + str(-n))) for n in range(8)], extra=offer)

    return web


def queries(asked):
    return {parse_qs(urlsplit(url).query)["text"][0] for url in asked if "text=" in url}


@pytest.mark.parametrize(
    "offer",
    [
        FORM,
        FORM.replace('type="search"', 'type="text"').replace("<form", '<form class="site-search"'),
        f'<script type="application/ld+json">{json.dumps(ACTION)}</script>',
        '<link rel="search" type="application/opensearchdescription+xml" href="/search.xml">',
    ],
    ids=["form", "form by its class", "SearchAction", "OpenSearch"],
)
def test_a_sites_search_finds_its_hidden_pages(crawl, out, offer):
    asked = crawl(searchable(offer), [HOME], 50, site_search=True)
    assert set(HIDDEN) <= set(asked)
    assert queries(asked) == set(MUSIC[:4])
    assert {harness.fate(out, url) for url in asked if "text=" in url} == {"list page"}


def test_the_same_results_for_every_keyword_are_no_wall(crawl, out):
    site, results = searchable(FORM), page("Results", MUSIC, [(it, word(it)) for it in HIDDEN])
    asked = crawl(lambda url: results if "text=" in url else site(url), [HOME], 40, site_search=True)
    assert len(asked) == len(set(asked)) == 40
    assert {harness.fate(out, url) for url in asked if "text=" in url} <= {"list page", "replica"}


@pytest.mark.parametrize(
    "offer",
    [
        FORM.replace("<form", '<form method="post"'),
        FORM.replace("/find", "http://engine.test/find"),
        FORM.replace('type="search"', 'type="text"'),
        FORM.replace("</form>", '<input type="password" name="secret"></form>'),
        FORM.replace("</form>", '<textarea name="comment"></textarea></form>'),
        FORM.replace("</form>", '<input type="number" name="stars"></form>'),
        FORM.replace('type="search"', 'type="text"').replace("<form", '<form class="research"'),
    ],
    ids=["POST", "another site", "no search", "a login", "a comment", "a vote", "research"],
)
def test_no_other_form_is_sent(crawl, offer):
    asked = crawl(searchable(offer), [HOME], 4, site_search=True)
    assert len(asked) == 4
    assert not queries(asked)


def test_the_search_is_only_suggested_and_a_later_run_can_use_it(crawl, out, capsys):
    assert not queries(crawl(searchable(FORM), [HOME], 4))
    main(["status", str(out)])
    assert "home.test has its own search. With site_search=true" in capsys.readouterr().out
    assert queries(crawl(searchable(FORM), [HOME], 10, site_search=True))
    main(["status", str(out)])
    assert "site_search" not in capsys.readouterr().out


def test_waiting_queries_are_not_sent_while_the_search_is_off(crawl):
    sent = queries(crawl(searchable(FORM), [HOME], 2, site_search=True))
    assert len(sent) == 1
    assert queries(crawl(searchable(FORM), [HOME], 20, site_search=False)) <= sent
    assert sent | queries(crawl(searchable(FORM), [HOME], 30, site_search=True)) == set(MUSIC[:4])


def test_a_search_that_robots_txt_forbids_is_not_suggested(out):
    site = Web({"/robots.txt": Reply("User-agent: *\nDisallow: /find", headers={"Content-Type": "text/plain"})})
    site.fallback = lambda request: page(request.url, MUSIC, extra=FORM)
    try:
        output = harness.crawl(out, [f"{site.address}/"], keywords="violin,opera", pages=1).output
    finally:
        site.close()
    assert "Kept 1 page" in output
    assert "site_search" not in output


def test_a_site_that_was_asked_only_for_its_robots_txt_is_untried(crawl, out):
    crawl(lambda url: page(url, MUSIC, ["http://other.test/"]), [HOME], 1)
    with open_crawl(out) as store:
        [other] = store.hosts.best(5)
        store.atomically(lambda: store.hosts.save(replace(other, leased_at=1.0)))
        assert store.browsing.count_untried_sites() == 1


def test_robots_txt_keeps_a_crawl_from_the_search(out):
    site = Web(
        {
            "/robots.txt": Reply(
                "User-agent: *\nDisallow: /find?in=all&text=violin", headers={"Content-Type": "text/plain"}
            )
        }
    )
    site.fallback = lambda request: page(request.url, FILLER, extra=FORM)
    try:
        harness.crawl(out, [f"{site.address}/"], keywords="violin,opera", site_search="true", pages=5)
    finally:
        site.close()
    assert queries(hit.url for hit in site.log) == {"opera"}


def blogosphere(url):
    """Blogs in a row, each linked only from the last one's page of links. Beside it are sites on other matters."""
    host, path = urlsplit(url).netloc, urlsplit(url).path
    if not host.startswith("blog"):
        return page(url, FILLER, [f"/{word(url + str(n))}" for n in range(3)])
    names = {"/": "首页", "/archives/": "归档", "/links/": "友链", "/about/": "关于"}
    menu = "<nav>" + "".join(f'<a href="{it}">{name}</a>' for it, name in names.items()) + "</nav>"
    posts = [(f"/2020/{n}/{word(host + str(n))}/", word(n) + " violin" * (n % 10 == 9)) for n in range(50)]
    sites = [f"http://{word(host + str(n))}.test/" for n in range(2)] + [f"http://blog{int(host[4]) + 1}.test/"]
    links = {"/": posts[:5], "/archives/": posts, "/links/": [(it, word(it)) for it in sites]}.get(path, [])
    return page(word(url), MUSIC if "9/" in path[5:9] else FILLER, links, extra=menu)


def test_it_crosses_pages_of_links_and_says_which_sites_it_found(crawl, out, capsys):
    asked = crawl(blogosphere, ["http://blog1.test/"], 70)
    on_topic = [url for url in asked if "9/" in urlsplit(url).path[5:9]]
    assert len(on_topic) >= 20  # A blog has 5 among its 54 pages.
    main(["status", str(out)])
    assert "  blog2.test: 5 kept of " in (shown := capsys.readouterr().out)
    assert ", found through http://blog1.test/links/" in shown
    main(["status", str(out), "--json"])
    discovered = json.loads(capsys.readouterr().out)["discovered"]
    assert {it["site"] for it in discovered} == {urlsplit(url).netloc for url in asked} - {"blog1.test"}


def test_a_site_is_surveyed_by_its_feed_only_if_the_crawl_comes_back_to_it(crawl):
    feed = '<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
    web = {f"http://deep.test/{n or ''}": page(n, FILLER, [f"/{n + 1}"], head=feed) for n in range(4)}
    web |= {
        "http://flat.test/": page("flat", FILLER, head=feed),
        HOME: page("home", MUSIC, ["http://flat.test/", "http://deep.test/"]),
    }
    assert [url for url in crawl(web.get, [HOME], 20) if url.endswith(".xml")] == ["http://deep.test/feed.xml"]


def test_the_forecast_counts_untried_sites_and_outlasts_an_unchanged_recrawl(crawl, out, capsys):
    def status():
        main(["status", str(out), "--json"])
        shown = json.loads(capsys.readouterr().out)
        return shown["forecast"]["kept"], shown["untried_sites"]

    def web(url):
        return page(url, MUSIC, [(f"http://{word(n)}.test/", "violin") for n in range(60 * (url == HOME))])

    crawl(web, [HOME], 21)
    kept, untried = status()
    assert (kept > 10, untried) == (True, 40)
    assert len(crawl(web, [HOME], 21, recrawl=True)) == 21
    assert status() == (pytest.approx(kept, abs=3), 40)


def test_an_unchanged_recrawl_does_not_raise_a_poor_forecast(crawl, out, capsys):
    def forecast():
        main(["status", str(out), "--json"])
        return json.loads(capsys.readouterr().out)["forecast"]

    def web(url):
        links = [(f"/music/{word(n)}", "violin concert") for n in range(20)]
        links += [(f"/other/{word(-n)}", word(-n)) for n in range(1, 60)]
        return page(url, FILLER if "/other/" in url else MUSIC, links * (url == HOME))

    crawl(web, [HOME], 22)
    before = forecast()
    assert before["kept"] < 15
    crawl(web, [HOME], 22, recrawl=True)
    assert forecast() == pytest.approx(before, abs=1)


def test_revisits_without_a_noted_priority_do_not_count_as_poor_links(crawl, out):
    crawl(lambda url: page(url), [HOME], 1)
    with open_crawl(out) as store:
        assert priority_followed(store, [(True, FREE_PRIORITY), (True, FREE_PRIORITY), (False, 0.6)]) == 0.6
