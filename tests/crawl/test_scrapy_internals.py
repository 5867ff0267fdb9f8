"""Each test fails if Scrapy or Twisted changes something undocumented that engine/scrapy_internals.py uses."""

import importlib
import inspect
import json

import pytest
from scrapy.downloadermiddlewares import cookies

from focused.engine import scrapy_internals
from tests.harness import environment, run

PROBE = """
import json
import scrapy
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.pipelines import ItemPipelineManager
from focused.engine import scrapy_internals as internals

found = {}

class Probe(scrapy.Spider):
    name, start_urls = "probe", ["http://user.test/"]

    async def parse(self, response):
        crawler = self.crawler
        crawler.signals.connect(self.scraped, signals.item_scraped)
        await internals.send_item(crawler, {"sent": True}, None)
        pool = crawler.engine.downloader.handlers._get_handler("http")._pool
        found.update(
            in_progress=internals.requests_in_progress(crawler) == {response.request},
            processor=isinstance(internals.item_processor(crawler), ItemPipelineManager),
            proxy_meta=all(key in response.meta for key in internals.PROXY_META),
            not_tried_out=not internals.is_tried_out(self),
            pool_is_used=len(pool._timeouts) == len(pool._connections) == 1 and not pool.retryAutomatically,
        )

    def scraped(self, item):
        found.update(item)

process = AsyncCrawlerProcess({"DOWNLOAD_HANDLERS": {"http": internals.PoliteHandler}, "DOWNLOAD_DELAY": 0.01})
process.crawl(Probe)
process.start()
print(json.dumps(found))
"""


def test_the_engine_the_scraper_the_proxy_middleware_and_the_connection_pool(serve, tmp_path):
    proxy = serve({"http://user.test/": "page"})
    (tmp_path / "probe.py").write_text(PROBE)
    env = environment() | {"http_proxy": proxy.address.replace("//", "//user:word@")}
    checks = ("sent", "in_progress", "processor", "proxy_meta", "not_tried_out", "pool_is_used")
    assert json.loads(run("probe", cwd=tmp_path, env=env).stdout) == dict.fromkeys(checks, True)


def test_cookie_domains_are_split_by_a_list_that_would_be_downloaded(monkeypatch):
    assert hasattr(cookies._split_domain, "suffix_list_urls")
    monkeypatch.setattr(cookies._split_domain, "suffix_list_urls", ("http://list.test/",))
    scrapy_internals.keep_cookie_domains_offline()
    assert not cookies._split_domain.suffix_list_urls


@pytest.mark.parametrize("command", ["parse", "check", "fetch"])
def test_the_commands_that_try_a_spider_out_replace_its_start(command):
    assert "spidercls.start = start" in inspect.getsource(importlib.import_module(f"scrapy.commands.{command}"))
