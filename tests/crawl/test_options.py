"""An option is declared once, and every way in reads the declaration."""

import pytest
from scrapy import Spider
from scrapy.settings import Settings

from focused.addon import _was_given_a_topic
from focused.engine.arguments import read_options
from focused.errors import InputError
from tests.harness import SITE_FILES, Web, crawl, kept, page, redirect, run, served


def test_a_sentence_the_seeds_sites_and_the_budget_last_from_run_to_run(tmp_path):
    links = [*(f"/{name}" for name in "abcde"), "http://elsewhere.test/", "http://blog.new.test/"]
    pages = {f"http://www.new.test/{name}": page(name, links=links) for name in ("", *"abcde")}
    pages |= {"http://old.test/": redirect("http://www.new.test/")}
    web = Web(pages | {url: page(url) for url in links[-2:]})

    def focused(*words):
        run("focused", "crawl", *words, "--out", tmp_path, env=web.environment())
        return served(web.log)

    first = ["--stay", "violin concerts", "--seeds", "http://old.test/", "--pages", 3, "-s", "DOWNLOAD_DELAY=0"]
    assert len(focused(*first)) == len(focused()) == 3
    assert {*focused("--pages", 50)} == kept(tmp_path) == {*web.pages} - {"http://old.test/", "http://elsewhere.test/"}
    web.close()


@pytest.mark.parametrize(("topic", "message"), [("musik", "Did you mean music"), ("mine.toml", "mine.toml")])
def test_a_misspelt_topic_is_no_sentence(topic, message):
    with pytest.raises(InputError, match=message):
        read_options({"topic": topic}, Settings(), "focused", own_links=False)


def test_the_add_on_leaves_a_spider_its_own_keywords():
    class Shop(Spider):
        def __init__(self, keywords=None):
            super().__init__("shop", keywords=keywords)

    assert _was_given_a_topic(Spider("news", keywords="jazz"))
    assert _was_given_a_topic(Spider("news", about="jazz concerts"))
    assert not _was_given_a_topic(Shop(keywords="shoes"))


def test_an_answer_that_breaks_off_counts_against_the_budget(serve, out):
    def breaks_off(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n<html>")
        return False

    site = serve({"/": page("home", links=[f"/{n}" for n in range(9)])} | {f"/{n}": breaks_off for n in range(9)})
    crawl(out, site.address, pages=3)
    assert len([path for path in site.asked if path not in SITE_FILES]) == 3
