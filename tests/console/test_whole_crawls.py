"""The report and the console on crawls that real processes made."""

import threading
from contextlib import closing

import pytest

from focused.store import address_id, public_id
from tests.console.chromium import text
from tests.console.serving import Console
from tests.crawl.test_guards import self_signed
from tests.harness import Reply, Web, crawl, kept, page, start_crawl, wait_until
from tests.wayback.archives import without_dns

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_the_report_lists_each_kind_of_failure(browser, serve, out, tmp_path):
    ended = threading.Event()
    untrusted = serve({"/": page("tls")}, tls=self_signed(tmp_path))
    pages = {"/robots.txt": "User-agent: *\nDisallow: /private", "/broken": Reply(status=500)}
    site = serve(pages | {"/slow": lambda _: ended.wait()})
    site.pages["/"] = page("home", links=["/slow", "/broken", "/private", "http://nameless.test/"])
    settings = without_dns(tmp_path / "names") | {"DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0}
    crawl(out, [site.address, untrusted.address], settings)
    ended.set()
    linked = f" linked from {site.address}/"
    with closing(browser.new_page()) as tab:
        for cause, row in {
            "timed out": f"{site.address}/slow{linked}",
            "HTTP 500": f"{site.address}/broken{linked}",
            "forbidden by robots.txt": f"{site.address}/private{linked}",
            "host name not found": f"http://nameless.test/{linked}",
            "certificate not valid": f"{untrusted.address}/",
        }.items():
            tab.goto((out / "report.html").as_uri())
            tab.get_by_role("link", name=cause).first.click()
            expect(tab.locator(".subject h2")).to_contain_text(cause)
            assert text(tab, "#address-list") == row


def test_a_console_corrects_and_steers_two_workers_on_postgres(browser, postgres, tmp_path):
    def answer(request):
        url = request.url
        return None if "." in url.partition(".test/")[2] else page(url, links=[f"{url}a", f"{url}b"])

    with closing(Web()) as web, closing(browser.new_page()) as tab:
        web.fallback, env = answer, web.environment() | {"FOCUSED_STORE": postgres.address}
        seeds, settings = [f"http://s{number}.test/" for number in range(8)], {"DOWNLOAD_DELAY": 2}
        workers = [start_crawl(tmp_path / name, seeds, settings, env=env, crawl="two", pages=900) for name in "ab"]
        console = None
        try:
            wait_until(lambda: all(any(tmp_path.glob(f"{name}/archive/*.warc.gz")) for name in "ab"))
            console = Console(tmp_path / "log", "serve", tmp_path / "a", env=env)
            console.until(lambda state: state["spent"] >= 16)
            expect.set_options(timeout=60_000)
            tab.goto(f"{console.address}#sites")
            expect(tab.locator("#site-table tbody tr")).to_have_count(8)
            tab.get_by_label("Remove s1.test").click()
            expect(tab.locator("#notice")).to_contain_text("Removed s1.test")
            console.post("answer", ids=[public_id(address_id(seeds[0]))], keep=False)
            tab.get_by_role("button", name="Extend").click()
            expect(tab.locator("#ending")).to_contain_text("of 1,800 pages")
            tab.get_by_role("button", name="Stop").click()
            for worker in workers:
                assert "stopped from the console" in worker.communicate(timeout=120)[0]
            expect(tab.locator("#run")).to_have_text("ended")
            console.until(lambda state: not state["busy"])
            listed = {row[1] for row in console.get("pages", fate="kept", count=1000)["pages"]}
            assert listed and not {url for url in listed if url == seeds[0] or "s1.test" in url}
            assert listed in [kept(file.parent) for file in tmp_path.glob("*/pages.jsonl")]
            assert len(console.get("manifest")["runs"]) == 1
        finally:
            for process in filter(None, (*workers, console)):
                process.kill()
