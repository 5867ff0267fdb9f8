"""Chromium, a console and a running crawl. Each test that changes the crawl has one of its own."""

import json
import re
import time
from contextlib import ExitStack, closing
from html import escape
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from focused.store import Fate, address_id, open_crawl, public_id
from tests.collection.stores import HOSTILE
from tests.console.chromium import text
from tests.console.serving import Console
from tests.harness import FARMING, KEYWORDS, MUSIC, Web, fate, kept, page, prose, wait_until

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

ROWS = "#page-list > li"
EVIL = "http://a.test/evil"
MARKUP = " ".join(HOSTILE[:2])
_QUICK_PAGES = 30


def open_console(browser, folder):
    def answer(request):
        """An endless web. After its first pages it is slow, so that the crawl lasts and costs little."""
        url = request.url
        if url.endswith(("robots.txt", "gone", ".xml")):
            return None
        if len(web.log) > _QUICK_PAGES:
            time.sleep(1)
        if url == EVIL:
            body = f"<p>{prose('evil')} {escape(MARKUP)}</p><script>parent.broken = 1</script>"
            return f"<html lang=en><title>{escape(MARKUP)}</title><main>{body}</main>"
        links = [(f"{url}m", "violin concert"), (f"{url}f", "violin and tractor")]
        links += [(EVIL, escape(MARKUP) + " violin concert melody"), ("/gone", "violin melody")] * url.endswith("/")
        return page(url, FARMING if url.endswith("f") else MUSIC, links)

    with ExitStack() as stack:
        web = stack.enter_context(closing(Web()))
        web.fallback = answer
        out = folder / "out"
        words = ["crawl", "--keywords", KEYWORDS, "--seeds", "http://a.test/,http://b.test/", "--out", out]
        words += ["--pages", "900", "-s", "DOWNLOAD_DELAY=0", "-s", "FOCUSED_STRATEGY=breadth_first"]
        it = SimpleNamespace(web=web, out=out, folder=folder, trouble=[])
        it.console = Console(folder / "log", *words, "--serve", env=web.environment())
        stack.callback(lambda: it.console.kill())
        it.console.until(lambda state: state["spent"] >= 22)
        it.tab = tab = stack.enter_context(closing(browser.new_page(viewport={"width": 1280, "height": 900})))
        expect.set_options(timeout=90_000)
        tab.set_default_timeout(90_000)
        tab.on("pageerror", lambda error: it.trouble.append(error))
        tab.on(
            "request", lambda sent: urlsplit(sent.url).hostname in ("127.0.0.1", None) or it.trouble.append(sent.url)
        )
        yield it


@pytest.fixture
def sitting(browser, tmp_path):
    yield from open_console(browser, tmp_path)


@pytest.fixture
def visit(sitting):
    def go(view):
        sitting.tab.goto(f"{sitting.console.address}#{view}")
        sitting.tab.reload()
        sitting.tab.wait_for_selector("main .card")
        return sitting.tab

    yield go
    assert not sitting.trouble


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def stored(out, url):
    with open_crawl(out) as store:
        return store.pages.get(address_id(url))


class TestWithoutChanges:
    @pytest.fixture(scope="class")
    @staticmethod
    def sitting(browser, tmp_path_factory):
        yield from open_console(browser, tmp_path_factory.mktemp("console"))

    def test_watching(self, visit):
        tab = visit("overview")
        assert text(tab, "#run") == "running"
        assert re.match(r"\d+ more pages would keep about \d+", text(tab, "#forecast"))
        assert tab.locator("#next li").count() == 4
        expect(tab.locator("#reading")).not_to_have_text(text(tab, "#reading"))
        tab.get_by_role("link", name="HTTP 404").click()
        expect(tab.locator("#address-list")).to_contain_text("http://a.test/gone")

    def test_links_that_lead_nowhere(self, visit):
        tab = visit("pages?open=12ab")
        expect(tab.locator("#reader")).to_contain_text("The crawl has no such page.")
        tab = visit("pages?words=evil&start=900")
        expect(tab.locator("#position")).to_have_text("The list ends before this.")
        tab.get_by_role("link", name="Previous").click()
        expect(tab.locator(ROWS)).to_have_count(1)

    def test_a_redrawing_keeps_what_is_being_typed(self, visit):
        tab = visit("topic")
        tab.get_by_label("New seeds").fill("http://")
        assert tab.evaluate("render(true, inUse)") is False
        tab.evaluate("render(true)")
        expect(tab.get_by_label("New seeds")).to_be_focused()
        expect(tab.get_by_label("New seeds")).to_have_value("http://")

    def test_a_notice_does_not_hide_the_focus(self, visit):
        tab = visit("pages")
        tab.locator(f"{ROWS} a").first.focus()
        for _ in range(30):
            tab.evaluate("tell('Saving…')")
            press(tab, "Tab")
            focus, notice = tab.evaluate(
                "[document.activeElement, notice].map((it) => it.getBoundingClientRect().toJSON())"
            )
            assert focus["bottom"] <= notice["top"]

    def test_a_review_of_no_pages_says_so(self, visit):
        tab = visit("overview")
        tab.route("**/api/pages?*", lambda route: route.fulfill(json={"total": 0, "pages": []}))
        tab.get_by_role("button", name="Review").click()
        expect(tab.locator("#notice")).to_have_text("There is no page to review.")
        tab.unroute("**/api/pages?*")

    def test_the_list_follows_the_open_page(self, visit):
        tab = visit("pages?order=fetched")
        press(tab, *"j" * 16)
        expect(tab.locator(f"{ROWS}:nth-child(16)[aria-current=true]")).to_be_in_viewport()
        expect(tab.get_by_role("button", name="Keep")).to_be_in_viewport()


def test_reading_a_hostile_page(visit):
    tab = visit("pages")
    press(tab, "/", *"evil")
    expect(tab.locator(ROWS)).to_have_count(1)
    tab.locator(f"{ROWS} a").click()
    expect(tab.locator("#why")).to_contain_text("Terms for it")
    assert text(tab, "#reader-title") == MARKUP
    assert MARKUP in text(tab, "#text")
    assert f"by the link “{HOSTILE[0]}" in text(tab, "#path")
    assert set(tab.locator("#text mark.keyword").all_inner_texts()) == set(KEYWORDS.split(","))
    assert set(tab.locator("#why mark.keyword").all_inner_texts()) == set(KEYWORDS.split(","))
    assert f"violin×{text(tab, '#text').count('violin')}" in text(tab, "#why")
    press(tab, "n")
    expect(tab.locator("#notice")).to_contain_text(f"Dropped “{HOSTILE[0]}")
    assert tab.evaluate("[window.broken, document.scripts.length, document.images.length]") == [None, 1, 0]


def test_answers_by_keyboard_and_undo(visit, sitting):
    url = "http://a.test/f"
    wait_until(lambda: stored(sitting.out, f"{url}f"))  # The second row.
    before = stored(sitting.out, url)
    tab = visit("pages?site=a.test&fate=not+kept&order=fetched&words=a.test/f")
    press(tab, "j", "y")
    expect(tab.locator(f"{ROWS}:first-child .badge")).to_have_text("kept in review")
    expect(tab.locator(f"{ROWS}:nth-child(2)")).to_have_attribute("aria-current", "true")
    assert fate(sitting.out, url) == "kept"
    expect(tab.locator("#notice")).to_contain_text(re.compile("other pages? (entered|left|moved)"))
    press(tab, "u")
    expect(tab.locator("#notice")).to_contain_text("Undid: Kept")
    sitting.console.until(lambda state: not state["busy"])
    after = stored(sitting.out, url)
    assert (after.answer, after.fate) == (None, before.fate)


def test_answers_in_bulk_and_a_download(visit, sitting):
    tab = visit("pages?site=b.test&fate=kept&order=fetched")
    urls = tab.locator(f"{ROWS} .address").all_inner_texts()[1:3]
    for row in (2, 3):
        tab.locator(f"{ROWS}:nth-child({row}) input").check()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
        expect(tab.locator("#notice")).to_have_text("Downloaded pages.jsonl.")
    assert [json.loads(line)["url"] for line in download.value.path().read_text().splitlines()] == urls
    tab.get_by_role("button", name="Drop 2").click()
    expect(tab.locator("#notice")).to_contain_text("Dropped 2 pages.")
    assert {stored(sitting.out, url).fate for url in urls} == {Fate.REJECTED}
    visit("corrections").locator("#history").get_by_role("button", name="Undo").click()
    expect(tab.locator("#history li").first).to_contain_text("Undid: Dropped 2 pages.")
    assert {stored(sitting.out, url).answer for url in urls} == {None}


def test_ticking_all_takes_no_page_that_comes_later(visit, sitting):
    sitting.console.until(lambda state: state["spent"] >= 30)
    tab = visit("pages?order=fetched")
    tab.get_by_label("Tick these").check()
    tab.get_by_role("button", name="Tick all").click()
    expect(tab.get_by_role("button", name="Tick all")).to_have_count(0)
    total = int(text(tab, "#count").split()[0])
    tab.locator(f"{ROWS}:first-child input").uncheck()
    sitting.console.until(lambda state: state["spent"] > total + 1)
    tab.get_by_role("button", name=f"Keep {total - 1}").click()
    expect(tab.locator("#notice")).to_contain_text("Kept")
    with open_crawl(sitting.out) as store:
        answered = [bool(it.answer) for it in store.browsing.pages()]
    assert answered == [False] + [True] * (total - 1) + [False] * (len(answered) - total)
    press(tab, "u")
    expect(tab.locator("#notice")).to_contain_text("Undid: Kept")


def test_a_slow_action_shows_and_is_not_sent_twice(visit):
    tab, held = visit("sites"), []
    tab.route("**/api/block", lambda route: held.append(route))
    tab.get_by_label("A domain").fill("d.test")
    press(tab, "Enter", "Enter")
    expect(tab.locator("#notice")).to_have_text("Saving…")
    assert len(held) == 1
    held[0].continue_()
    expect(tab.locator("#notice")).to_contain_text("Blocked d.test.")
    tab.unroute("**/api/block")


def test_seeds_and_sites(visit, sitting):
    tab = visit("topic")
    tab.get_by_label("New seeds").fill("ftp://c.test/")
    tab.get_by_role("button", name="Add seeds").click()
    expect(tab.locator("#notice")).to_contain_text("is not an http or https address")
    tab.get_by_label("New seeds").fill("http://c.test/")
    tab.get_by_role("button", name="Add seeds").click()
    wait_until(lambda: "http://c.test/" in sitting.web.asked)

    visit("sites").get_by_role("button", name="Remove b.test").press("Enter")
    expect(tab.locator("#blocked")).to_contain_text("removed")
    expect(tab.locator("#site-table").get_by_role("button", name="Remove b.test")).to_be_focused()
    assert stored(sitting.out, "http://b.test/").fate == Fate.REMOVED
    # One request may have been on its way.
    since = len(sitting.web.log)
    wait_until(lambda: len(sitting.web.log) > since + 7)
    assert sum("b.test" in url for url in sitting.web.asked[since:]) <= 1


def test_keywords_and_what_they_changed(visit, sitting):
    tab = visit("topic")
    tab.get_by_label("Words and phrases").fill(f"{KEYWORDS}, tractor, barley, dairy cattle, wheat, plough")
    tab.get_by_role("button", name="Save keywords").click()
    tab.locator("#notice").get_by_role("link", name="entered").click()
    expect(tab.locator("#count")).to_contain_text("moved by a correction")
    assert "f" in {url[-1] for url in tab.locator(f"{ROWS}:has(.badge.kept) .address").all_inner_texts()}
    assert "The keywords were edited" in sitting.console.log.read_text()


def test_verdicts_stay_current_while_a_page_is_open(visit, sitting):
    tab = visit("pages?site=a.test&fate=kept&order=fetched")
    press(tab, "j")
    expect(tab.locator("#why")).to_contain_text("Terms for it")
    rows = tab.locator(f"{ROWS} .address").all_inner_texts()
    sitting.console.post("answer", ids=[public_id(address_id(url)) for url in rows[:2]], keep=False)
    expect(tab.locator(f"{ROWS}:nth-child(-n + 2) .badge.failed")).to_have_count(2)
    expect(tab.locator("#why")).to_contain_text("Dropped by your own answer.")
    assert tab.locator(f"{ROWS} .address").all_inner_texts() == rows
    expect(tab.locator("#reader-title")).to_be_focused()
    press(tab, "u")
    expect(tab.locator("#notice")).to_contain_text("Undid: Dropped 2 pages.")


def test_a_phone(visit, sitting):
    sitting.console.post("block", site="d.test", remove=False)
    tab = visit("overview")
    tab.set_viewport_size({"width": 320, "height": 640})
    for view in ("overview", "pages", "sites", "addresses", "topic", "corrections", "pages?words=evil"):
        tab.evaluate("(view) => navigate(`#${view}`)", view)
        assert tab.evaluate("document.documentElement.scrollWidth") == 320, view
    tab.locator(f"{ROWS} a").click()
    expect(tab.get_by_role("button", name="Keep")).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
    tab.evaluate("scrollBy(0, 1000)")
    tab.get_by_role("button", name="Keep").click(trial=True)
    assert tab.evaluate("byId('reader').getBoundingClientRect().top") < -500
    tab.evaluate("navigate('#sites')")
    # In one call, since the view may be drawn again between two.
    names = "[...document.querySelectorAll('#blocked > li > div, #site-table tbody th')]"
    tab.wait_for_function(f"() => {names}.length && {names}.every(it => it.getBoundingClientRect().width > 200)")
    tab.set_viewport_size({"width": 1280, "height": 900})


def test_corrections_survive_a_kill_and_the_crawl_goes_on(visit, sitting):
    sitting.console.post("answer", ids=[public_id(address_id(EVIL))], keep=False)
    sitting.console.post("answer", ids=[public_id(address_id("http://a.test/f"))], keep=True)
    sitting.console.post("block", site="b.test", remove=True)
    tab = visit("pages?words=a.test/m&order=fetched")
    tab.get_by_label("More pages").fill("50")
    tab.get_by_role("button", name="Extend").click()
    expect(tab.locator("#ending")).to_contain_text("of 950 pages")
    wait_until(lambda: "The budget is now 950" in sitting.console.log.read_text())
    press(tab, "j", "n")
    expect(tab.locator("#notice")).to_contain_text("Dropped")
    sitting.console.kill()
    expect(tab.locator("#notice")).to_contain_text("doesn't answer")

    sitting.console = Console(sitting.folder / "second log", "serve", sitting.out, env=sitting.web.environment())
    tab = visit("corrections")
    assert "cut short" in text(tab, "#ending")
    assert "Dropped “Page http://a.test/m”" in text(tab, "#history li:first-child")
    spent = sitting.console.get("state")["spent"]
    visit("topic").get_by_label("New seeds").fill("http://e.test/")
    press(tab, "Tab", "Enter")
    expect(tab.locator("#notice")).to_have_text("Added 1 new seed. No crawl is running: press “Go on”.")
    tab.get_by_role("button", name="Go on").press("Enter")
    sitting.console.until(lambda state: state["spent"] > spent + 2)
    expect(tab.get_by_role("button", name="Extend")).to_be_focused()
    tab.get_by_role("button", name="Stop").click()
    expect(tab.locator("#run")).to_have_text("ended")
    expect(tab.get_by_role("button", name="Stop")).to_be_disabled()
    expect(tab.get_by_role("button", name="Stop")).to_be_focused()
    assert "stopped from the console" in text(tab, "#ending")
    collection = kept(sitting.out)
    assert "http://a.test/f" in collection
    assert not {url for url in collection if url in (EVIL, "http://a.test/m") or "b.test" in url}
    visit("clusters").wait_for_selector("#map a")
