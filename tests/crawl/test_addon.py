"""Another Scrapy project gets focused crawling from one line."""

import json
from textwrap import dedent

import pytest

from tests.harness import FARMING, Reply, kept, page, redirect, run, served

SPIDERS = """
import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

def tag(request, response):
    request.meta["trail"] = (response.url, b"bytes", {1: 2})
    return request

class Mine(CrawlSpider):
    name = "mine"
    custom_settings = {"FOCUSED_TOPIC": "topic.toml"}
    rules = [Rule(LinkExtractor(deny="/never"), "parse_item", follow=True, process_request=tag, errback="failed")]

    async def start(self):
        yield scrapy.Request(self.site, dont_filter=True)

    def parse_item(self, response):
        assert response.meta["trail"][1:] == (b"bytes", {1: 2})
        yield {"link": response.url, "from": response.meta["trail"][0], "anchor": response.meta["link_text"]}

    def failed(self, failure):
        print("errback", failure.value.response.status)

class Other(scrapy.Spider):
    name = "other"

    async def start(self):
        yield scrapy.Request(self.site + "/f0")

    def parse(self, response):
        yield {"link": response.url, "scheduler": type(self.crawler.engine.scheduler).__module__}
"""
PARTS = """
from focused.links import Strategy
from focused.pipelines import ScorerPipeline

class SeesScore:
    def process_item(self, item):
        if item["link"].endswith("/m7"):
            raise RuntimeError("this one only")
        return item | {"seen": item.get("score")}

class LastFirst(Strategy):
    def priority(self, candidate):
        return int(candidate.url[-1]) / 10 if candidate.url[-1].isdigit() else None

class Tractors:
    def predict_proba(self, texts):
        return [[0.1, 0.9] if "tractor" in text else [0.9, 0.1] for text in texts]

class TractorPipeline(ScorerPipeline):
    scorer = "shop.parts.Tractors"
"""


@pytest.fixture
def project(tmp_path):
    run("scrapy", "startproject", "shop", cwd=tmp_path)
    folder = tmp_path / "shop"
    (folder / "topic.toml").write_text('keywords = ["violin", "orchestra", "melody", "concert"]')
    (folder / "shop/spiders/mine.py").write_text(SPIDERS)
    (folder / "shop/parts.py").write_text(PARTS)
    with (folder / "shop/settings.py").open("a") as settings:
        settings.write(
            dedent("""
            ADDONS = {"focused.addon.Addon": 0}
            ITEM_PIPELINES = {"shop.parts.SeesScore": 300}
            DOWNLOAD_DELAY = 0
            """)
        )
    return folder


@pytest.fixture
def site(serve):
    links = [(f"/f{n}", "barley") for n in range(6)] + [(f"/m{n}", "violin") for n in range(8)]
    pages = {f"/m{n}": page(f"m{n}") for n in range(8)} | {f"/f{n}": page(f"f{n}", FARMING) for n in range(6)}
    pages |= {"/m0": redirect("/moved"), "/moved": page("moved"), "/never": page("never")}
    return serve(pages | {"/": page("home", links=[*links, ("/never", "violin"), ("/dead", "violin")])})


def scrapy(project, spider, site, *more):
    return run("scrapy", "crawl", spider, "-a", f"site={site.address}", "-o", "items.jsonl", *more, cwd=project)


def items(project):
    return [json.loads(line) for line in (project / "items.jsonl").read_text().splitlines()]


def test_callbacks_and_meta_survive_a_resume(project, site):
    first = scrapy(project, "mine", site, "-a", "pages=4")
    assert not [path for path in served(site.log) if path.startswith("/f")]
    second = scrapy(project, "mine", site, "-a", "pages=100")
    assert len(served(site.log)) == len(set(served(site.log))) == 15
    assert site.asked.count("/robots.txt") == 1
    music = {f"{site.address}/m{n}" for n in range(1, 7)} | {f"{site.address}/moved"}
    assert {item["link"] for item in items(project)} == music
    assert all(item["seen"] >= 0.5 and item["anchor"] == "violin" for item in items(project))
    assert kept(project / "crawls/mine-topic") == music | {f"{site.address}/"}
    assert "1 lost to an exception" in second.output
    another = scrapy(project, "other", site, "-s", "FOCUSED_TOPIC=topic.toml", "-a", "out=crawls/mine-topic")
    assert "holds a crawl of the spider 'mine'" in another.output
    assert "errback 404" in first.output + second.output


def test_other_spiders_are_untouched(project, site):
    scrapy(project, "other", site)
    assert items(project) == [{"link": f"{site.address}/f0", "scheduler": "scrapy.core.scheduler", "seen": None}]
    assert not (project / "crawls").exists()


def test_a_conflicting_scheduler_gets_a_message(project, site):
    done = scrapy(project, "mine", site, "-s", "SCHEDULER=scrapy.core.scheduler.Scheduler")
    assert "focused crawling needs its own" in done.output
    assert "Traceback" not in done.output
    assert not site.log


@pytest.mark.parametrize(
    "scorer", ["FOCUSED_SCORER=shop.parts.Tractors", 'ITEM_PIPELINES={"shop.parts.TractorPipeline": 40}']
)
def test_a_scorer_and_a_strategy_from_outside(project, site, scorer):
    scrapy(project, "mine", site, "-s", scorer, "-s", "FOCUSED_STRATEGY=shop.parts.LastFirst")
    assert served(site.log)[1:3] == ["/m7", "/m6"]
    assert kept(project / "crawls/mine-topic") == {f"{site.address}/f{n}" for n in range(6)}


SCRIPT = """
import sys
from scrapy import FormRequest, Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import CloseSpider

class Swap:
    def process_response(self, request, response):
        return Request(sys.argv[1] + "/new") if request.url.endswith("/old") else response

class Odd(Spider):
    name, start_urls = "odd", [sys.argv[1] + "/login"]

    async def parse(self, response):
        if response.url.endswith("/login"):
            await self.crawler.engine.download_async(response.request.replace(url=sys.argv[1] + "/side"))
            yield FormRequest(sys.argv[1] + "/do?utm_source=x", formdata={"a": "b"}, cookies={"k": "v"})
        elif "/do" in response.url:
            yield response.json()
            yield response.follow("/old")
        else:
            raise CloseSpider("enough")

settings = {"ADDONS": {"focused.addon.Addon": 0}, "FOCUSED_TOPIC": "music", "DOWNLOAD_DELAY": 0}
process = CrawlerProcess(settings | {"DOWNLOADER_MIDDLEWARES": {Swap: 500}, "FEEDS": {"items.jsonl": {"format": "jl"}}})
process.crawl(Odd)
process.start()
"""


def test_a_script_with_forms_cookies_json_and_a_middleware_that_swaps_requests(serve, tmp_path):
    def form(request):
        said = {"body": request.body.decode(), "cookie": request.headers["Cookie"]}
        return Reply(json.dumps(said), headers={"Content-Type": "application/json"})

    login = page("login", head='<meta name="robots" content="nofollow">')
    site = serve({"/login": login, "/side": page("side", FARMING), "/do?utm_source=x": form})
    site.pages |= {"/old": page("old"), "/new": page("new")}
    (tmp_path / "script.py").write_text(SCRIPT)
    assert "'finish_reason': 'enough'" in run("script", site.address, cwd=tmp_path).output
    assert items(tmp_path) == [{"body": "a=b", "cookie": "k=v"}]
    assert kept(tmp_path / "crawls/odd-music") == {f"{site.address}/login", f"{site.address}/new"}
