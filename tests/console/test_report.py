import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import focused
from focused.collection.forecast import forecast
from focused.collection.outputs import write_report
from focused.store import Fate, Page, State, address_id
from tests.collection.stores import HOSTILE, Builder
from tests.console.chromium import SEARCHES, TITLES, text

ROWS = "#page-list > li"


@pytest.fixture
def crawl(tmp_path):
    with closing(Builder(tmp_path / "crawl")) as builder:
        yield builder


@pytest.fixture
def show(browser, crawl):
    """Opens the crawl's report. Any error, refusal by the policy or further request fails the test."""
    trouble, tabs, path = [], [], crawl.folder / "report.html"

    def open_report(view="", **options):
        write_report(crawl.store, path, crawl.judge)
        tabs.append(tab := browser.new_page(offline=True, **options))
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
        tab.goto(path.as_uri() + view)
        return tab

    yield open_report
    for tab in tabs:
        tab.close()
    assert not trouble


@pytest.fixture
def varied(crawl):
    strings, brass = ([f"http://{site}.test/{n}" for n in range(count)] for site, count in (("a", 30), ("b", 3)))
    for url in strings:
        first = crawl.page(url, "Violin", published="2015-04-25")
    for url in brass:
        crawl.page(url, "Musée du cor", language="fr", score=0.6)
    crawl.page("http://c.test/" + "long" * 100, "Barley" * 30, fate=Fate.OFF_TOPIC, score=0.496, topic="outlier")
    crawl.page("http://c.test/copy", "Copy", fate=Fate.REPLICA, replica_of=first.id)
    crawl.page("http://c.test/feed", fate=Fate.INDEX)
    crawl.address("http://c.test/missing", note="HTTP 404")
    crawl.address("http://c.test/private", note="forbidden by robots.txt", state=State.SHELVED)
    crawl.clusters({"violin, bow": strings, "cor, musée": brass})
    stored = crawl.store.fact("clusters")
    parent = stored["clusters"][0]
    parent["children"] = [
        parent | {"id": 3, "label": "rosin", "pages": strings[:10]},
        parent | {"id": 4, "label": "gut", "pages": strings[10:]},
    ]
    crawl.store.set_fact("clusters", stored)
    return crawl


def follow(tab, name, within="body"):
    """Clicks a link to another view, and waits until that is drawn."""
    tab.evaluate("void (window.drawn = new Promise((done) => addEventListener('hashchange', () => setTimeout(done))))")
    tab.locator(within).get_by_role("link", name=name).first.click()
    tab.evaluate("drawn")


def test_figures(varied, show):
    varied.address("http://a.test/next", state=State.WAITING, priority=0.7)
    varied.store.add_to_counters({"spent": 35, "kept": 33})
    tab, ahead = show(), forecast(varied.store)
    assert text(tab, "#figures") == "Kept 33 Dropped 2 Fetched 35 Harvest 94% Sites 3 Waiting 1"
    assert text(tab, "#top-sites") == "a.test 30 of 30 b.test 3 of 3 c.test 0 of 2"
    assert text(tab, "#languages") == "English 30 of 32 French 3 of 3"
    assert text(tab, "#dates") == "2015-04-25 30 undated 3"
    assert text(tab, "#dropped") == "off topic 1 replica 1"
    assert text(tab, "#reading") == "33 of 35 kept: 94%, recently 80%"
    assert text(tab, "#forecast") == (
        f"35 more pages would keep about {ahead.kept}, most likely {ahead.low} to {ahead.high}."
    )
    follow(tab, "HTTP 404", "#failed")
    assert text(tab, "#address-list") == "http://c.test/missing"
    follow(tab, "forbidden by robots.txt", "#skipped")
    assert text(tab, "#address-list") == "http://c.test/private"
    follow(tab, "The queue")
    assert text(tab, "#address-list") == "http://a.test/next priority 0.7"
    follow(tab, "Sites", "nav")
    assert text(tab, "#site-table tbody") == "a.test 30 30 86% 100% b.test 3 3 9% 100% c.test 0 2 6% 0%"


def test_search_and_filters(varied, show):
    tab = show("#pages")
    follow(tab, "Next")
    assert text(tab, "#position") == "26 to 36 of 36"
    tab.get_by_role("searchbox").fill("MUSEE b.test")
    assert text(tab, "#count") == "3 of 36 pages"
    follow(tab, "2", "#figures")
    assert text(tab, f"{ROWS} .verdict") == "off topic0.49 replica"
    follow(tab, "Clear filters")
    tab.select_option("[name=order]", "Least sure first")
    assert "Barley" in text(tab, f"{ROWS}:first-child")
    assert "outlier" not in tab.content().partition("<script>")[0]
    tab.select_option("[name=fate]", "off topic (1)")
    assert tab.locator(ROWS).count() == 1


def test_search_ignores_typography(crawl, show):
    for number, title in enumerate(TITLES):
        crawl.page(f"http://a.test/{number}", title)
    tab = show("#pages")
    for words, found in SEARCHES.items():
        tab.get_by_role("searchbox").fill(words)
        assert tab.locator(f"{ROWS} a").all_text_contents() == [TITLES[index] for index in found], words


def test_why_a_page_was_kept_or_dropped(varied, show):
    varied.page("http://a.test/far", "Far", "violin barley violins", reviewer_answer="yes")
    varied.address("http://a.test/far", parent=address_id("http://b.test/1"))
    tab = show("#pages?words=far")
    follow(tab, "Far")
    assert text(tab, "#why").startswith(
        "Kept for the topic music, with a score of 0.90. Pages are kept from 0.50. "
        "The reviewer, a language model, answered: yes. Keywords in it: violin ×2, barley ×1"
    )
    assert tab.locator(".terms-for mark").count() > 0
    assert text(tab, "#path") == "Musée du cor kept0.60 Far kept0.90"
    follow(tab, "2", "#figures")
    follow(tab, "Barley")
    assert "Dropped as off topic, with a score of 0.49" in text(tab, "#why")
    tab.keyboard.press("j")
    assert "The first copy is Violin" in text(tab, "#why")


def test_a_reload_and_back_keep_the_view(varied, show):
    def cluster():
        return tab.input_value("#chosen-cluster"), text(tab, "#cluster h2")

    tab = show("#clusters")
    assert "music, English" in text(tab, "#map-legend")
    follow(tab, "rosin", "#children")
    assert cluster() == ("3", "rosin")
    tab.select_option("#chosen-cluster", "2")
    follow(tab, "List its 3 pages")
    tab.select_option("[name=order]", "newest")
    tab.reload()
    assert (text(tab, "#count"), tab.input_value("[name=order]")) == ("3 of 36 pages", "newest")
    for _ in range(3):
        tab.go_back()
    tab.wait_for_selector("#map [aria-current=true][aria-label^=rosin]")
    assert cluster() == ("3", "rosin")
    follow(tab, "List its 10 pages")
    tab.select_option("[name=cluster]", "1")
    assert text(tab, "#count") == "30 of 36 pages"


def test_printing_gives_every_row(varied, show):
    tab = show("#pages?fate=kept")
    tab.emulate_media(media="print")
    tab.wait_for_selector("#printed li")
    assert tab.locator(".rows > li:visible").count() == 33
    assert text(tab, "#printed > p") == "Fate: kept"


def test_the_keyboard_is_enough(varied, show):
    tab = show()

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    press(*["Tab"] * 14, "Home")
    assert text(tab, "#reading").startswith("1 of 1 kept")
    press(*["Shift+Tab"] * 5, "Enter")
    tab.wait_for_selector("#map a")
    press(*["Tab"] * 6, "Enter")
    tab.wait_for_selector("#cluster :text('Musée du cor')")
    press("/", "2", "9")
    assert text(tab, "#count") == "1 of 36 pages"


@pytest.mark.parametrize(("start", "view"), [("#overview", "Sites"), ("#pages?fate=kept", "Pages")])
def test_a_tab_keeps_the_focus_and_the_heading(varied, show, start, view):
    tab = show(start, viewport={"width": 1000, "height": 400})
    tab.locator("nav").get_by_role("link", name=view).press("Enter")
    tab.wait_for_selector("#site-table, #count:text-is('36 pages')")
    assert tab.evaluate("[document.activeElement.textContent, scrollY]") == [view, 0]


def test_a_phone_in_the_dark(varied, show):
    varied.address("http://seed.test/" + "long" * 100, seed=True, note="error" * 50)
    tab = show(viewport={"width": 320, "height": 640}, color_scheme="dark")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 24, 25)"
    for view in ("Pages", "Clusters", "Sites", "Addresses", "Topic", "Manifest", "Overview"):
        follow(tab, view, "nav")
        assert tab.evaluate("document.documentElement.scrollWidth") == 320, view


def test_the_fate_of_each_seed(crawl, show):
    crawl.address("http://moved.test/", seed=True, note="redirect", target="http://moved.test/1")
    crawl.address("http://moved.test/1", seed=True, note="redirect", target="http://moved.test/2", redirects=1)
    crawl.page("http://moved.test/2")
    crawl.address("http://moved.test/2", seed=True, redirects=2)
    crawl.address("http://dead.test/", seed=True, note="HTTP 404")
    crawl.address("http://later.test/", seed=True, state=State.WAITING)
    crawl.address("http://loop.test/", seed=True, note="redirect", target="http://loop.test/")
    assert [text(tab := show("#topic"), "#seeds-note"), text(tab, "#seed-list")] == [
        "4 seeds: 2 failed, 1 waiting, 1 kept.",
        "http://dead.test/ HTTP 404 http://loop.test/ redirects to http://loop.test/ http://later.test/ waiting "
        "http://moved.test/ redirects to http://moved.test/2 kept",
    ]


def test_crawled_text_stays_text(crawl, show):
    for index, words in enumerate(HOSTILE):
        crawl.page(f"http://site.test/{index}%", words, reason=words, topic=words, language=words)
        crawl.address(f"http://site.test/seed/{index}", seed=True, note=words)
    crawl.store.pages.save(Page(1, 1000, "javascript:window.broken=1", "", Fate.KEPT, "", title="Not a link"))
    crawl.clusters({words: [f"http://site.test/{index}%"] for index, words in enumerate(HOSTILE)})
    tab = show()
    for view in ("Clusters", "Sites", "Addresses", "Topic", "Manifest", "Overview", "Pages"):
        follow(tab, view, "nav")
        assert tab.evaluate("[window.broken, document.scripts.length, document.images.length]") == [None, 1, 0]
    assert tab.locator(f"{ROWS} a").all_text_contents() == [*HOSTILE, "Not a link"]
    follow(tab, "Not a link")
    assert "javascript:window.broken=1" in text(tab, "#reader")
    assert tab.locator("a[href]:not([href^='http://']):not([href^='#'])").count() == 0


def test_nothing_fetched_and_nothing_clustered(crawl, show):
    assert "No page has been fetched." in text(show(), "main")
    crawl.page("http://site.test/")
    assert "have not been clustered" in text(show("#clusters"), "main")


def test_a_large_crawl_makes_no_more_elements(crawl, show):
    urls = (f"http://s{n % 5000}.test/{n}" for n in range(100_000))
    pages = [Page(n, n, url, url.split("/")[2], Fate.KEPT, "", title=f"Page {n}.") for n, url in enumerate(urls)]
    crawl.store.atomically(lambda: crawl.store.pages.save(*pages))
    crawl.clusters({f"label {n}": [page.url for page in pages[n::200]] for n in range(200)})
    tab = show("#pages")
    assert tab.locator("*").count() < 2000
    tab.get_by_role("searchbox").fill("99999.")
    assert text(tab, "#count") == "1 of 100,000 pages"


def test_from_a_zip_and_without_heavy_imports(crawl, tmp_path):
    root, egg = Path(focused.__file__).parent, tmp_path / "focused.egg"
    with zipfile.ZipFile(egg, "w") as package:
        for path in root.rglob("*"):
            if path.suffix in (".py", ".toml", ".html", ".css", ".js", ".txt", ".json"):
                package.write(path, path.relative_to(root.parent))
    program = f"""
import pathlib, sys
sys.path.insert(0, {str(egg)!r})
import focused.collection.outputs, focused.store
assert "focused.egg" in focused.collection.outputs.__file__
focused.collection.outputs.write_report(focused.store.open_crawl(pathlib.Path("crawl")), pathlib.Path("report.html"))
assert not {{"scipy", "scrapy", "jinja2"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert "Content-Security-Policy" in (tmp_path / "report.html").read_text("utf-8")
