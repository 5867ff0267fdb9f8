"""What is sent on is final: feeds and pages.jsonl hold the same pages, whatever happens to the run."""

import csv
import gzip
import json
import signal

import pytest

from focused.generated_web import GeneratedWeb
from tests.harness import kept, records, run

PROJECT = """
import os, signal, sys, json
from dataclasses import dataclass
from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from focused.spiders import FocusedSpider

@dataclass
class Product:
    link: str
    price: int = 0

class Shop(Spider):
    name = "shop"

    def parse(self, response):
        yield Product(response.url)
        yield from response.follow_all(css="a")

class Prices:
    def process_item(self, item):
        item.price += 7
        return item

class Kills:
    def __init__(self):
        self.left = int(os.environ["KILL_AFTER"])

    def process_response(self, request, response):
        self.left -= 1
        if self.left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return response

class KillsAtTheClosing:
    def close_spider(self):
        if os.environ["KILL_AFTER"] == "-1":
            os.kill(os.getpid(), signal.SIGKILL)

if __name__ == "__main__":
    own = sys.argv[1] == "shop"
    process = CrawlerProcess({
        "ADDONS": {"focused.addon.Addon": 0},
        "DOWNLOAD_DELAY": 0,
        "DOWNLOADER_MIDDLEWARES": {Kills: 500},
        "ITEM_PIPELINES": {KillsAtTheClosing: 400} | ({Prices: 300} if own else {}),
        "FEEDS": {
            "items.jsonl": {"format": "jsonlines"},
            "items.csv": {"format": "csv"},
            "items.json": {"format": "json", "mode": "overwrite"},
            "appended.json": {"format": "json"},
            "items.jl.gz": {"format": "jl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
        },
    })
    import project
    process.crawl(project.Shop if own else FocusedSpider, out="out", pages=150, **json.loads(sys.argv[2]))
    process.start()
"""


@pytest.mark.parametrize(("spider", "key"), [("focused", "url"), ("shop", "link")])
def test_after_kills_each_feed_holds_each_kept_page_once(tmp_path, spider, key):
    (tmp_path / "project.py").write_text(PROJECT)
    web, out = GeneratedWeb(pages=400, sites=6, share=0.4), tmp_path / "out"
    with web.serve() as server:
        arguments = json.dumps({"keywords": ",".join(web.keywords), "seeds": ",".join(web.seeds(3))})

        def crawl(kill_after):
            env = server.environment() | {"KILL_AFTER": str(kill_after)}
            run("project", spider, arguments, cwd=tmp_path, env=env, status=-signal.SIGKILL if kill_after else 0)

        crawl(90)
        crawl(-1)
        assert "Cut short" in run("focused", "status", out).stdout
        crawl(0)
        set_aside = set(tmp_path.glob("items.jl.gz.*"))
        crawl(0)
        assert set(tmp_path.glob("items.jl.gz.*")) == set_aside
    pages = sorted(kept(out))
    assert len(pages) > 40
    assert sorted(json.loads(line)[key] for line in (tmp_path / "items.jsonl").read_text().splitlines()) == pages
    with gzip.open(tmp_path / "items.jl.gz") as lines:
        assert sorted(json.loads(line)[key] for line in lines) == pages
    for name in ("items.json", "appended.json"):
        assert sorted(item[key] for item in json.loads((tmp_path / name).read_text())) == pages
    assert (tmp_path / "appended.json.1").stat().st_size
    with (tmp_path / "items.csv").open(newline="") as table:
        assert sorted(row[key] for row in csv.DictReader(table)) == pages
    if spider == "shop":
        assert {(record["link"], record["price"]) for record in records(out)} == {(url, 7) for url in pages}
    assert "Ended" in run("focused", "status", out).stdout
    run("focused", "report", out)
    assert sorted(kept(out)) == pages
