import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import focused
from focused.report import write_report
from focused.store import Fate, Page, State
from tests.collection.stores import HOSTILE, Builder

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
ROWS = "#page-list > li"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        arguments = [*FLAGS.split(), "--disable-sync"]
        with closing(playwright.chromium.launch(executable_path=program, args=arguments)) as launched:
            yield launched


@pytest.fixture
def crawl(tmp_path):
    with closing(Builder(tmp_path / "crawl")) as builder:
        yield builder


@pytest.fixture
def show(browser, crawl):
    """Opens the crawl's report. Any error, refusal by the policy or further request fails the test."""
    trouble, tabs, path = [], [], crawl.folder / "report.html"

    def open_report(**options):
        write_report(crawl.store, path)
        tabs.append(tab := browser.new_page(offline=True, **options))
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        tab.goto(path.as_uri())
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
    crawl.page("http://c.test/" + "long" * 100, "Barley" * 30, fate=Fate.OFF_TOPIC, score=0.45)
    crawl.page("http://c.test/copy", "Copy", fate=Fate.REPLICA, replica_of=first.id)
    crawl.page("http://c.test/feed", fate=Fate.INDEX)
    crawl.address("http://c.test/missing", note="HTTP 404")
    crawl.address("http://c.test/private", note="forbidden by robots.txt", state=State.SHELVED)
    crawl.clusters({"violin, bow": strings, "cor, musée": brass})
    return crawl


def text(tab, selector):
    return " ".join(" ".join(tab.locator(selector).all_inner_texts()).split())


def test_figures(varied, show):
    tab = show()
    assert text(tab, "#figures") == "Kept 33 Fetched 35 Harvest 94% Clusters 2 Sites 3 Waiting 0"
    assert text(tab, "#sites") == "a.test 30 of 30 b.test 3 of 3 c.test 0 of 2"
    assert text(tab, "#languages") == "English 30 French 3"
    assert text(tab, "#dates") == "2015-04-25 30 undated 3"
    assert text(tab, "#dropped") == "off topic 1 replica 1"
    assert text(tab, "#failed") == "HTTP 404 1"
    assert text(tab, "#skipped") == "forbidden by robots.txt 1"
    assert text(tab, "#reading") == "33 of 35 kept: 94%, recently 80%"


def test_search_and_filters(varied, show):
    tab = show()
    tab.get_by_role("button", name="Next").click()
    assert text(tab, "#position") == "26 to 36 of 36"
    tab.get_by_role("searchbox").fill("MUSEE b.test")
    assert text(tab, "#count") == "3 of 36 pages"
    tab.get_by_role("button", name="replica").click()
    assert "copy of http://a.test/29" in text(tab, ROWS)
    tab.get_by_role("button", name="Clear filters").click()
    tab.select_option("[name=order]", "Least sure first")
    assert "Barley" in text(tab, f"{ROWS}:first-child")
    tab.select_option("[name=language]", "fr")
    assert tab.locator(ROWS).count() == 3


def test_the_keyboard_is_enough(varied, show):
    tab = show()

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    press(*["Tab"] * 7, "Home")
    assert text(tab, "#reading").startswith("1 of 1 kept")
    press("Tab", "Tab", "Enter")
    assert "Musée du cor" in text(tab, "#cluster")
    press(*["Tab"] * 5, "Enter")
    assert text(tab, "#count") == "3 of 36 pages"
    press("/", "2")
    assert text(tab, "#count") == "1 of 36 pages"


def test_a_phone_in_the_dark(varied, show):
    varied.address("http://seed.test/" + "long" * 100, seed=True, note="error" * 50)
    tab = show(viewport={"width": 320, "height": 640}, color_scheme="dark")
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 24, 25)"


def test_the_fate_of_each_seed(crawl, show):
    crawl.address("http://moved.test/", seed=True, note="redirect", target="http://moved.test/1")
    crawl.address("http://moved.test/1", seed=True, note="redirect", target="http://moved.test/2", redirects=1)
    crawl.page("http://moved.test/2")
    crawl.address("http://moved.test/2", seed=True, redirects=2)
    crawl.address("http://dead.test/", seed=True, note="HTTP 404")
    crawl.address("http://later.test/", seed=True, state=State.WAITING)
    crawl.address("http://loop.test/", seed=True, note="redirect", target="http://loop.test/")
    assert [text(tab := show(), "#seeds-note"), text(tab, "#seed-list")] == [
        "4 seeds: 2 failed, 1 kept, 1 waiting.",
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
    assert tab.evaluate("[window.broken, document.scripts.length, document.images.length]") == [None, 1, 0]
    assert tab.locator(f"{ROWS} a").all_text_contents() == HOSTILE
    assert "Not a link" in text(tab, ROWS)
    assert tab.locator("a:not([href^='http://']):not([href^='#'])").count() == 0


def test_nothing_fetched_and_nothing_clustered(crawl, show):
    assert "No page has been fetched." in text(show(), "#harvest")
    crawl.page("http://site.test/")
    assert "have not been clustered" in text(show(), "#clusters")


def test_a_large_crawl_makes_no_more_elements(crawl, show):
    pages = [Page(n, n, f"http://s{n % 5000}.test/{n}", "", Fate.KEPT, "", title=f"Page {n}.") for n in range(100_000)]
    crawl.store.atomically(lambda: crawl.store.pages.save(*pages))
    crawl.clusters({f"label {n}": [page.url for page in pages[n::200]] for n in range(200)})
    tab = show()
    assert tab.locator("*").count() < 2000
    tab.get_by_role("searchbox").fill("99999.")
    assert text(tab, "#count") == "1 of 100,000 pages"


def test_from_a_zip_and_without_heavy_imports(crawl, tmp_path):
    root, egg = Path(focused.__file__).parent, tmp_path / "focused.egg"
    with zipfile.ZipFile(egg, "w") as package:
        for path in root.rglob("*"):
            if path.suffix in (".py", ".html", ".css", ".js", ".txt"):
                package.write(path, path.relative_to(root.parent))
    program = f"""
import pathlib, sys
sys.path.insert(0, {str(egg)!r})
import focused.report, focused.store
assert "focused.egg" in focused.report.__file__
focused.report.write_report(focused.store.open_crawl(pathlib.Path("crawl")), pathlib.Path("report.html"))
assert not {{"numpy", "scrapy", "jinja2"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert "Content-Security-Policy" in (tmp_path / "report.html").read_text("utf-8")
