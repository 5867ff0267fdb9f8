"""By keyboard alone, on a crawl that a user's pipeline judged. Its verdicts never move, so neither do the lists."""

import json
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.console.chromium import text
from tests.console.serving import Console
from tests.harness import KEYWORDS, Web, kept, page, wait_until

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

URLS = [f"http://a.test/{number}" for number in range(90)]
SCORER = """
from scrapy.exceptions import DropItem

class ByNumber:
    def process_item(self, item):
        item["score"] = (int(item["url"].rpartition("/")[2]) + 0.6) / 100
        if item["score"] < 0.5:
            raise DropItem("too early")
        return item
"""


@pytest.fixture
def sitting(browser, tmp_path):
    folder = tmp_path
    (folder / "mine.py").write_text(SCORER)
    pipelines = {"focused.pipelines.ScorerPipeline": None, "mine.ByNumber": 40}
    with ExitStack() as stack:
        web = stack.enter_context(closing(Web()))
        web.pages.update({url: page(url) for url in URLS})
        env = web.environment()
        env["PYTHONPATH"] = f"{folder}:{env.get('PYTHONPATH', '')}"
        words = ["crawl", "--keywords", KEYWORDS, "--seeds", ",".join(URLS), "--out", folder / "out", "--serve"]
        words += ["-s", "DOWNLOAD_DELAY=0", "-s", f"ITEM_PIPELINES={json.dumps(pipelines)}"]
        console = Console(folder / "log", *words, env=env)
        stack.callback(console.kill)
        wait_until(lambda: "It stays open" in console.log.read_text())
        expect.set_options(timeout=90_000)
        yield SimpleNamespace(console=console, out=folder / "out")


@pytest.fixture
def tab(browser, sitting):
    with closing(browser.new_page()) as tab:
        tab.goto(sitting.console.address)
        tab.wait_for_selector("main .card")
        yield tab


def choose(tab, name):
    """Tab to the control with that text, and press Enter."""
    for _ in range(200):
        tab.keyboard.press("Tab")
        if tab.evaluate("document.activeElement.textContent") == name:
            return tab.keyboard.press("Enter")
    pytest.fail(f"Tab does not reach {name}.")


def test_a_page_that_it_dropped_is_listed_and_can_be_kept(tab, sitting):
    choose(tab, "Review")
    expect(tab.locator("#why")).to_contain_text("own pipelines, with a score of 0.49. (too early)")
    expect(tab.get_by_role("button", name="Keep")).to_be_visible()
    tab.keyboard.press("y")
    expect(tab.locator("#notice")).to_contain_text("enters when a run next ends")
    expect(tab.locator("#page-list > li:first-child .badge")).to_have_text("to be kept")
    choose(tab, "Go on")
    sitting.console.until(lambda state: state["kept"] == 41 and state["run"] == "ended")
    assert kept(sitting.out) == set(URLS[49:])


def test_enter_leads_from_the_search_box_to_the_list(tab):
    tab.keyboard.type("/test/77")
    expect(tab.locator("#page-list > li")).to_have_count(1)
    for key in ("Enter", "j"):
        tab.keyboard.press(key)
    expect(tab.locator("#reader-title")).to_have_text(f"Page {URLS[77]}")


@pytest.mark.parametrize("by", ["link", "key"])
def test_the_next_rows_skip_no_page_when_answers_have_shortened_the_list(tab, sitting, by):
    following = sitting.console.get("pages", fate="kept", start=25, count=1)["pages"][0][1]
    tab.evaluate("navigate('#pages?fate=kept')")
    tab.keyboard.type("jnn")
    expect(tab.locator("#page-list .badge.failed")).to_have_count(2)
    if by == "link":
        choose(tab, "Next")
    else:
        tab.keyboard.type("j" * 23)
    expect(tab.locator("#position")).to_contain_text("24 to")
    assert text(tab, "#page-list > li:first-child .address") == following
