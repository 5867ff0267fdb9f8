"""Chromium and the clicks of a real user. Each test has a console on its own copy of one crawl."""

import json
import re
import shutil
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

import focused
from focused.cli import main
from tests.clustering.subjects import SUBJECTS
from tests.console.chromium import text
from tests.console.serving import Console
from tests.harness import FARMING, KEYWORDS, MUSIC, Reply, Web, fate, page, run

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

ROWS = "#page-list > li"
BUDGET = 90
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


class Sites:
    """A site for each subject, all on the topic, one on farming, and many addresses that wait or fail."""

    def __init__(self):
        self.cut, self.open = False, threading.Event()
        self.open.set()

    def __call__(self, request):
        site, _, path = request.url.removeprefix("http://").partition(".test/")
        if self.cut:
            return False
        if path == "robots.txt":
            return Reply(status=500) if site == "closed" else None
        if path.startswith(("gone", ".well")):
            return None
        self.open.wait()
        words = FARMING if site == "farm" else [*MUSIC[:4], *SUBJECTS.get(site, SUBJECTS["space"]).split()]
        links = [f"/{number}" for number in range(22 if site in SUBJECTS else 8)] * (path == "")
        links += ["http://closed.test/a", "/gone", "http://farm.test/"] * (request.url == "http://music.test/")
        links += [f"http://late.test/{path}{site}{number}" for number in range(3)] * (site in SUBJECTS and path != "")
        return page(request.url, words, links, extra="<p>A concert.</p>")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder, sites = tmp_path_factory.mktemp("clicks"), Sites()
    with closing(Web()) as web:
        web.fallback = sites
        seeds = ",".join(f"http://{site}.test/" for site in SUBJECTS)
        command = ["focused", "crawl", "--keywords", KEYWORDS, "--seeds", seeds, "--out", "out", "-o", "feed.jsonl"]
        command += ["--pages", BUDGET, "-s", "DOWNLOAD_DELAY=0", "-s", "FOCUSED_STRATEGY=breadth_first"]
        command += ["-s", "FOCUSED_TUNNEL=0", "-s", "CONCURRENT_REQUESTS=1"]
        run(*command, env=web.environment(), cwd=folder)
        # With these answers, no correction moves another of their pages in or out.
        pages = focused.open(folder / "out")
        pages.keep(f"http://{site}.test/{path}" for site in SUBJECTS for path in ("", *range(22)))
        copy = shutil.copytree(folder, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
        yield SimpleNamespace(folder=folder, copy=copy, out=folder / "out", web=web, sites=sites, command=command)


@pytest.fixture
def sitting(prepared, browser):
    """The copy goes back to the crawl's own folder, because the store names the feed by its whole path."""
    shutil.rmtree(prepared.folder)
    shutil.copytree(prepared.copy, prepared.folder)
    console = Console(prepared.folder / "log", "serve", prepared.out, env=prepared.web.environment())
    expect.set_options(timeout=60_000)
    yield SimpleNamespace(**vars(prepared), console=console, browser=browser)
    console.kill()
    prepared.sites.cut = False
    prepared.sites.open.set()


@pytest.fixture
def visit(sitting):
    tabs, errors = [], []

    def go(view, **options):
        tabs.append(tab := sitting.browser.new_page(**{"viewport": {"width": 1280, "height": 720}} | options))
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(view if view.startswith("file:") else f"{sitting.console.address}#{view}")
        tab.wait_for_selector("main .card")
        return tab

    yield go
    for tab in tabs:
        tab.close()
    assert not errors


def settled(sitting):
    return sitting.console.until(lambda state: state["run"] == "ended" and not state["busy"])


def history(sitting):
    return [entry["what"] for entry in sitting.console.get("state")["history"]]


def double_click(tab, button, until):
    """The second click comes once the first has changed the page, as a slow hand's does."""
    button.hover()
    tab.mouse.down()
    tab.mouse.up()
    until()
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    tab.wait_for_function("() => !underWay.size")


def place_of(tab, site):
    """That of the site's Remove button, read in one step, since the table may be drawn anew at any moment."""
    script = "(it) => document.querySelector(it).getBoundingClientRect().toJSON()"
    return tab.evaluate(script, f"#site-table [aria-label='Remove {site}']")


def download(tab):
    with tab.expect_download() as started:
        tab.get_by_role("button", name="Download").click()
    return {json.loads(line)["url"] for line in started.value.path().read_text().splitlines()}


def listed(tab):
    return set(tab.locator(f"{ROWS}:has(.badge.kept) .address").all_inner_texts())


def cluster_on(sitting, site):
    return next(it for it in focused.open(sitting.out).clusters() if f"http://{site}.test/3" in it["pages"])


def test_a_download_holds_the_listed_cluster_after_a_correction(visit, sitting):
    cluster = cluster_on(sitting, "food")
    tab = visit(f"pages?cluster={cluster['id']}&order=fetched")
    tab.locator(f"{ROWS} a").nth(2).click()
    dropped = text(tab, f"{ROWS}[aria-current=true] .address")
    tab.get_by_role("button", name="Drop").click()
    expect(tab.locator("#notice")).to_contain_text("Dropped")
    settled(sitting)
    assert download(tab) == listed(tab) == set(cluster["pages"]) - {dropped}


def test_a_link_to_a_cluster_outlasts_an_answer(visit, sitting):
    before = {site: cluster_on(sitting, site) for site in SUBJECTS}
    assert main(["review", str(sitting.out), "--no", "http://music.test/7"]) == 0
    for site, cluster in before.items():
        tab = visit(f"clusters?cluster={cluster['id']}")
        assert text(tab, "#cluster h2") == cluster["label"]
        assert set(cluster_on(sitting, site)["pages"]) == set(cluster["pages"]) - {"http://music.test/7"}
    for view in ("clusters?cluster=999", "pages?cluster=999"):
        tab = visit(view)
        expect(tab.locator("#lost")).to_contain_text("There is no cluster 999")
        assert tab.locator(f"#cluster h2, {ROWS}").count() == 0


def test_a_double_click_drops_one_page_and_undo_brings_it_back(visit, sitting):
    tab, earlier = visit("pages?site=space.test&order=fetched"), history(sitting)
    tab.locator(f"{ROWS} a").nth(4).click()
    url, second = tab.locator(f"{ROWS} .address").all_inner_texts()[4:6]
    drop = tab.get_by_role("button", name="Drop")
    double_click(tab, drop, lambda: expect(tab.locator("#reader-title")).to_have_text(f"Page {second}"))
    assert history(sitting) == [*earlier, f"Dropped “Page {url}”."]
    tab.locator("#notice").get_by_role("button", name="Undo").dblclick()
    expect(tab.locator("#notice")).to_contain_text("Undid")
    assert history(sitting)[len(earlier) + 1 :] == [f"Undid: Dropped “Page {url}”."]
    assert fate(sitting.out, url) == "kept"


def test_a_double_click_on_a_link_presses_no_button_that_appears_under_it(visit, sitting):
    tab, earlier = visit("pages?site=space.test&order=fetched", **PHONE), history(sitting)
    tab.locator(f"{ROWS} a").nth(4).click()
    tab.get_by_role("button", name="Drop").hover()
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    tab.wait_for_function("() => !underWay.size")
    assert history(sitting) == earlier


def test_a_double_click_removes_one_site(visit, sitting):
    tab = visit("sites")
    remove = tab.locator("#site-table tbody tr").first.get_by_role("button", name="Remove")
    site = remove.get_attribute("aria-label").split()[1]
    place = place_of(tab, site)
    double_click(tab, remove, lambda: expect(tab.locator("#blocked")).to_contain_text("removed"))
    assert settled(sitting)["overview"]["removed"] == [site]
    expect(tab.locator("#site-table tbody tr:first-child td").first).to_have_text("0")
    assert place_of(tab, site) == place
    tab.keyboard.press("u")
    expect(tab.locator("#blocked")).to_have_count(0)


def test_a_mistyped_site_is_not_removed(visit):
    tab = visit("sites")
    tab.get_by_label("A domain").fill("musci.test")
    tab.get_by_role("button", name="Remove", exact=True).click()
    expect(tab.locator("#notice.failed")).to_contain_text("no site musci.test")


def test_keywords_from_two_tabs_both_stand(visit, sitting):
    first, second = visit("topic"), visit("topic")
    first.get_by_label("Words and phrases").fill("violin, orchestra, concert, oboe")
    second.get_by_label("Words and phrases").fill(f"{KEYWORDS}, harp")
    for tab in (first, second):
        tab.get_by_role("button", name="Save keywords").click()
        expect(tab.locator("#notice")).to_contain_text("Keywords: added")
    expect(second.get_by_label("Words and phrases")).to_have_value("violin, orchestra, concert, harp, oboe")
    for entry in sitting.console.get("state")["history"][:-3:-1]:
        sitting.console.post("undo", number=entry["number"])
    settled(sitting)


def test_a_dropped_page_has_the_terms_that_explain_gives(visit, sitting):
    url = next(record["url"] for record in focused.open(sitting.out).dropped() if record["fate"] == "off_topic")
    explained = focused.open(sitting.out).explain(url)
    terms = [re.search(f"Terms {side} it: (.*)", explained)[1] for side in ("for", "against")]
    assert "none" not in terms
    for start in ("", f"{(sitting.out / 'report.html').as_uri()}#"):
        tab = visit(f"{start}pages?fate=off_topic&words={url}&order=fetched")
        tab.locator(f"{ROWS} a").first.click()
        expect(tab.locator("#why")).to_contain_text("Dropped as off topic")
        assert [", ".join(tab.locator(f".terms-{it} mark").all_inner_texts()) for it in ("for", "against")] == terms
        assert "outlier" not in tab.locator("main").text_content()


def test_every_counted_address_is_listed_with_its_cause(visit, sitting):
    for start in ("", f"{(sitting.out / 'report.html').as_uri()}#"):
        tab = visit(f"{start}overview")
        tab.get_by_role("link", name="robots.txt could not be fetched: HTTP 500").click()
        expect(tab.locator("#address-list")).to_have_text("http://closed.test/alinked from http://music.test/")
        tab.get_by_role("link", name="HTTP 404").click()
        expect(tab.locator("#address-list")).to_contain_text("http://music.test/gonelinked from http://music.test/")
    queue = sitting.console.get("addresses", kind="waiting", count=10_000)
    assert len(queue) == sitting.console.get("state")["overview"]["waiting"]
    assert "http://closed.test/a" in [row[0] for row in queue]


def test_back_returns_to_the_readers_place(visit):
    tab = visit("pages")
    tab.evaluate("scrollTo(0, 700)")
    # A locator would scroll before it clicks.
    topic = tab.locator("nav").get_by_role("link", name="Topic").bounding_box()
    tab.mouse.click(topic["x"] + 5, topic["y"] + 5)
    tab.wait_for_selector("#seed-list")
    tab.go_back()
    tab.wait_for_function("() => scrollY === 700")

    phone = visit("pages", **PHONE)
    row = phone.locator(f"{ROWS} a").nth(15)
    row.scroll_into_view_if_needed()
    place = row.bounding_box()
    row.tap()
    phone.wait_for_selector("#reader-title")
    phone.go_back()
    expect(row).to_be_in_viewport()
    assert row.bounding_box() == place


@pytest.mark.parametrize(("view", "rows"), [("pages", ROWS), ("addresses", "#address-list > li")])
def test_next_shows_the_first_new_row(visit, view, rows):
    tab = visit(view)
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("#position")).to_contain_text(re.compile("^(26|51) to"))
    expect(tab.locator(rows).first).to_be_in_viewport(ratio=1)


def test_a_tapped_cluster_shows_its_details(visit, sitting):
    tab, cluster = visit("clusters", **PHONE), cluster_on(sitting, "food")
    tab.locator(f"#map a[href$='={cluster['id']}']").tap()
    expect(tab.locator("#cluster h2")).to_have_text(cluster["label"])
    expect(tab.locator("#cluster .typical li").first).to_be_in_viewport()


def test_a_comma_parts_two_seeds(visit, sitting):
    tab = visit("topic")
    tab.get_by_label("New seeds").fill("http://farm.test/c, http://farm.test/d")
    tab.get_by_role("button", name="Add seeds").click()
    expect(tab.locator("#notice")).to_contain_text("Added 2 new seeds.")
    assert [seed[0] for seed in sitting.console.get("seeds")][-2:] == ["http://farm.test/c", "http://farm.test/d"]


def test_stop_while_the_crawl_starts(visit, sitting):
    tab, asked = visit("overview"), len(sitting.web.log)
    tab.get_by_label("More pages").fill("60")
    tab.get_by_role("button", name="Go on").click()
    expect(tab.locator("#run")).to_have_text("starting")
    tab.get_by_role("button", name="Stop").click()
    expect(tab.locator("#notice")).to_contain_text("Stopping.")
    state = settled(sitting)
    assert (state["error"], state["budget"]) == (None, 150)
    assert len(sitting.web.log) < asked + 10


def test_going_on_without_a_network_names_the_cause(visit, sitting):
    sitting.sites.cut = True
    tab = visit("overview")
    tab.get_by_label("More pages").fill("60")
    tab.get_by_role("button", name="Go on").click()
    expect(tab.locator("#trouble")).to_contain_text("connection broken")
    expect(tab.locator(".card:has(> h2:text-is('Failed'))")).to_contain_text("connection broken")


def go_on_but_hold_the_pages(sitting, budget):
    sitting.sites.open.clear()
    sitting.console.post("go-on", budget=budget)
    sitting.console.until(lambda state: state["run"] == "running")


def test_a_double_click_extends_once_and_the_budget_can_be_lowered(visit, sitting):
    go_on_but_hold_the_pages(sitting, 150)
    tab = visit("overview")
    extend = tab.get_by_role("button", name="Extend")
    double_click(tab, extend, lambda: expect(tab.locator("#ending")).to_contain_text("of 300 pages"))
    assert sitting.console.get("state")["budget"] == 300
    tab.get_by_label("More pages").fill("10")
    for _ in range(3):  # The key is held down.
        tab.keyboard.down("Enter")
        tab.wait_for_function("() => !underWay.size")
    tab.keyboard.up("Enter")
    assert sitting.console.get("state")["budget"] == 310
    tab.get_by_label("More pages").fill("-150")
    tab.get_by_role("button", name="Lower").click()
    expect(tab.locator("#ending")).to_contain_text("of 160 pages")


def test_a_run_moves_no_row_under_the_pointer_and_changes_no_download(visit, sitting):
    go_on_but_hold_the_pages(sitting, 160)
    pages, sites = visit(f"pages?cluster={cluster_on(sitting, 'food')['id']}"), visit("sites")
    pages.locator(f"{ROWS} a").first.click()
    pages.wait_for_selector("#reader-title")
    growing = visit("pages?site=late.test")
    growing.locator(f"{ROWS} a").first.click()
    growing.wait_for_selector("#reader-title")
    shown, early = listed(pages), set(growing.locator(f"{ROWS} .address").all_inner_texts())
    sites.get_by_label("Remove food.test").hover()
    place = place_of(sites, "food.test")
    sitting.sites.open.set()
    assert settled(sitting)["spent"] == 160
    expect(sites.locator("#run")).to_have_text("ended")
    expect(sites.locator("#site-table tbody tr:has-text('late.test') td").first).to_have_text(re.compile(r"^[3-9]\d$"))
    assert place_of(sites, "food.test") == place
    expect(pages.locator("#run")).to_have_text("ended")
    assert download(pages) == listed(pages) == shown
    assert download(growing) <= early
    assert len(focused.open(sitting.out).filter(site="late.test")) > len(early)


def test_the_feed_goes_on_and_the_first_command_resumes_with_the_higher_budget(visit, sitting):
    fed = (sitting.folder / "feed.jsonl").read_text()
    focused.open(sitting.out).drop("http://music.test/7")
    sitting.console.post("go-on", budget=160)
    assert settled(sitting)["spent"] == 160
    feed = (sitting.folder / "feed.jsonl").read_text()
    assert feed.startswith(fed)
    late = {record["url"] for record in focused.open(sitting.out).filter(site="late.test")}
    assert late and late <= {json.loads(line)["url"] for line in feed.splitlines()}

    run(*sitting.command, env=sitting.web.environment(), cwd=sitting.folder)
    tab = visit("manifest")
    expect(tab.locator("#ending")).to_contain_text("160 of 160 pages")
    assert text(tab, "#run-list li:first-child").count(f"{BUDGET} fetched") == 1
    tab.locator("#answer-list").get_by_role("button", name="Show more").click()
    assert "http://music.test/7 drop" in text(tab, "#answer-list")
