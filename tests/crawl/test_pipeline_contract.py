"""What docs/extending.md promises of pipelines, through real crawl processes."""

import csv
import json

import pytest

import focused
from tests.harness import FARMING, MUSIC, crawl, environment, kept, page, prose, records, run, served

PARTS = '''
import asyncio, datetime, json
from focused.links import Strategy
from scrapy.exceptions import DropItem

class Stamp:
    """Only it can tell the two directories apart."""
    async def process_item(self, item):
        await asyncio.sleep(0.001)
        item["score"] = 0.9 if "Page gold" in item["title"] else 0.1
        if item["score"] < 0.5:
            raise DropItem("no stamp")
        return item

class EveryWay:
    def process_item(self, item, spider):
        name = item["url"].rpartition("/")[2]
        if name == "unscored-drop":
            raise DropItem("never scored")
        if name == "broken":
            raise RuntimeError("only this one")
        return item if name == "unscored" else item | {"score": 0.2 if name == "low" else 0.8}

class Veto:
    def process_item(self, item):
        if item["url"].endswith("scored-drop"):
            raise DropItem("vetoed")
        return item

MUSIC = "PROSE"

class Rewrite:
    def process_item(self, item):
        assert "terms" not in item
        return item | {"text": MUSIC} if "/f0" in item["url"] else item

class Terms:
    def process_item(self, item):
        assert "orchestra" in item["terms"] or "/f" in item["url"]
        assert not {"the", "melody"} & set(item["terms"])
        if item["url"].endswith("/m0"):
            item["terms"] = ["nothing"]
        return item

class Redact:
    def open_spider(self):
        self.seen = open("seen.txt", "a")

    def process_item(self, item):
        print(item["url"], file=self.seen)
        if item["url"].endswith("/vetoed"):
            raise DropItem("vetoed")
        text = " ".join(["zebra quagga okapi savannah"] * 9) + item["id"]
        return item | {"text": text, "words": 36, "tags": {"a"}, "on": datetime.date(2020, 1, 2), "a <b>": "=1"}

    def close_spider(self):
        self.seen.close()

class Down:
    async def process_item(self, item):
        raise ConnectionError("the model is down")

class LosesTheFirst:
    """Slow enough for the copies to arrive meanwhile."""
    seen = 0

    async def process_item(self, item):
        self.seen += 1
        if self.seen <= 3:
            await asyncio.sleep(0.5)
            raise [DropItem("no"), RuntimeError, asyncio.CancelledError][self.seen - 1]
        return item

class Pupil(Strategy):
    def priority(self, candidate):
        return 0.5

    def learn(self, lesson):
        print("lesson", lesson.candidate.url.rpartition("/")[2], lesson.score)

class Loop:
    def process_item(self, item):
        if item["url"].endswith("/m0"):
            item["itself"] = item
        return item

class Seven:
    def process_item(self, item):
        return item | {"score": 7}

class Forgets:
    def process_item(self, item):
        item["score"] = 1
'''
SUBCLASSES = """
from scrapy.exceptions import DropItem
from focused.pipelines import ScorerPipeline

class KeepsAll(ScorerPipeline):
    async def process_item(self, item):
        try:
            return await super().process_item(item)
        except DropItem:
            return item

class Tractors:
    def predict_proba(self, texts):
        return [[0.1, 0.9] if "tractor" in text else [0.9, 0.1] for text in texts]

class ByClass(ScorerPipeline):
    scorer = Tractors

class ByInstance(ScorerPipeline):
    scorer = Tractors()
"""
OURS = "focused.pipelines."
NO_SCORER = {f"{OURS}ScorerPipeline": None}


@pytest.fixture
def env(tmp_path):
    (tmp_path / "parts.py").write_text(
        PARTS.replace("PROSE", prose("rewritten")).replace("seen.txt", str(tmp_path / "seen.txt"))
    )
    (tmp_path / "subclasses.py").write_text(SUBCLASSES)
    return environment() | {"PYTHONPATH": f"{tmp_path}:{environment().get('PYTHONPATH', '')}"}


@pytest.fixture
def crawl_with(out, env, tmp_path):
    """Crawls with these ITEM_PIPELINES. The result has the items of its feed."""

    def start(seeds, pipelines, settings=None, **arguments):
        feed, table = tmp_path / "feed.jsonl", {"ITEM_PIPELINES": json.dumps(pipelines)} | (settings or {})
        done = crawl(out, seeds, table, env=env, more=["-O", feed], **arguments)
        done.items = [json.loads(line) for line in feed.read_text().splitlines()] if feed.exists() else []
        return done

    return start


def site_of(serve, pages):
    site = serve(pages)
    site.seeds = [site.address + path for path in pages]
    return site


def names(urls):
    return {url.rpartition("/")[2] for url in urls}


def reasons(out):
    return {record["url"]: record["reason"] for record in focused.open(out).dropped()}


def music_and_farming(serve):
    return site_of(serve, {f"/m{n}": page(f"m{n}") for n in range(4)} | {f"/f{n}": page(n, FARMING) for n in range(4)})


def test_a_users_scorer_steers_the_crawl_and_nothing_overrules_it(serve, out, crawl_with):
    def links(number):
        # None is dead: a crawl rightly turns away from a directory whose links stop working.
        children = range(number * 3 + 1, min(number * 3 + 4, 400))
        return [f"/{folder}/{child}" for child in children for folder in ("north", "south")]

    pages = {f"/north/{n}": page(f"lead {n}", links=links(n)) for n in range(400)}
    pages |= {f"/south/{n}": page(f"gold {n}", FARMING if n % 5 == 0 else MUSIC, links(n)) for n in range(400)}
    site = serve(pages | {"/": page("home", links=links(0))})
    # With one request at a time, each choice knows every earlier verdict, on any machine.
    done = crawl_with(site.address, NO_SCORER | {"parts.Stamp": 40}, {"CONCURRENT_REQUESTS": 1}, pages=80)
    gold = {site.address + path for path in served(site.log) if "/south/" in path}
    assert sum("/south/" in path for path in served(site.log)[20:]) >= 54
    assert kept(out) == gold == {item["url"] for item in done.items}
    assert {record["score"] for record in records(out)} == {0.9}
    run("focused", "report", out)
    assert kept(out) == gold
    crawl_with(site.address, {}, keywords="violin,tractor", pages=80)
    assert kept(out) == gold
    assert {record["score"] for record in records(out)} == {0.9}


def test_each_way_that_an_item_can_end_is_stored_and_taught(serve, out, crawl_with):
    site = site_of(
        serve, {f"/{it}": page(it) for it in ("high", "low", "unscored", "unscored-drop", "scored-drop", "broken")}
    )
    done = crawl_with(
        site.seeds, NO_SCORER | {"parts.EveryWay": 100, "parts.Veto": 200}, {"FOCUSED_STRATEGY": "parts.Pupil"}
    )
    assert {it["url"].rpartition("/")[2]: it["score"] for it in records(out)} == {
        "high": 0.8,
        "low": 0.2,
        "unscored": 1,
    }
    assert names(item["url"] for item in done.items) == {"high", "low", "unscored"}
    assert "never scored" in reasons(out)[f"{site.address}/unscored-drop"]
    assert "only this one" in reasons(out)[f"{site.address}/broken"]
    taught = {name: float(score) for _, name, score in map(str.split, done.stdout.splitlines())}
    assert taught == {"high": 0.8, "low": 0.2, "unscored": 1, "unscored-drop": 0, "scored-drop": 0.8}


def test_the_text_before_the_cleanup_and_the_terms_after_it_decide(serve, out, crawl_with):
    site = music_and_farming(serve)
    verbose = {"LOG_LEVEL": "DEBUG", "LOG_FORMATTER": "scrapy.logformatter.LogFormatter"}
    done = crawl_with(site.seeds, {"parts.Rewrite": 5, "parts.Terms": 15}, verbose)
    assert names(kept(out)) == {"m1", "m2", "m3", "f0"}
    assert all("tractor" not in record["text"] for record in records(out))
    assert "Dropped:" in done.output and "'terms'" not in done.output
    assert not any("terms" in item for item in done.items + records(out))


def test_edits_reach_every_output(serve, out, crawl_with, env, tmp_path):
    site = music_and_farming(serve)
    crawl_with(site.seeds, {"parts.Redact": 300})
    for record in records(out):
        assert record["text"].startswith("zebra")
        assert (record["words"], record["tags"], record["on"]) == (36, ["a"], "2020-01-02")
    assert "zebra" in (out / "clusters.json").read_text()
    assert run("focused", "search", out, "quagga").stdout.count("/m") == 4
    for name in ("all.csv", "all.xml", "all.parquet"):
        run("focused", "export", out, "--out", tmp_path / name)
    with (tmp_path / "all.csv").open() as file:
        assert {(row["words"], row["tags"], row["a <b>"]) for row in csv.DictReader(file)} == {("36", '["a"]', "'=1")}
    assert '<field name="a &lt;b&gt;">=1</field>' in (tmp_path / "all.xml").read_text()
    assert list(pytest.importorskip("pandas").read_parquet(tmp_path / "all.parquet")["words"]) == [36] * 4
    run("focused", "export", out, "--format", "markdown", "--out", tmp_path / "md")
    assert all("zebra" in file.read_text() and "cello" not in file.read_text() for file in (tmp_path / "md").iterdir())

    site.pages |= {"/m0": page("m0", extra="<!-- new bytes -->"), "/m1": page("another text")}
    assert "1 changed, 3 unchanged" in run("focused", "recrawl", out, env=env).output
    assert all(record["text"].startswith("zebra") for record in records(out))


def test_a_page_that_the_closing_keeps_passes_the_later_pipelines(serve, out, crawl_with, tmp_path):
    site = music_and_farming(serve)
    site.pages["/vetoed"] = page("vetoed", FARMING)
    seeds, pipelines, both = (
        [*site.seeds, f"{site.address}/vetoed"],
        {"parts.Redact": 300},
        "violin,melody,tractor,barley",
    )
    crawl_with(seeds, pipelines)
    (tmp_path / "answers.csv").write_text(f"url,answer\n{site.address}/f0,yes\n")
    assert "your pipelines" in run("focused", "review", out, "--answers", tmp_path / "answers.csv").output
    assert names(kept(out)) == {"m0", "m1", "m2", "m3"}
    done = crawl_with(seeds, pipelines, keywords=both)
    assert len(served(site.log)) == 9
    assert sorted(item["url"] for item in done.items) == sorted(site.seeds)
    assert kept(out) == set(site.seeds)
    assert all(record["text"].startswith("zebra") for record in records(out) + done.items)
    assert sorted((tmp_path / "seen.txt").read_text().split()) == sorted(seeds)
    assert json.loads(run("focused", "status", out, "--json").stdout)["kept"] == 8


def test_a_subclass_that_keeps_everything_is_obeyed(serve, out, crawl_with):
    site = music_and_farming(serve)
    done = crawl_with(site.seeds, {"subclasses.KeepsAll": 40, f"{OURS}DictionaryFilterPipeline": None})
    assert kept(out) == {item["url"] for item in done.items} == set(site.seeds)


@pytest.mark.parametrize("pipeline", ["ByClass", "ByInstance"])
def test_a_scorer_may_be_a_class_or_an_instance(serve, out, crawl_with, env, pipeline):
    crawl_with(music_and_farming(serve).seeds, {f"subclasses.{pipeline}": 40})
    run("focused", "report", out, env=env)
    assert names(kept(out)) == {"f0", "f1", "f2", "f3"}


def test_what_is_switched_off_is_gone(serve, out, crawl_with):
    site = serve({"/": page("home", links=["/f", "/copy"]), "/f": page("f", FARMING), "/copy": page("home")})
    pipelines = ("Cleanup", "DictionaryFilter", "Replica", "Scorer", "MainText", "Clustering")
    middlewares = {f"focused.middlewares.{name}Middleware": None for name in ("LinkContext", "Archive", "AddressGuard")}
    off = {f"{OURS}{name}Pipeline": None for name in pipelines}
    done = crawl_with(site.address, off, {"DOWNLOADER_MIDDLEWARES": json.dumps(middlewares)})
    assert len(kept(out)) == len(done.items) == 3
    assert prose("f", FARMING) in "".join(record["text"] for record in records(out))
    assert not list(out.glob("archive/*")) and not (out / "clusters.json").exists()


@pytest.mark.parametrize(
    ("setting", "table", "message"),
    [
        ("ITEM_PIPELINES", {f"{OURS}CleanupPipeline": None}, "which CleanupPipeline writes"),
        ("ITEM_PIPELINES", {f"{OURS}CleanupPipeline": 45}, "give CleanupPipeline a number below 20"),
        ("DOWNLOADER_MIDDLEWARES", {"focused.middlewares.ReadMiddleware": None}, "can't work without it"),
        ("DOWNLOADER_MIDDLEWARES", {"focused.middlewares.LinkContextMiddleware": 543}, "a number above 543"),
        ("SPIDER_MIDDLEWARES", {"focused.middlewares.SpiderOutputMiddleware": 543}, "give it a number below 25"),
        ("SPIDER_MIDDLEWARES", {"focused.middlewares.SpiderOutputMiddleware": None}, "can't work without it"),
    ],
)
def test_an_arrangement_that_cannot_work_is_refused(serve, out, setting, table, message):
    site = serve()
    output = crawl(out, site.address, {setting: json.dumps(table)}, status=2).output
    assert message in output and "Traceback" not in output
    assert not site.log and not out.exists()


def test_a_faulty_scorer_ends_the_crawl_with_a_message_and_loses_nothing(serve, out, crawl_with):
    site = music_and_farming(serve)
    for name, message in [("Seven", "A score is a number from 0 to 1"), ("Forgets", "must return the item")]:
        done = crawl_with(site.seeds, NO_SCORER | {f"parts.{name}": 40}, status=1)
        assert message in done.output and "Traceback" not in done.output
        assert not done.items
    crawl_with(site.seeds, {})
    assert names(kept(out)) == {"m0", "m1", "m2", "m3"}


def test_a_pipeline_that_keeps_failing_ends_the_crawl_and_its_pages_are_sent_again(serve, out, crawl_with):
    site = site_of(serve, {f"/m{n}": page(f"m{n}") for n in range(70)})
    done = crawl_with(site.seeds, NO_SCORER | {"parts.Down": 40}, status=1)
    assert "Down failed on 20 pages in a row, last with ConnectionError" in done.output
    lost = [url for url, reason in reasons(out).items() if "the model is down" in reason]
    assert lost and len(served(site.log)) < 70
    done = crawl_with(site.seeds, NO_SCORER | {"parts.EveryWay": 40})
    assert kept(out) == set(site.seeds) == {item["url"] for item in done.items}
    assert [site.asked.count(url.removeprefix(site.address)) for url in lost] == [1] * len(lost)


def test_a_copy_takes_the_place_of_a_first_copy_that_is_lost_in_the_pipelines(serve, out, crawl_with):
    site = site_of(serve, {f"/{letter}": page("same") for letter in "abcde"})
    crawl_with(site.seeds, {"parts.LosesTheFirst": 100}, {"CONCURRENT_REQUESTS_PER_DOMAIN": 5})
    assert json.loads(run("focused", "status", out, "--json").stdout)["fates"] == {
        "error": 2,
        "dropped": 1,
        "kept": 1,
        "replica": 1,
    }


def test_an_answer_overrules_a_users_scorer_but_no_veto(serve, out, crawl_with, tmp_path):
    pages = {"/gold": page("gold"), "/lead": page("lead"), "/tin": page("tin"), "/scored-drop": page("gold 2")}
    site, pipelines = site_of(serve, pages), NO_SCORER | {"parts.Stamp": 40, "parts.Veto": 200}
    crawl_with(site.seeds, pipelines)
    assert names(reasons(out)) == {"lead", "tin", "scored-drop"}
    (tmp_path / "answers.tsv").write_text(f"{site.address}/lead\tyes\n{site.address}/scored-drop\tyes\n")
    run("focused", "review", out, "--answers", tmp_path / "answers.tsv")
    crawl_with(site.seeds, pipelines)
    assert names(kept(out)) == {"gold", "lead"}


def test_an_item_that_cannot_be_stored_costs_only_its_page(serve, out, crawl_with):
    site = music_and_farming(serve)
    crawl_with(site.seeds, {"parts.Loop": 300})
    assert names(kept(out)) == {"m1", "m2", "m3"}
    assert "Circular reference" in reasons(out)[site.seeds[0]]
